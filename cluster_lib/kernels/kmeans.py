"""Weighted k-means."""

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.distances import squared_distance
from cluster_lib.kernels.nearest import nearest_centre

SEED_CANDIDATES, MOST_STEPS = 3, 30
# K-means has settled when no more than this share of the rows move.
SETTLED_SHARE = 0.002


def lloyd(rows: Floats, weights: Floats, centres: Floats, steps: int) -> Floats:
    """Move the centres by up to `steps` Lloyd steps. A centre with no rows stays where it is."""
    for _ in range(steps):
        means, masses = group_means(rows, weights, nearest_centre(rows, centres)[0], len(centres))
        moved = np.where(masses[:, None] > 0, means, centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def random_cells(
    rows: Floats,
    weights: Floats,
    count: int,
    steps: int,
    rng: np.random.Generator,
    most_rows: int | None = None,
) -> tuple[Floats, Ints]:
    """K-means seeded with random rows and trained on at most `most_rows` of them.

    Returns the centres that hold a row, and each row's cell.
    """
    drawn = rng.permutation(len(rows))[:most_rows]
    centres = lloyd(rows[drawn], weights[drawn], rows[drawn[:count]], steps)
    cells = nearest_centre(rows, centres)[0]
    used = np.bincount(cells, minlength=len(centres)) > 0
    return centres[used], (np.cumsum(used, dtype=np.int32) - 1)[cells]


def best_kmeans(rows: Floats, weights: Floats, k: int, tries: int, rng: np.random.Generator) -> Ints:
    """Each row's cluster in the best of some runs from greedy k-means++ seeds."""
    rows = np.ascontiguousarray(rows)
    runs = []
    for _ in range(tries):
        centres, labels = (
            _greedy_seeds(rows, weights, rng.random((k, SEED_CANDIDATES))),
            np.full(len(rows), -1),
        )
        for _ in range(MOST_STEPS):
            previous, (labels, distances) = labels, nearest_centre(rows, centres)
            if (labels != previous).mean() <= SETTLED_SHARE:
                break
            means, masses = group_means(rows, weights, labels, k)
            centres = np.where(masses[:, None] > 0, means, centres)
        runs.append((weights @ distances, labels))
    return min(runs, key=lambda run: run[0])[1]


@kernel
def _greedy_seeds(rows: Floats, weights: Floats, draws: Floats) -> Floats:
    """Draw candidates in proportion to their weighted squared distance, and keep the one that helps most."""
    seeds, nearest = np.empty(len(draws), np.int64), np.full(len(rows), np.inf)
    for seed in range(len(draws)):
        odds = np.cumsum(weights * nearest if seed else weights)
        least, best = np.inf, nearest
        for draw in draws[seed, : draws.shape[1] if seed else 1]:
            candidate = min(np.searchsorted(odds, draw * odds[-1], side="right"), len(rows) - 1)
            trial, cost = np.empty(len(rows)), 0.0
            for row in range(len(rows)):
                trial[row] = min(nearest[row], squared_distance(rows, row, rows, candidate))
                cost += weights[row] * trial[row]
            if cost < least:
                least, best, seeds[seed] = cost, trial, candidate
        nearest = best
    return rows[seeds]


def unit_rows(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-150)


@kernel
def group_means(rows: Floats, weights: Floats, groups: Ints, count: int) -> tuple[Floats, Floats]:
    """The weighted mean and total weight of each group. An empty group's mean is zero."""
    sums = np.zeros((count, rows.shape[1]))
    masses = np.zeros(count)
    for row in range(len(rows)):
        group, weight = groups[row], weights[row]
        masses[group] += weight
        for column in range(rows.shape[1]):
            sums[group, column] += weight * rows[row, column]
    for group in range(count):
        for column in range(rows.shape[1] if masses[group] > 0 else 0):
            sums[group, column] /= masses[group]
    return sums, masses


@kernel
def group_errors(rows: Floats, weights: Floats, groups: Ints, means: Floats) -> Floats:
    """Each group's weighted sum of squared distances to its mean (SSE)."""
    errors = np.zeros(len(means))
    for row in range(len(rows)):
        errors[groups[row]] += weights[row] * squared_distance(rows, row, means, groups[row])
    return errors
