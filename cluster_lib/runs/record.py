"""run.json: what a job did, and enough to repeat it. A run without it is unfinished."""

import json
import platform
from importlib import import_module
from typing import Any

from py4j.protocol import Py4JJavaError

from cluster_lib import __version__
from cluster_lib.errors import InputError
from cluster_lib.ml.saving import FORMAT_VERSION, check_format
from cluster_lib.runs.files import HadoopPath, java_cause

RECORD = "run.json"
Record = dict[str, Any]


def write_record(run: HadoopPath, record: Record, spark_version: str) -> None:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "scipy", "numba", "pyarrow")}
    versions = {"cluster-lib": __version__, "spark": spark_version, "python": platform.python_version()}
    whole = {"formatVersion": FORMAT_VERSION, **record, "versions": versions | libraries}
    (run / RECORD).write(json.dumps(whole, indent=2) + "\n")


def read_record(run: HadoopPath) -> Record:
    if not (run / RECORD).exists():
        state = f"has no {RECORD}, so it is not a finished run" if run.exists() else "does not exist"
        raise InputError(f"The run {run.shown} {state}.")
    try:
        record = json.loads((run / RECORD).read())
        check_format(run.shown, record["formatVersion"], record["versions"]["cluster-lib"])
        if missing := {"method", "rows", "clusters"} - set(record):
            raise KeyError(min(missing))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, Py4JJavaError) as error:
        raise InputError(
            f"{(run / RECORD).shown} is damaged ({type(error).__name__}: {java_cause(error)})."
        ) from error
    return record


def is_record(file: HadoopPath) -> bool:
    """Whether some version of ours wrote it: other programs use the name too."""
    return b'"cluster-lib"' in (text := file.read()) and b'"formatVersion"' in text
