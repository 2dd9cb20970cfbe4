"""The iteration: a pass over the rows, a step on the driver, and again. No step raises the objective."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.cocluster.column_step import column_step, column_supports
from cluster_lib.methods.cocluster.row_step import RowFit, row_step
from cluster_lib.methods.cocluster.state import ColumnSide, Rows
from cluster_lib.methods.cocluster.statistics import Ledger, Statistics
from cluster_lib.methods.cocluster.weights import penalty

Pass = Callable[[ColumnSide], Statistics]


@dataclass(frozen=True)
class Solution:
    """A column side, and what a pass under it found."""

    side: ColumnSide
    statistics: Statistics

    @property
    def objective(self) -> float:
        penalties = penalty(self.side.weights, self.side.column_temperature)
        return self.statistics.row_objective + float(
            (column_supports(self.side, self.statistics) * penalties).sum()
        )

    @property
    def empty_clusters(self) -> int:
        columns = np.bincount(self.side.clusters, self.statistics.supports, self.side.centres.shape[1])
        return int((self.statistics.row_sizes == 0).sum() + (columns == 0).sum())


def iterate(side: ColumnSide, make_pass: Pass, most_passes: int, tolerance: float) -> Solution:
    """Stop when a pass lowers the objective by under this share of it."""
    solution = Solution(side, make_pass(side))
    for _ in range(most_passes - 1):
        side, _ = column_step(solution.side, solution.statistics)
        previous, solution = solution.objective, Solution(side, make_pass(side))
        if previous - solution.objective <= tolerance * solution.objective:
            break
    return solution


def pass_over_blocks(blocks: Blocks[Rows], row_count: int, side: ColumnSide) -> Statistics:
    ledger = Ledger(side, row_count)
    return ledger.read(blocks.accumulate(partial(_add_block, ledger), ledger.length))


def pass_over_sample(rows: Rows, side: ColumnSide, fit: RowFit | None = None) -> Statistics:
    ledger = Ledger(side, len(rows.supports))
    ledger.add(rows, fit or row_step(rows, side), flat := np.zeros(ledger.length))
    return ledger.read(flat)


def _add_block(ledger: Ledger, rows: Rows, flat: Floats) -> None:
    ledger.add(rows, row_step(rows, ledger.side), flat)
