"""Getting the executors ready: checking that they can run the job, and starting their Python workers."""

import re
import sys
from contextlib import suppress
from importlib import import_module
from threading import Thread

import numpy as np
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from cluster_lib.engine.fingerprint import fingerprint
from cluster_lib.engine.spark import SparkBlocks
from cluster_lib.errors import InputError
from cluster_lib.kernels.hashing import hash_rows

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


def start_workers(spark: SparkSession) -> None:
    """Each takes seconds to import and load its kernels. They do so together, while the driver reads."""

    def load(_task: int) -> None:
        import_module("cluster_lib.methods.points")
        hash_rows(np.eye(1), 0)

    def run() -> None:
        with suppress(Exception):  # the job itself will meet any fault, and report it
            SparkBlocks(spark.range(0)).run_tasks(load, range(spark.sparkContext.defaultParallelism))

    Thread(target=run, daemon=True).start()
