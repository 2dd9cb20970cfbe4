"""A sample of sparse rows within a budget of cells, and counts over all rows. Order does not affect it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from cluster_lib.engine.sampling import sorted_runs
from cluster_lib.kernels.compiled import Ints
from cluster_lib.kernels.hashing import Hashes, hash_sparse_rows

MOST_ROWS, FEWEST_ROWS_PER_CLUSTER = 50_000, 100
# The sample should see a typical column this often, within these bounds on its cells.
CELLS_PER_COLUMN, FEWEST_CELLS, MOST_CELLS = 50, 600_000, 8_000_000
# Copies of one row beyond this many would crowd the others out.
MOST_COPIES = 10


@dataclass(frozen=True)
class CellDraw:
    k: int
    row_count: int
    column_cells: Ints
    """Stored cells per column, unknown ones apart."""
    unknown_cells: int
    has_negatives: bool
    hashes: Hashes
    rows: csr_array
    copies: Ints

    @classmethod
    def of(cls, rows: csr_array, k: int, seed: int) -> Self:
        unknown = np.isnan(rows.data)
        known_columns = rows.indices[~unknown] if unknown.any() else rows.indices
        column_cells = np.bincount(known_columns, minlength=rows.shape[1])
        drawn = _smallest(k, hash_sparse_rows(rows, seed), rows, np.ones(rows.shape[0], np.int64))
        return cls(k, rows.shape[0], column_cells, int(unknown.sum()), bool((rows.data < 0).any()), *drawn)

    @classmethod
    def merge(cls, draws: list[Self]) -> Self:
        hashes, copies = (
            np.concatenate([one.hashes for one in draws]),
            np.concatenate([one.copies for one in draws]),
        )
        return cls(
            draws[0].k,
            sum(one.row_count for one in draws),
            sum((one.column_cells for one in draws[1:]), draws[0].column_cells),
            sum(one.unknown_cells for one in draws),
            any(one.has_negatives for one in draws),
            *_smallest(draws[0].k, hashes, vstack([one.rows for one in draws], format="csr"), copies),
        )

    def sample(self) -> csr_array:
        """The rows in a canonical, random order."""
        rows = np.repeat(np.arange(len(self.copies)), np.minimum(self.copies, MOST_COPIES))
        return self.rows[rows[:MOST_ROWS]]


def _smallest(k: int, hashes: Hashes, rows: csr_array, copies: Ints) -> tuple[Hashes, csr_array, Ints]:
    """The distinct rows with the smallest hashes, up to and including the one that passes the budget."""
    if not len(hashes):
        return hashes, rows, copies
    order, starts = sorted_runs(hashes)
    distinct, stored = order[starts], np.diff(rows.indptr)
    unknown = np.diff(np.searchsorted(np.flatnonzero(np.isnan(rows.data)), rows.indptr))
    costs = (stored - 7 * unknown // 8)[distinct]  # an unknown cell takes room, but tells nothing
    spent = np.cumsum(costs) - costs
    budget = np.clip(CELLS_PER_COLUMN * rows.shape[1], FEWEST_CELLS, MOST_CELLS)
    needed = min(FEWEST_ROWS_PER_CLUSTER * k, (spent < MOST_CELLS).sum())
    kept = slice(min(max((spent < budget).sum(), needed), MOST_ROWS))
    return hashes[distinct[kept]], rows[distinct[kept]], np.add.reduceat(copies[order], starts)[kept]
