"""Guided clustering's part of the accuracy benchmark."""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.semi_supervised import LabelSpreading

from benchmarks.generated import Labelled, random_groupings
from benchmarks.reporting import Rows, print_table
from cluster_lib import GuidedClustering
from cluster_lib.engine.sampling import Sample
from cluster_lib.methods.guided.asking import choose_subsets

DRAWS, POOL_ROWS = range(3), 800

Groupings = list[tuple[int, int, int]]
Clusterer = Callable[[np.ndarray, np.ndarray, Groupings], np.ndarray]


def guided(
    points: np.ndarray, truth: np.ndarray, groupings: Groupings, recipe: str = "default"
) -> np.ndarray:
    return (
        GuidedClustering(k=len(np.unique(truth[truth >= 0])), groupings=groupings, recipe=recipe)
        .fit(points)
        .predict(points)
    )


def label_spreading(points: np.ndarray, truth: np.ndarray, groupings: Groupings) -> np.ndarray:
    known, rows = np.full(len(truth), -1), [row for _, _, row in groupings]
    known[rows] = truth[rows]
    return LabelSpreading("knn", n_neighbors=10, alpha=0.8).fit(points, known).transduction_


def chosen_groupings(points: np.ndarray, truth: np.ndarray, subsets: int, seed: int) -> Groupings:
    """One page of questions, with no earlier answers."""
    rng = np.random.default_rng(seed)
    rows, counts = np.unique(points, axis=0, return_counts=True)
    order, pool = rng.permutation(len(rows)), rng.permutation(np.flatnonzero(truth >= 0))[:POOL_ROWS]
    sample, k = Sample(rows[order], counts[order].astype(float)), len(np.unique(truth[pool]))
    chosen = choose_subsets(sample, points[pool], points[:0], None, k, subsets, 8, seed)
    return [(number, truth[row], row) for number, subset in enumerate(chosen) for row in pool[subset]]


def on_suite(suite: list[Labelled]) -> None:
    def score(cluster: Clusterer, ask: Callable[[np.ndarray, np.ndarray, int], Groupings]) -> float:
        scores = []
        for number, (points, truth) in enumerate(suite):
            for draw in DRAWS:
                groupings, scored = ask(points, truth, 1000 * draw + number), truth >= 0
                scored[[row for _, _, row in groupings]] = False
                scores.append(adjusted_rand_score(truth[scored], cluster(points, truth, groupings)[scored]))
        return float(np.mean(scores))

    def at_random(subsets: int, wrong: float = 0) -> Callable[[np.ndarray, np.ndarray, int], Groupings]:
        return lambda _, truth, seed: random_groupings(truth, subsets, seed, wrong)

    def rows() -> Rows:
        yield ["guided", "10 random", score(guided, at_random(10))]
        yield ["guided", "10 random, 10% of placements wrong", score(guided, at_random(10, 0.1))]
        yield ["guided", "10 chosen", score(guided, lambda *data: chosen_groupings(*data[:2], 10, data[2]))]
        yield ["guided", "5 random", score(guided, at_random(5))]
        yield ["guided", "5 chosen", score(guided, lambda *data: chosen_groupings(*data[:2], 5, data[2]))]
        yield [
            "guided, published",
            "10 random",
            score(lambda *data: guided(*data, "published"), at_random(10)),
        ]
        yield ["LabelSpreading, given true labels", "10 random", score(label_spreading, at_random(10))]

    print_table("Guided score", ["Method", "Subsets of 8", "ARI on rows in no subset"], rows())


def on_generated_data() -> None:
    def row(name: str, cases: list[Labelled]) -> list[object]:
        def ours(points: np.ndarray, truth: np.ndarray, seed: int) -> np.ndarray:
            return guided(points, truth, random_groupings(truth, 30, seed))

        def kmeans(points: np.ndarray, _truth: np.ndarray, seed: int) -> np.ndarray:
            return KMeans(2, random_state=seed).fit_predict(points)

        scores = [
            [adjusted_rand_score(case[1], one(*case, seed)) for seed, case in enumerate(cases)]
            for one in (ours, kmeans)
        ]
        return [name, *np.mean(scores, axis=1)]

    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(4_000_000, 2))
    square = 6.0 * corners + rng.normal(size=corners.shape)
    rows = [
        row(
            "175 points in two moons, 10 draws",
            [make_moons(175, noise=0.08, random_state=seed) for seed in range(10)],
        ),
        row("4M rows in four blobs: left or right", [(square, corners[:, 0])]),
        row("The same: top or bottom", [(square, corners[:, 1])]),
    ]
    print_table("30 random subsets, k=2", ["Data", "Guided ARI", "k-means ARI"], rows)
