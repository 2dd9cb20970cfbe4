"""Speed and scale on generated data: python -m benchmarks.speed [part ...]. Run it on a quiet machine."""

import argparse
import json
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.ml.clustering import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import cocluster_speed, spread, table_speed, tree_speed, workers
from benchmarks.generated import gaussians, random_groupings, with_far_group, with_outliers, write_points
from benchmarks.jobs import (
    HEADINGS,
    ROWS,
    WARM_UP_ROWS,
    K,
    beside_fastest_peer,
    by_estimator,
    by_mllib,
    cold_command,
    read_and_write,
    timed_job,
    warm_session,
)
from benchmarks.reporting import Rows, print_table
from cluster_lib import EnsembleClustering, GuidedClustering, TreeClustering

RARE_ROWS = 400


def against_kmeans(scratch: Path) -> None:
    def rows() -> Rows:
        for width in (32, 2):
            points, truth = gaussians(ROWS, width)
            source = write_points(points, scratch / f"{width}")
            del points
            peers = {
                f"MLlib KMeans, {solver} solver{', cached' * cache}": timed_job(
                    spark, source, truth, by_mllib(KMeans(k=K, seed=0, solver=solver), cache)
                )
                for solver in ("row", "block")
                for cache in (False, True)
            }
            ours = {"ensemble": timed_job(spark, source, truth, by_estimator(EnsembleClustering(k=K)), 2)}
            yield from beside_fastest_peer(width, ours, peers)
            yield [
                width,
                "read and write only",
                f"{timed_job(spark, source, truth, read_and_write).seconds:.1f}",
                "",
                "",
            ]

    with warm_session() as spark:
        print_table(f"On Spark: {ROWS:,} rows, k={K}", ["Width", "Job", "Seconds", "Speed-up", "ARI"], rows())


def guided_against_kmeans(scratch: Path) -> None:
    """MLlib runs with the row solver and no cache, which `against_kmeans` shows to be as fast as any."""
    points, truth = gaussians(ROWS, 32)
    source = write_points(points, scratch / "points")
    # The warm-up sees one row in this many, so the grouped rows are among those.
    step = ROWS // WARM_UP_ROWS
    groupings = [(subset, group, row * step) for subset, group, row in random_groupings(truth[::step], 30, 0)]
    with warm_session() as spark:
        guided = by_estimator(GuidedClustering(k=K, idCol="id", groupings=groupings))
        peers = {"MLlib KMeans": timed_job(spark, source, truth, by_mllib(KMeans(k=K, seed=0), cache=False))}
        ours = {"guided": timed_job(spark, source, truth, guided, 2)}
    print_table(
        f"Guided on Spark, k={K}, 30 subsets", HEADINGS, beside_fastest_peer(f"{ROWS:,} x 32", ours, peers)
    )


def ten_times_the_rows(scratch: Path) -> None:
    points, truth = gaussians(ROWS, 32)
    sources = [write_points(points[:count], scratch / f"{count}") for count in (ROWS // 10, ROWS)]
    answers = pd.DataFrame(random_groupings(truth[: ROWS // 10], 30, 0), columns=["subset", "group", "id"])
    answers.to_parquet(scratch / "answers.parquet")
    del points

    def rows() -> Rows:
        for method in ("ensemble", "guided", "tree", "cocluster"):
            flags = ["--k", str(K), "--id", "id", "--out", str(run := scratch / method), "--overwrite"]
            flags += ["--groupings", str(scratch / "answers.parquet")] * (method == "guided")
            few, many = (cold_command([method, source, *flags]) for source in sources)
            stages = json.loads((run / "run.json").read_text())["seconds"]
            report = (
                f"{stages['report'] / many.seconds:.0%}, {(run / 'report.html').stat().st_size // 1000} kB"
            )
            memory = f"{few.driver_python_mb} and {many.driver_python_mb}"
            yield [method, f"{few.seconds:.0f}", f"{many.seconds:.0f}", memory, report]
            print(stages, file=sys.stderr)

    headings = ["Method", "400k rows, s", "4M rows, s", "Driver's Python, MB", "The report of 4M"]
    print_table("32 features by the command line from cold", headings, rows())


def rare_groups(scratch: Path) -> None:
    def rows() -> Rows:
        for width in (2, 32):
            base = gaussians(ROWS, width)
            for case, alter, k in (("far group", with_far_group, K + 1), ("outliers", with_outliers, K)):
                points, truth = alter(*base, RARE_ROWS)
                for name, estimator in (("ensemble", EnsembleClustering), ("tree", TreeClustering)):
                    found = estimator(k=k).fit(points).predict(points)
                    rare, sizes = found[-RARE_ROWS:], np.bincount(found)
                    alone = int((np.bincount(rare, minlength=k) > sizes / 2)[rare].sum())
                    yield [name, width, case, alone, adjusted_rand_score(truth, found)]

    headings = ["Method", "Width", f"The {RARE_ROWS} rows", "In clusters of their own", "ARI"]
    print_table(f"Rare rows among {ROWS:,}", headings, rows())


PARTS: dict[str, Callable[[Path], None]] = {
    "kmeans": against_kmeans,
    "bisecting": tree_speed.against_bisecting,
    "tree-memory": tree_speed.in_memory,
    "tree-scale": tree_speed.at_scale,
    "tree-weight": tree_speed.bridged_weight,
    "cocluster-memory": cocluster_speed.in_memory,
    "cocluster-spark": cocluster_speed.against_mllib,
    "cocluster-scale": cocluster_speed.from_triples,
    "guided": guided_against_kmeans,
    "command": ten_times_the_rows,
    "cold": spread.small_and_cold,
    "arrays": spread.in_memory,
    "frames": spread.awkward_frames,
    "rare": rare_groups,
    "customers": table_speed.mixed_table,
    "workers": workers.one_against_two,
    "csv": table_speed.big_csv,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    warnings.simplefilter("ignore")
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))


if __name__ == "__main__":
    main()
