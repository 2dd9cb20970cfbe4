"""The job's Spark session, with Spark's own output kept off the screen."""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from pathlib import Path

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from cluster_lib.errors import InputError

_READER_SETTINGS = {
    # Otherwise Spark overlooks a ragged CSV row whenever only some columns are read.
    "spark.sql.csv.parser.columnPruning.enabled": "false",
    # Otherwise Spark refuses encodings such as windows-1252.
    "spark.sql.legacy.javaCharsets": "true",
    # Java does not compile longer methods, such as one that reads many text columns as numbers.
    "spark.sql.codegen.hugeMethodLimit": "8000",
}
_LOCAL_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
    # Spark's 1 GB is too little where the driver is the executor too; Java's own default is a quarter.
    "spark.driver.memory": f"{max(os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') // 2**32, 1)}g",
}
# A job on fewer bytes than this is over before optimised code has paid for its compilation.
_SMALL_INPUT_BYTES = 8 * 2**20
_SMALL_JOB_SETTINGS = {
    "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "2",
}


@contextmanager
def spark_session(master: str | None, source: str | None = None) -> Iterator[SparkSession]:
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    if existing := SparkSession.getActiveSession():
        with _temporarily(existing, _READER_SETTINGS):
            yield existing
        return

    settings = {"spark.app.name": "cluster-lib", "spark.ui.showConsoleProgress": "false", **_READER_SETTINGS}
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM, and has the say
        settings["spark.log.level"] = "ERROR"
        del settings["spark.app.name"]
    elif (master := master or "local[*]").startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= _LOCAL_SETTINGS | (_SMALL_JOB_SETTINGS if source and is_small(Path(source)) else {})
    if master:
        settings["spark.master"] = master

    with _jvm_log() as jvm_log:
        try:
            with _stderr_to(jvm_log):
                spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
        except PySparkRuntimeError as error:
            if "JAVA_GATEWAY_EXITED" not in str(error):
                raise
            said = os.pread(jvm_log, 300, 0).decode(errors="replace").strip()
            raise InputError(
                f"Spark did not start. It needs Java 17 or 21, and a valid --master. {said}"
            ) from error
        try:
            yield spark
        finally:
            spark.stop()


def is_small(source: Path) -> bool:
    """Only a plain local path can be weighed before Spark starts."""
    try:
        totals = accumulate(path.stat().st_size for path in chain([source], source.rglob("*")))
        return all(total < _SMALL_INPUT_BYTES for total in totals)
    except OSError:
        return False


@contextmanager
def _temporarily(spark: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, old in before.items():
            spark.conf.set(key, str(old))


@contextmanager
def _jvm_log() -> Iterator[int]:
    """A file for the JVM's output. It is kept only if the job crashes."""
    descriptor, name = tempfile.mkstemp(prefix="cluster-lib-spark-", suffix=".log")
    crashed = False
    try:
        yield descriptor
    except Exception as error:
        crashed = not isinstance(error, InputError) and Path(name).stat().st_size > 0
        raise
    finally:
        os.close(descriptor)
        if crashed:
            print(f"Spark's own log is in {name}", file=sys.stderr)
        else:
            Path(name).unlink()


@contextmanager
def _stderr_to(descriptor: int) -> Iterator[None]:
    """A JVM started in this context keeps the other standard error for good."""
    original = os.dup(2)
    os.dup2(descriptor, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
