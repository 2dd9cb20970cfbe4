"""The search on the sample: several starts from the embedding, each iterated, and the best kept."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cluster_lib.engine.threads import in_threads
from cluster_lib.kernels.kmeans import best_kmeans, unit_rows
from cluster_lib.methods.cocluster.column_step import column_step
from cluster_lib.methods.cocluster.embedding import Embedding, embed
from cluster_lib.methods.cocluster.iteration import Solution, iterate, pass_over_sample
from cluster_lib.methods.cocluster.row_step import RowFit, row_step
from cluster_lib.methods.cocluster.state import ColumnSide, Problem, Rows
from cluster_lib.methods.cocluster.statistics import Statistics
from cluster_lib.methods.cocluster.weights import temperature_of

STARTS, KMEANS_TRIES = 6, 2
# A sample of levels has few rows, so more tries are cheap.
KMEANS_TRIES_FOR_LEVELS = 5
SAMPLE_PASSES, SAMPLE_TOLERANCE = 15, 3e-5
# Noise costs little, so a start can win by writing off a whole group that another start explains.
UNEXPLAINED_TEMPERATURES, UNEXPLAINED_SLACK = 10, 0.05
# For levels, starts take turns: damped, damped and by direction alone, and undamped for small strong blocks.
DAMPED, BY_DIRECTION, UNDAMPED = range(3)


@dataclass(frozen=True)
class Search:
    rows: Rows
    problem: Problem
    dimensions: int
    """The embedding suits this many clusters."""
    seed: int

    @cached_property
    def embedding(self) -> Embedding:
        return embed(self.rows, self.problem, self.dimensions, self.seed)

    @cached_property
    def _undamped_embedding(self) -> Embedding:
        return embed(self.rows, self.problem, self.dimensions, self.seed, damp=False)

    def best(self, k: int, column_k: int, starts: Sequence[int], like: ColumnSide | None = None) -> Solution:
        """All starts share the temperatures of `like` or of the first, so that their objectives compare."""
        begun = in_threads(partial(self._start, k, column_k), starts)
        like = like or self._with_temperatures(*begun[0])
        solutions = in_threads(lambda start: self.settle(*start, like), begun)
        unexplained = np.array(in_threads(self._unexplained_share, solutions))
        solutions = list(itertools.compress(solutions, unexplained <= unexplained.min() + UNEXPLAINED_SLACK))
        return min(solutions, key=lambda solution: (solution.empty_clusters, solution.objective))

    def _unexplained_share(self, solution: Solution) -> float:
        losses = row_step(self.rows, solution.side).losses.mean(axis=1)
        return float((losses > UNEXPLAINED_TEMPERATURES * solution.side.row_temperature).mean())

    def settle(self, side: ColumnSide, statistics: Statistics, like: ColumnSide) -> Solution:
        side = replace(side, row_temperature=like.row_temperature, column_temperature=like.column_temperature)
        side, _ = column_step(side, statistics)
        return iterate(side, partial(pass_over_sample, self.rows), SAMPLE_PASSES, SAMPLE_TOLERANCE)

    def _start(self, k: int, column_k: int, number: int) -> tuple[ColumnSide, Statistics]:
        problem, rng = self.problem, np.random.default_rng([self.seed, number])
        kind = BY_DIRECTION if problem.counts else number % 3
        points, weights, column_weights = self._undamped_embedding if kind == UNDAMPED else self.embedding
        tries = KMEANS_TRIES if problem.counts else KMEANS_TRIES_FOR_LEVELS
        if kind == BY_DIRECTION:
            emphasis = weights if problem.counts else weights * np.linalg.norm(points, axis=1)
            clusters = best_kmeans(unit_rows(points), emphasis, k, tries, rng)
        else:
            clusters = best_kmeans(points / np.sqrt(weights + 1e-12)[:, None], weights, k, tries, rng)

        width, by_blocks = len(column_weights), problem.block_weights
        column_weights = np.tile(column_weights[:, None], k if by_blocks else 1)
        side = ColumnSide(
            problem,
            np.zeros(width, np.int32),
            column_weights,
            np.ones(width),
            problem.background,
            np.zeros((k, column_k)),
        )
        row_weights = np.tile(weights[:, None], column_k if by_blocks else 1)
        statistics = pass_over_sample(
            self.rows, side, RowFit(clusters, row_weights, row_weights, 0 * weights)
        )
        return cluster_columns(side, statistics, column_k, rng), statistics

    def _with_temperatures(self, side: ColumnSide, statistics: Statistics) -> ColumnSide:
        values, supports = self.rows.values, self.rows.supports
        variance = float(values @ values / supports.sum() if self.problem.counts else values.var())
        stepped, column_losses = column_step(side, statistics)
        row_losses = row_step(self.rows, replace(stepped, weights=side.weights)).losses
        return replace(
            side,
            row_temperature=temperature_of(row_losses[supports > 0], variance),
            column_temperature=temperature_of(column_losses[statistics.supports > 0], variance),
        )


def cluster_columns(
    side: ColumnSide, statistics: Statistics, count: int, rng: np.random.Generator
) -> ColumnSide:
    """A fresh column clustering, by k-means on each column's profile over the row clusters."""
    sums, masses = statistics.sums, statistics.masses
    if side.problem.counts:
        profiles = sums / np.sqrt(masses + 1e-300)
        gains, level = np.linalg.norm(profiles, axis=1), 0.0
        profiles, emphasis = unit_rows(profiles), gains**2
    else:
        level, shares = sums.sum() / masses.sum(), masses.sum(axis=0) / masses.sum()
        profiles, gains = (sums - level * masses) / (masses + 1), side.gains
        if side.problem.fit_offsets:
            profiles -= (profiles @ shares)[:, None]
        profiles, emphasis = profiles * np.sqrt(shares), side.weights.mean(axis=1) * statistics.supports
    clusters, seen = np.zeros(len(gains), np.int32), statistics.supports > 0
    clusters[seen] = best_kmeans(profiles[seen], emphasis[seen], count, KMEANS_TRIES, rng)
    return replace(side, clusters=clusters, gains=gains, centres=np.full((len(side.centres), count), level))
