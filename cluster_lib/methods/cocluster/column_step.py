"""On the driver, between two passes: block centres, column clusters and column weights."""

from dataclasses import replace

import numpy as np

from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.methods.cocluster.state import ColumnSide
from cluster_lib.methods.cocluster.statistics import Statistics
from cluster_lib.methods.cocluster.weights import weigh

# A pass over the rows is dear and a round here is cheap.
ROUNDS = 2
_TINY = 1e-300
_CHUNK_COLUMNS = 8192


def column_step(side: ColumnSide, statistics: Statistics) -> tuple[ColumnSide, Floats]:
    """The new column side, and the columns' mean losses."""
    for _ in range(ROUNDS):
        side, statistics = assign_columns(with_block_centres(side, statistics), statistics)
    losses = column_losses(side, statistics)
    return with_block_centres(
        replace(side, weights=weigh(losses, side.column_temperature)), statistics
    ), losses


def with_block_centres(side: ColumnSide, statistics: Statistics) -> ColumnSide:
    """Weighted means of the blocks. An empty block keeps its centre."""

    def by_column_cluster(values: Floats, factors: Floats) -> Floats:
        means, masses = group_means(values * side.weights, factors, side.clusters, side.centres.shape[1])
        return (means * masses[:, None]).T

    totals, masses = (
        by_column_cluster(statistics.sums, side.gains),
        by_column_cluster(statistics.masses, side.gains**2),
    )
    return replace(side, centres=np.where(masses > 0, totals / np.maximum(masses, _TINY), side.centres))


def assign_columns(side: ColumnSide, statistics: Statistics) -> tuple[ColumnSide, Statistics]:
    """Each column takes the cluster that suits it best, given its best gain or offset there."""
    problem, centres = side.problem, side.centres
    clusters, factors = np.empty(len(side.clusters), np.int32), np.empty(len(side.clusters))
    for start in range(0, len(clusters), _CHUNK_COLUMNS):
        chunk = slice(start, start + _CHUNK_COLUMNS)
        sums, masses = (
            statistics.sums[chunk],
            statistics.masses[chunk if len(statistics.masses) > 1 else slice(1)],
        )
        if problem.block_weights:
            sums, masses = sums * side.weights[chunk], masses * side.weights[chunk]
        cross, energy = sums @ centres, masses @ centres**2
        if problem.counts:
            options = np.maximum(cross, 0) / (energy + _TINY)
            costs = -options * cross
        elif problem.fit_offsets:
            total = masses.sum(axis=1, keepdims=True)
            options = (sums.sum(axis=1, keepdims=True) - masses @ centres) / (total + _TINY)
            costs = energy - 2 * cross - total * options**2
        else:
            options = costs = energy - 2 * cross
        clusters[chunk] = costs.argmin(axis=1)
        factors[chunk] = options[np.arange(len(costs)), clusters[chunk]]

    side = replace(side, clusters=clusters)
    if problem.counts:
        return replace(side, gains=factors), statistics
    if problem.fit_offsets:
        return replace(side, offsets=side.offsets + factors), _shifted(statistics, factors[:, None])
    return side, statistics


def column_losses(side: ColumnSide, statistics: Statistics) -> Floats:
    """Mean losses, in the shape of the column weights. Zero for a column with no cells."""
    fitted = side.centres.T[side.clusters] * side.gains[:, None]
    totals = statistics.squares + _like(
        fitted * (fitted * statistics.masses - 2 * statistics.sums), side.weights
    )
    supports = column_supports(side, statistics)
    return np.maximum(totals, 0) / np.where(supports > 0, supports, np.inf)


def column_supports(side: ColumnSide, statistics: Statistics) -> Floats:
    return statistics.supports[:, None] * _like(
        statistics.row_sizes[None] / statistics.row_sizes.sum(), side.weights
    )


def _shifted(statistics: Statistics, shifts: Floats) -> Statistics:
    change = _like(shifts * (shifts * statistics.masses - 2 * statistics.sums), statistics.squares)
    return statistics._replace(
        sums=statistics.sums - shifts * statistics.masses, squares=statistics.squares + change
    )


def _like(by_row_cluster: Floats, model: Floats) -> Floats:
    """Summed over the row clusters, unless `model` keeps them apart."""
    return by_row_cluster if model.shape[1] > 1 else by_row_cluster.sum(axis=1, keepdims=True)
