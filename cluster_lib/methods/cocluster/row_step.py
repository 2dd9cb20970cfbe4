"""On executors: assign and weigh rows, from the column side alone. No row keeps any state."""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.methods.cocluster.state import ColumnSide, Rows
from cluster_lib.methods.cocluster.weights import penalty, weigh

# Per row and column cluster, a row's loss under a centre z is  SQUARES - 2 z CROSS + z^2 MASS.
MASS, CROSS, SQUARES, SUPPORT = range(4)


class RowFit(NamedTuple):
    clusters: Ints
    losses: Floats
    """Mean losses: rows x 1, or rows x column clusters with block weights."""
    weights: Floats
    objectives: Floats


def row_step(rows: Rows, side: ColumnSide) -> RowFit:
    if side.problem.block_weights:
        return _row_step_by_blocks(rows, side)
    return assign_rows(rows, costs_of(block_sums(rows, side), side.centres), side)


def assign_rows(rows: Rows, costs: Floats, side: ColumnSide) -> RowFit:
    clusters = costs.argmin(axis=1)
    totals = np.take_along_axis(costs, clusters[:, None], axis=1)
    return weigh_rows(clusters, totals, rows.supports[:, None], side.row_temperature)


def weigh_rows(clusters: Ints, totals: Floats, supports: Floats, temperature: float) -> RowFit:
    losses = np.maximum(totals, 0) / np.where(supports > 0, supports, np.inf)
    weights = weigh(losses, temperature)
    objectives = (supports * (weights * losses + penalty(weights, temperature))).sum(axis=1)
    return RowFit(clusters, losses, weights * supports.any(axis=1, keepdims=True), objectives)


def _row_step_by_blocks(rows: Rows, side: ColumnSide) -> RowFit:
    """Column weights differ by row cluster, so each cluster needs its own sums."""
    best = None
    for cluster, centres in enumerate(side.centres):
        sums = block_sums(rows, side, cluster)
        clusters = np.full(len(sums), cluster)
        fit = weigh_rows(clusters, block_losses(sums, centres), sums[..., SUPPORT], side.row_temperature)
        best = best or fit
        better = fit.objectives < best.objectives
        for kept, candidate in zip(best, fit, strict=True):
            kept[better] = candidate[better]
    assert best is not None
    return best


def block_losses(sums: Floats, centres: Floats) -> Floats:
    return sums[..., SQUARES] + centres * (centres * sums[..., MASS] - 2 * sums[..., CROSS])


def block_sums(rows: Rows, side: ColumnSide, row_cluster: int = 0) -> Floats:
    """Rows x column clusters x (MASS, CROSS, SQUARES, SUPPORT)."""
    weights, count = np.ascontiguousarray(side.weights[:, row_cluster]), side.centres.shape[1]
    if side.problem.counts:
        return _sums_of_counts(rows, side.clusters, weights, side.gains, side.offsets, count)
    return _sums_of_levels(rows, side.clusters, weights, side.offsets, count)


@kernel
def _sums_of_levels(rows: Rows, clusters: Ints, weights: Floats, offsets: Floats, count: int) -> Floats:
    starts, columns, values = rows.starts, rows.columns, rows.values
    sums = np.zeros((len(starts) - 1, count, 4))
    for row in range(len(sums)):
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(columns[cell])
            cluster, weight, value = (
                np.uint64(clusters[column]),
                weights[column],
                values[cell] - offsets[column],
            )
            sums[row, cluster, MASS] += weight
            sums[row, cluster, CROSS] += weight * value
            sums[row, cluster, SQUARES] += weight * value * value
            sums[row, cluster, SUPPORT] += 1
    return sums


@kernel
def _sums_of_counts(
    rows: Rows, clusters: Ints, weights: Floats, gains: Floats, offsets: Floats, count: int
) -> Floats:
    """Start from a row of zeros, which differs only by its background, and add the stored cells."""
    starts, columns, values = rows.starts, rows.columns, rows.values
    zeros, sums = np.zeros((count, 4)), np.empty((len(starts) - 1, count, 4))
    for column, cluster in enumerate(clusters):
        zeros[cluster, MASS] += weights[column] * gains[column] ** 2
        zeros[cluster, CROSS] -= weights[column] * gains[column] * offsets[column]
        zeros[cluster, SQUARES] += weights[column] * offsets[column] ** 2
        zeros[cluster, SUPPORT] += 1 / len(clusters)
    for row, background in enumerate(rows.backgrounds):
        factors = (1.0, background, background**2, rows.supports[row])
        for cluster in range(count):
            for kind in range(4):
                sums[row, cluster, kind] = zeros[cluster, kind] * factors[kind]
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = np.uint64(columns[cell])
            block, weighted = np.uint64(clusters[place]), weights[place] * values[cell]
            sums[row, block, CROSS] += weighted * gains[place]
            sums[row, block, SQUARES] += weighted * (values[cell] - 2 * background * offsets[place])
    return sums


@kernel
def costs_of(sums: Floats, centres: Floats) -> Floats:
    """Rows x row clusters: the loss of each choice. Plain loops keep a row's result apart from its batch."""
    costs, by_column_cluster = np.zeros((len(sums), len(centres))), centres.T.copy()
    for row in range(len(sums)):
        for block in range(sums.shape[1]):
            mass, cross, squares = sums[row, block, MASS], sums[row, block, CROSS], sums[row, block, SQUARES]
            for cluster in range(len(centres)):
                centre = by_column_cluster[block, cluster]
                costs[row, cluster] += squares + centre * (centre * mass - 2 * cross)
    return costs
