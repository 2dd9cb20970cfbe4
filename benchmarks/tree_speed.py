"""The tree method's parts of the speed benchmark."""

from pathlib import Path

import numpy as np
from genieclust import Genie
from lumbermark import Lumbermark
from pyspark.ml.clustering import BisectingKMeans
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks.generated import embeddings, gaussians, read_labels, write_points
from benchmarks.jobs import (
    HEADINGS,
    ROWS,
    SEPARATE_EXECUTORS,
    K,
    beside_fastest_peer,
    by_estimator,
    by_mllib,
    cold_command,
    timed_in_memory,
    timed_job,
    warm_session,
)
from benchmarks.reporting import Rows, print_table
from cluster_lib import TreeClustering
from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.methods.tree.hyperspheres import sized_spheres
from cluster_lib.methods.tree.joining import join_spheres
from cluster_lib.methods.tree.plan import Plan
from cluster_lib.methods.tree.shuffles import shrink_all_spheres


def against_bisecting(scratch: Path) -> None:
    def rows() -> Rows:
        for width in (2, 32):
            points, truth = gaussians(ROWS, width)
            source = write_points(points, scratch / f"{width}")
            ours = {"tree": timed_job(spark, source, truth, by_estimator(TreeClustering(k=K)))}
            peer = by_mllib(BisectingKMeans(k=K, seed=0), cache=False)  # caching its input makes it slower
            peers = {"MLlib BisectingKMeans": timed_job(spark, source, truth, peer)}
            yield from beside_fastest_peer(f"{ROWS:,} x {width}", ours, peers)

    with warm_session() as spark:
        print_table(f"The tree on Spark, k={K}", HEADINGS, rows())


def in_memory(_scratch: Path) -> None:
    def rows() -> Rows:
        for count, width in ((50_000, 32), (1_000_000, 2)):
            data = gaussians(count, width)
            ours = {
                "tree": timed_in_memory(lambda points: TreeClustering(k=K).fit(points).predict(points), *data)
            }
            peers = {
                peer.__name__: timed_in_memory(
                    lambda points, peer=peer: peer(n_clusters=K).fit_predict(points), *data
                )
                for peer in (Genie, Lumbermark)
            }
            yield from beside_fastest_peer(f"{count:,} x {width}", ours, peers)

    print_table(f"The tree in memory, fit and predict, k={K}", HEADINGS, rows())


def at_scale(scratch: Path) -> None:
    cases = {
        "2M moons": (lambda: make_moons(2_000_000, noise=0.08, random_state=0), ["--k", "2"]),
        "2M rings": (lambda: make_circles(2_000_000, noise=0.06, factor=0.5, random_state=0), ["--k", "2"]),
        "200k x 384, cosine": (lambda: embeddings(200_000, 384), ["--k", str(K), "--metric", "cosine"]),
        "20M x 2": (lambda: gaussians(20_000_000, 2), ["--k", str(K)]),
    }

    def rows() -> Rows:
        for number, (name, (generate, flags)) in enumerate(cases.items()):
            points, truth = generate()
            source, out = write_points(points, scratch / f"{number}"), scratch / f"run{number}"
            cold = cold_command(["tree", source, "--id", "id", *flags, "--out", str(out)], SEPARATE_EXECUTORS)
            ari = adjusted_rand_score(truth, read_labels(out / "labels"))
            yield [name, f"{cold.seconds:.0f}", ari, cold.driver_python_mb, cold.driver_jvm_mb]

    headings = ["Input", "Seconds", "ARI", "Driver's Python, MB", "Driver's JVM, MB"]
    print_table("The tree by spark-submit from cold: a 2 GB driver and two executors", headings, rows())


def bridged_weight(_scratch: Path) -> None:
    def rows() -> Rows:
        for width in (2, 8, 32, 128):
            points = gaussians(5000, width)[0]
            exact = minimum_spanning_tree(cdist(points, points)).sum()
            excess = []
            for count in (10, 30):
                plan = Plan(sized_spheres(points, count, 0), 1.0, np.inf, unit=1.0, seed=0)
                tree = join_spheres(shrink_all_spheres(MemoryBlocks([points]), plan), 1.0)[1].tree
                excess.append(f"{tree.lengths.sum() / exact - 1:.2%}")
            yield [width, *excess]

    print_table(
        "The bridged tree's weight above scipy's exact one, 5,000 rows", ["Width", "10 spheres", "30"], rows()
    )
