"""Choosing the numbers of clusters for levels, by the length of the shortest description of the sample."""

from functools import cache

import numpy as np
from scipy.special import entr

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.cocluster.embedding import matrix_of
from cluster_lib.methods.cocluster.row_step import row_step
from cluster_lib.methods.cocluster.starts import Search

MOST_CHOSEN, STARTS = 10, range(3)


def choose_k(search: Search, most_k: int, column_ks: range) -> tuple[int, int]:
    """The best pair along the diagonal, then steps to better neighbours."""
    rows, largest = search.rows, search.best(most_k, column_ks[-1], STARTS)
    fit = row_step(rows, largest.side)
    row_weights = fit.weights.mean(axis=1)
    column_weights = largest.side.weights.mean(axis=1) * (largest.statistics.supports > 0)
    cells = row_weights @ matrix_of(rows, len(column_weights), np.ones(len(rows.values))) @ column_weights
    variance = (fit.weights * fit.losses).mean(axis=1) @ rows.supports / cells + 1e-12

    @cache
    def description_length(pair: tuple[int, int]) -> float:
        solution = search.best(*pair, STARTS, like=largest.side)
        labels = _naming_cost(row_step(rows, solution.side).clusters, row_weights)
        labels += _naming_cost(solution.side.clusters, column_weights)
        return solution.objective / (2 * variance) + labels + pair[0] * pair[1] / 2 * np.log(max(cells, 2))

    diagonal = ((k, int(np.clip(k, column_ks[0], column_ks[-1]))) for k in range(1, most_k + 1))
    best, previous = min(diagonal, key=description_length), None
    while best != previous:
        around = [(best[0] + down, best[1] + across) for down in (0, -1, 1) for across in (0, -1, 1)]
        allowed = [(k, column_k) for k, column_k in around if 1 <= k <= most_k and column_k in column_ks]
        best, previous = min(allowed, key=description_length), best
    return best


def _naming_cost(clusters: Ints, weights: Floats) -> float:
    return float(weights.sum() * entr(np.bincount(clusters, weights) / weights.sum()).sum())
