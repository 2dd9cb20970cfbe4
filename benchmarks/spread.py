"""A spread of inputs that nothing was tuned on, through each interface."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.ml.clustering import KMeans as MllibKMeans
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.generated import gaussians, random_groupings, write_points
from benchmarks.jobs import K, by_estimator, by_mllib, cold_command, read_and_write, timed_job, warm_session
from benchmarks.reporting import Rows, print_table, seconds
from cluster_lib import CoClustering, EnsembleClustering, GuidedClustering, TreeClustering

# Rows, width, k, and copies of each row.
ARRAYS = [
    (1000, 8, 2, 1),
    (100_000, 8, 50, 1),
    (100_000, 32, 500, 1),
    (50_000, 384, 10, 1),
    (2_000_000, 8, 10, 100),
]
BARE_JOB = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.read.parquet(sys.argv[1]).write.mode("overwrite").parquet(sys.argv[2])
spark.stop()
"""
ARRAY_JOB = """
import sys, numpy as np, cluster_lib
rows = np.random.default_rng(0).normal(size=(1000, 8)) + 4 * np.eye(8)[np.arange(1000) % 3]
given = {"groupings": [(0, row % 3, row) for row in range(9)]} if "Guided" in sys.argv[1] else {}
getattr(cluster_lib, sys.argv[1])(k=3, **given).fit(rows).predict(rows)
"""


def in_memory(scratch: Path) -> None:
    def rows() -> Rows:
        for count, width, k, copies in ARRAYS:
            points, truth = (
                np.repeat(one, copies, axis=0) for one in gaussians(count // copies, width, k, seed=9)
            )
            guided = GuidedClustering(k=k, groupings=random_groupings(truth, max(10, k), 0))
            estimators = EnsembleClustering(k=k), TreeClustering(k=k), guided, KMeans(k, random_state=0)
            case = f"{count:,} x {width}, k={k}" + f", {copies} copies" * (copies > 1)
            yield [case, *(_fit_and_predict(one, points, truth) for one in estimators)]

    for method in (
        EnsembleClustering(k=3),
        TreeClustering(k=3),
        GuidedClustering(k=2, groupings=[(0, 0, 0), (0, 1, 1)]),
    ):
        for width in (8, 32):
            method.fit(few := gaussians(30_000, width)[0]).predict(few)
    print_table(
        "Arrays: seconds to fit and predict (ARI)",
        ["Input", "ensemble", "tree", "guided", "scikit-learn KMeans"],
        rows(),
    )


def _fit_and_predict(estimator: EnsembleClustering | KMeans, points: np.ndarray, truth: np.ndarray) -> str:
    found = []
    elapsed = seconds(lambda: found.append(estimator.fit(points).predict(points)))
    return f"{elapsed:.2f} ({adjusted_rand_score(truth, found[0]):.2f})"


def awkward_frames(scratch: Path) -> None:
    points, truth = gaussians(1_000_000, 8, seed=9)
    even = write_points(points, scratch / "even")
    layouts: dict[str, Callable[[DataFrame], DataFrame]] = {
        "nine tenths in one file": lambda frame: frame.repartition(
            8, F.when(F.col("id") % 10 == 0, F.col("id"))
        ),
        "1,000 small files": lambda frame: frame.repartition(1000),
    }

    def rows() -> Rows:
        for name, source in {"even files": even, **{name: str(scratch / name) for name in layouts}}.items():
            if name in layouts:
                layouts[name](spark.read.parquet(even)).write.parquet(source)
            jobs = (by_estimator(EnsembleClustering(k=K)), by_estimator(TreeClustering(k=K)))
            jobs += (by_mllib(MllibKMeans(k=K, seed=0), cache=True), read_and_write)
            yield [name, *(f"{timed_job(spark, source, truth, job).seconds:.1f}" for job in jobs)]

    with warm_session() as spark:
        headings = ["Input", "ensemble", "tree", "MLlib KMeans", "Read and write only"]
        print_table("DataFrames of 1M x 8: seconds", headings, rows())
        model, path = TreeClustering(k=K).fit(points), str(scratch / "model")
        times = seconds(lambda: model.save(path)), seconds(lambda: type(model).load(path))
        print("\nThe tree's model, through Spark: {:.1f} s to save, {:.1f} s to load".format(*times))


def small_and_cold(scratch: Path) -> None:
    points, truth = gaussians(1000, 32, 5)
    source, answers = write_points(points, scratch / "points"), scratch / "answers.parquet"
    pd.DataFrame(random_groupings(truth, 10, 0), columns=["subset", "group", "id"]).to_parquet(answers)

    def python(*arguments: str) -> float:
        command = [sys.executable, "-c", *arguments]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats=3)

    def command(name: str, *arguments: str) -> float:
        whole = [name, *arguments, source, "--id", "id", "--out", str(scratch / name), "--overwrite"]
        return min(cold_command(whole).seconds for _ in range(2))

    def rows() -> Rows:
        yield [
            "A bare Spark job that reads and writes",
            "",
            f"{(bare := python(BARE_JOB, source, str(scratch / 'bare'))):.1f}",
            "1.0x",
        ]
        for estimator in (EnsembleClustering, TreeClustering, GuidedClustering, CoClustering):
            given = ["--groupings", str(answers)] * (estimator is GuidedClustering)
            cold = command(estimator.method, *given, "--k", "5")
            yield [
                estimator.method,
                f"{python(ARRAY_JOB, estimator.__name__):.1f}",
                f"{cold:.1f}",
                f"{cold / bare:.1f}x",
            ]
        for name, *arguments in (("assign", str(scratch / "ensemble")), ("ask",)):
            yield [name, "", f"{(cold := command(name, *arguments)):.1f}", f"{cold / bare:.1f}x"]

    print_table(
        "1,000 rows in a new process", ["Job", "As an array, s", "Command line, s", "Of the bare job"], rows()
    )
