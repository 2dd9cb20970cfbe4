"""Timed jobs: on Spark from Parquet to written labels, in memory, and by the command line from cold."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from sklearn.metrics import adjusted_rand_score

from benchmarks.generated import read_labels
from benchmarks.reporting import Rows, seconds

HEADINGS = ["Input", "Job", "Seconds", "Speed-up", "ARI"]
ROWS, K, WARM_UP_ROWS = 4_000_000, 20, 30_000
SEPARATE_EXECUTORS = ["--master", "local-cluster[2,1,4096]", "--driver-memory", "2g"]
SEPARATE_EXECUTORS += ["--executor-memory", "4g", "--conf", "spark.ui.enabled=false"]


class Result(NamedTuple):
    seconds: float
    ari: float


@contextmanager
def warm_session() -> Iterator[SparkSession]:
    settings = {
        "spark.driver.memory": "8g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def timed_job(
    spark: SparkSession,
    source: str,
    truth: np.ndarray,
    label: Callable[[DataFrame], DataFrame],
    repeats: int = 1,
) -> Result:
    """Time one job, after a run on a few rows that warms up the JVM and the Python workers."""
    with tempfile.TemporaryDirectory() as scratch:

        def job(frame: DataFrame) -> None:
            labels = label(frame)
            kept = [name for name in ("id", "prediction", "confidence") if name in labels.columns]
            labels.select(*kept).write.mode("overwrite").parquet(f"{scratch}/labels")
            spark.catalog.clearCache()

        job(spark.read.parquet(source).where(F.col("id") % max(len(truth) // WARM_UP_ROWS, 1) == 0))
        elapsed = seconds(lambda: job(spark.read.parquet(source)), repeats)
        return Result(elapsed, adjusted_rand_score(truth, read_labels(f"{scratch}/labels")))


def beside_fastest_peer(case: object, ours: dict[str, Result], peers: dict[str, Result]) -> Rows:
    fastest = min(peer.seconds for peer in peers.values())
    for name, result in (ours | peers).items():
        yield [
            case,
            name,
            f"{result.seconds:.{1 + (result.seconds < 3)}f}",
            f"{fastest / result.seconds:.1f}x",
            result.ari,
        ]


def timed_in_memory(cluster: Callable[[Any], np.ndarray], points: Any, truth: np.ndarray) -> Result:
    found = [cluster(points[:30_000:3])]
    elapsed = seconds(lambda: found.append(cluster(points)), repeats=2)
    return Result(elapsed, adjusted_rand_score(truth, found[-1]))


def by_estimator(estimator: Any) -> Callable[[DataFrame], DataFrame]:
    return lambda frame: estimator.fit(frame).transform(frame)


def by_mllib(estimator: Any, cache: bool) -> Callable[[DataFrame], DataFrame]:
    def label(frame: DataFrame) -> DataFrame:
        if frame.schema["features"].dataType.typeName() == "array":
            frame = frame.withColumn("features", array_to_vector("features"))
        return by_estimator(estimator)(frame.cache() if cache else frame)

    return label


def read_and_write(frame: DataFrame) -> DataFrame:
    return frame.withColumn("prediction", (F.array_max("features") > 0).cast("int"))


class Cold(NamedTuple):
    seconds: float
    driver_python_mb: int
    driver_jvm_mb: int


def cold_command(arguments: list[str], submit: list[str] | None = None) -> Cold:
    """Run the command line in a new process, under spark-submit if its options are given."""
    job = (
        ["spark-submit", *submit, str(Path(__file__).parents[1] / "jobs/cluster.py")]
        if submit
        else ["cluster-lib"]
    )
    peaks = {"python": 0, "java": 0}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = psutil.Popen([*job, *arguments], stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                for one in (process, *process.children()):
                    line = " ".join(one.cmdline())
                    if "pyspark.daemon" not in line and "ExecutorBackend" not in line:
                        kind = "java" if one.name() == "java" else "python"
                        peaks[kind] = max(peaks[kind], one.memory_info().rss // 2**20)
            time.sleep(0.1)
        elapsed = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode())
    return Cold(elapsed, peaks["python"], peaks["java"])
