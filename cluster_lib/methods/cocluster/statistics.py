"""The block statistics that executors sum for the driver.

Every term is first rounded to a grid on which float64 adds exactly, so the sums are the same in any order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.methods.cocluster.row_step import RowFit
from cluster_lib.methods.cocluster.state import ColumnSide, Rows

# The scalings keep every term below this.
LARGEST_TERM = 512.0


class Statistics(NamedTuple):
    """Weighted sums, per column and row cluster, of 1, of the cells less offsets, and of their squares."""

    masses: Floats
    sums: Floats
    squares: Floats
    """Summed over the row clusters, unless each has its own column weights."""
    supports: Floats
    row_sizes: Floats
    row_objective: float


@dataclass(frozen=True)
class Ledger:
    """The layout of the statistics in one flat vector, column by column."""

    side: ColumnSide
    row_count: int

    @property
    def length(self) -> int:
        return sum(int(np.prod(shape)) for shape in self._shapes())

    def _shapes(self) -> list[tuple[int, ...]]:
        (k, column_k), (columns, weight_sets) = self.side.centres.shape, self.side.weights.shape
        per_column = 1 + weight_sets + k * (1 if self.side.problem.counts else 2)
        return [(columns, per_column), (3, column_k if self.side.problem.block_weights else 1, k), (k + 1,)]

    def _views(self, flat: Floats) -> list[Floats]:
        ends = np.cumsum([np.prod(shape) for shape in self._shapes()])
        return [
            part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), self._shapes(), strict=True)
        ]

    def add(self, rows: Rows, fit: RowFit, flat: Floats) -> None:
        side, (by_column, by_block, totals) = self.side, self._views(flat)
        rounder = 1.5 * 2 ** np.ceil(np.log2(LARGEST_TERM * max(self.row_count, 4)))
        blocks = side.clusters if side.problem.block_weights else np.zeros(len(side.clusters), np.int32)
        columns = blocks, side.offsets, side.problem.column_scales
        _add_cells(
            rows, fit, columns, side.problem.counts, side.weights.shape[1], rounder, by_column, by_block
        )
        totals[:-1] += np.bincount(fit.clusters, rows.supports > 0, len(side.centres))
        totals[-1] += (fit.objectives / len(side.clusters) + rounder - rounder).sum()

    def read(self, flat: Floats) -> Statistics:
        side, (by_column, by_block, totals) = self.side, self._views(flat)
        k, weight_sets = len(side.centres), side.weights.shape[1]
        supports, squares, sums, masses = np.split(
            by_column, [1, 1 + weight_sets, 1 + weight_sets + k], axis=1
        )
        if side.problem.counts:  # add what the zeros contribute
            blocks = side.clusters if side.problem.block_weights else [0]
            masses, backgrounds, squared = by_block[:, blocks]
            offsets = side.offsets[:, None]
            sums = sums - offsets * backgrounds
            squares = squares + offsets**2 * (
                squared if weight_sets > 1 else squared.sum(axis=1, keepdims=True)
            )
        return Statistics(masses, sums, squares, supports[:, 0], totals[:-1], totals[-1] * len(side.clusters))


@kernel
def _add_cells(
    rows: Rows,
    fit: RowFit,
    columns: tuple[Ints, Floats, Floats],
    counts: bool,
    weight_sets: int,
    rounder: float,
    by_column: Floats,
    by_block: Floats,
) -> None:
    """A column's entries are its support, its squares, its sums and (unless for counts) its masses."""
    blocks, offsets, column_scales = columns
    starts, cell_columns, values, weights = rows.starts, rows.columns, rows.values, fit.weights
    for row, cluster in enumerate(fit.clusters):
        background, scale = rows.backgrounds[row], rows.scales[row]
        square_at, sum_at = (
            np.uint64(1 + (cluster if weight_sets > 1 else 0)),
            np.uint64(1 + weight_sets + cluster),
        )
        mass_at = sum_at + np.uint64(by_block.shape[2])
        for block in range(weights.shape[1]):
            for power in range(3):
                by_block[power, block, cluster] += weights[row, block] * background**power + rounder - rounder
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(cell_columns[cell])
            weight, value = weights[row, np.uint64(blocks[column])], values[cell]
            if counts:
                support = min((scale * column_scales[column]) ** 2, LARGEST_TERM) + rounder - rounder
                square = value * (value - 2 * background * offsets[column])
            else:
                value -= offsets[column]
                support, square = 1.0, value * value
                by_column[column, mass_at] += weight + rounder - rounder
            by_column[column, 0] += support
            by_column[column, square_at] += weight * square + rounder - rounder
            by_column[column, sum_at] += weight * value + rounder - rounder
