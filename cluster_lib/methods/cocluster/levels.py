"""Scaling for levels, such as ratings and measurements: remove offsets, and fence out wild cells."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.methods.cocluster.state import Rows


@dataclass(frozen=True)
class LevelScaling:
    gaps_unknown: bool
    column_levels: Floats
    centre_rows: bool = False
    """Whether each row's own level is removed, as for raters who are generous or strict."""
    low: float = -1e300
    high: float = 1e300
    """Cells outside this fence become unknown."""
    unit: float = 1.0

    def scale(self, rows: csr_array) -> Rows:
        cells = rows.indptr, rows.indices, rows.data
        fence = self.low, self.high, self.unit
        return Rows.of_levels(
            *_scale(cells, not self.gaps_unknown, self.column_levels, self.centre_rows, fence)
        )


@kernel
def _scale(
    cells: tuple[Ints, Ints, Floats],
    fill_gaps: bool,
    levels: Floats,
    centre: bool,
    fence: tuple[float, float, float],
) -> tuple[Ints, Ints, Floats]:
    (starts, columns, values), (low, high, unit) = cells, fence
    room = (len(starts) - 1) * len(levels) if fill_gaps else len(values)
    new_starts, new_columns, scaled = (
        np.zeros(len(starts), np.int32),
        np.empty(room + 1, np.int32),
        np.empty(room + 1),
    )
    whole_row, kept, per_unit = np.empty(len(levels)), np.uint64(0), 1 / unit
    for row in range(len(starts) - 1):
        first, stored = kept, range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        if fill_gaps:
            whole_row[:] = 0
            for cell in stored:
                whole_row[np.uint64(columns[cell])] = values[cell]
            for column in range(np.uint64(len(levels))):
                new_columns[kept], scaled[kept] = column, whole_row[column] - levels[column]
                kept += np.uint64(not np.isnan(whole_row[column]))
        else:
            for cell in stored:
                new_columns[kept], scaled[kept] = columns[cell], values[cell] - levels[columns[cell]]
                kept += np.uint64(1)
        own_level = _own_level(scaled[first:kept]) if centre and kept > first else 0.0
        known, kept = range(first, kept), first
        for cell in known:
            value = scaled[cell] - own_level
            new_columns[kept], scaled[kept] = new_columns[cell], value * per_unit
            kept += np.uint64((low <= value) & (value <= high))
        new_starts[row + 1] = kept
    return new_starts, new_columns[:kept], scaled[:kept]


@kernel
def _own_level(cells: Floats) -> float:
    """A mean with wild cells pulled in. The median of whole stars would jump, and so split the raters."""
    median = np.median(cells)
    limit = 2 * np.sort(np.abs(cells - median))[3 * len(cells) // 4]
    return float(median + np.clip(cells - median, -limit, limit).mean())
