"""Speed and scale on generated data: python -m benchmarks.speed [part ...]. Run it on a quiet machine."""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pyspark.ml.clustering import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import cocluster_speed, table_speed, tree_speed, workers
from benchmarks.generated import gaussians, random_groupings, with_far_group, with_outliers, write_points
from benchmarks.jobs import (
    HEADINGS,
    ROWS,
    SEPARATE_EXECUTORS,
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


def command_line(scratch: Path) -> None:
    def rows() -> Rows:
        for count in (1000, ROWS // 10, ROWS):
            source = write_points(gaussians(count, 32)[0], scratch / f"{count}")
            arguments = ["ensemble", source, "--k", str(K), "--id", "id", "--out"]
            local = cold_command([*arguments, f"{source}-local"])
            apart = cold_command([*arguments, f"{source}-apart"], SEPARATE_EXECUTORS)
            times = [f"{local.seconds:.0f}", f"{apart.seconds:.0f}"]
            yield [f"{count:,} x 32", *times, apart.driver_python_mb, apart.driver_jvm_mb]

    headings = ["Input", "Local, s", "Two executors, s", "Driver's Python, MB", "Driver's JVM, MB"]
    print_table("The ensemble by the command line from cold, and the driver's peak memory", headings, rows())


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
    "command": command_line,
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
