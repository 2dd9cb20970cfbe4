"""What the steps of the iteration hand to each other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints


class Rows(NamedTuple):
    """Scaled rows in CSR form."""

    starts: Ints
    columns: Ints
    values: Floats
    scales: Floats
    backgrounds: Floats
    supports: Floats
    """How much evidence each row holds: its known cells or, for counts, their squared scale factors."""

    @classmethod
    def of_levels(cls, starts: Ints, columns: Ints, values: Floats) -> "Rows":
        ones = np.ones(len(starts) - 1)
        return cls(starts, columns, values, ones, ones, np.diff(starts).astype(float))


@dataclass(frozen=True)
class Problem:
    """What stays fixed during the iteration."""

    column_scales: Floats
    background: Floats
    """The columns' offsets at the start."""
    counts: bool
    """Whether gaps are zeros that take part in every sum. Otherwise only the stored cells exist."""
    fit_offsets: bool = False
    block_weights: bool = False
    """The patent's way: a weight per row and column cluster, and one per column and row cluster."""


@dataclass(frozen=True)
class ColumnSide:
    """All that executors need in order to assign and weigh rows."""

    problem: Problem
    clusters: Ints
    weights: Floats
    """Columns x 1, or columns x row clusters with block weights."""
    gains: Floats
    offsets: Floats
    centres: Floats
    row_temperature: float = np.inf
    column_temperature: float = np.inf
