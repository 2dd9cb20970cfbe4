"""Checking, before any work, that the executors can run it."""

import re
import sys

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from cluster_lib.engine.fingerprint import fingerprint
from cluster_lib.errors import InputError

_MEND = "Install it there, or ship it with --archives or --py-files, as `make bundle` builds them."
_PYTHON_FAULT = re.compile(r"Python in worker has different version.*|Cannot run program.*|No module named.*")


def check_executors(spark: SparkSession) -> None:
    """By an RDD and a nested function, as those need neither Arrow nor this package on the other side."""

    def probe(_task: int) -> tuple[str, str]:
        from importlib.util import find_spec

        if missing := [name for name in needed if not find_spec(name)]:
            return sys.executable, f"lacks {', '.join(missing)}"
        try:
            from cluster_lib.engine.fingerprint import fingerprint as theirs
        except ImportError:
            return sys.executable, "has another cluster-lib"
        return sys.executable, "" if theirs() == expected else f"has cluster-lib {theirs()}"

    context = spark.sparkContext
    if re.match(r"local($|\[)", str(context.master)) and context.pythonExec == sys.executable:
        return
    needed, expected = ("cluster_lib", "numba", "numpy", "pyarrow", "scipy", "threadpoolctl"), fingerprint()
    tasks = context.defaultParallelism
    try:
        found = context.parallelize(range(tasks), tasks).map(probe).collect()
    except (Py4JJavaError, PySparkException) as error:
        if cause := _PYTHON_FAULT.search(str(error)):
            raise InputError(
                f"The executors cannot start Python: {cause[0]} Check PYSPARK_PYTHON."
            ) from error
        raise
    for python, fault in found:
        if fault:
            raise InputError(f"The executors' Python, {python}, {fault}. The driver has {expected}. {_MEND}")
