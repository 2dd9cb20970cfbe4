"""Accuracy on labelled public data: python -m benchmarks.accuracy DATA [part ...]"""

import argparse
import logging
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from genieclust import Genie
from lumbermark import Lumbermark
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture

import cluster_lib
from benchmarks import cocluster_accuracy, guided_accuracy, text_accuracy
from benchmarks.reporting import print_table

SEEDS = range(5)
MOST_ROWS = 10_000

Clusterer = Callable[[np.ndarray, int | None, int], np.ndarray]
PointSet = tuple[np.ndarray, list[np.ndarray]]


def ours(estimator: str, **settings: str) -> Clusterer:
    make = getattr(cluster_lib, estimator)
    return lambda points, k, seed: make(k=k, seed=seed, **settings).fit(points).predict(points)


PEERS: dict[str, Clusterer] = {
    "Lumbermark": lambda points, k, seed: Lumbermark(n_clusters=k).fit_predict(points),
    "Genie": lambda points, k, seed: Genie(n_clusters=k).fit_predict(points),
    "Gaussian mixture": lambda points, k, seed: GaussianMixture(k, random_state=seed).fit_predict(points),
    "k-means": lambda points, k, seed: KMeans(k, n_init=10, random_state=seed).fit_predict(points),
}
ESTIMATORS = {"ensemble": "EnsembleClustering", "tree": "TreeClustering"}
PARTS = [*ESTIMATORS, "cocluster", "guided", "text"]


def read_points(path: Path) -> PointSet:
    table = pd.read_parquet(path)
    labellings = [table[name].to_numpy() for name in table.filter(regex="^label")]
    return np.ascontiguousarray(table.filter(regex="^x"), float), labellings


def read_suite(data: Path) -> list[PointSet]:
    sets = map(read_points, sorted((data / "points").glob("*.parquet")))
    return [one for one in sets if len(one[0]) <= MOST_ROWS]


def suite_score(suite: list[PointSet], cluster: Clusterer, seed: int, give_k: bool) -> float:
    """The mean over the sets of the best ARI over a set's labellings. Noise rows are not scored."""
    best = []
    for points, labellings in suite:
        ks = [len(np.unique(truth[truth >= 0])) if give_k else None for truth in labellings]
        found = {k: cluster(points, k, seed) for k in set(ks)}
        pairs = zip(labellings, ks, strict=True)
        best.append(max(adjusted_rand_score(truth[truth >= 0], found[k][truth >= 0]) for truth, k in pairs))
    return float(np.mean(best))


def point_methods(data: Path, methods: list[str]) -> None:
    suite, (digits, (digit_labels,)) = read_suite(data), read_points(data / "pendigits.parquet")

    def row(name: str, cluster: Clusterer, seeds: range, chooses_k: bool) -> list[object]:
        given = [suite_score(suite, cluster, seed, give_k=True) for seed in seeds]
        chosen = np.mean([suite_score(suite, cluster, seed, False) for seed in seeds]) if chooses_k else ""
        nmi = [normalized_mutual_info_score(digit_labels, cluster(digits, 10, seed)) for seed in seeds]
        spread = f"{min(given):.3f} to {max(given):.3f}" if len(given) > 1 else ""
        return [name, np.mean(given), spread, chosen, np.mean(nmi)]

    def rows() -> Iterator[list[object]]:
        for method in methods:
            yield row(method, ours(ESTIMATORS[method]), SEEDS, chooses_k=True)
            yield row(f"{method}, published", ours(ESTIMATORS[method], recipe="published"), range(1), False)
        for name, cluster in PEERS.items():
            yield row(name, cluster, range(1), chooses_k=False)
        yield [
            "HDBSCAN",
            "",
            "",
            suite_score(suite, lambda points, *_: HDBSCAN().fit_predict(points), 0, False),
            "",
        ]

    headings = ["Method", "Suite score", "Range over seeds", "With no k", "PenDigits NMI"]
    print_table(f"Points: {len(suite)} sets", headings, rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/benchmarks.md")
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    if methods := [part for part in arguments.parts if part in ESTIMATORS]:
        point_methods(arguments.data, methods)
    if "cocluster" in arguments.parts:
        cocluster_accuracy.planted_matrices()
        cocluster_accuracy.real_matrices(arguments.data)
    if "text" in arguments.parts:
        text_accuracy.hashed_text(arguments.data)
    if "guided" in arguments.parts:
        guided_accuracy.on_suite(
            [(points, labellings[0]) for points, labellings in read_suite(arguments.data)]
        )
        guided_accuracy.on_generated_data()


if __name__ == "__main__":
    main()
