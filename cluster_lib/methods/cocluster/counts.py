"""Scaling for sparse counts: tame large values, favour telling columns, and give every row length 1."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.engine.threads import in_threads
from cluster_lib.features.cell_sampling import CellDraw
from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.kmeans import unit_rows
from cluster_lib.methods.cocluster.starts import Search
from cluster_lib.methods.cocluster.state import Problem, Rows
from cluster_lib.methods.cocluster.statistics import LARGEST_TERM

# Rows are alike in their popular columns. Removing all of that likeness would lose the gentler contrasts.
BACKGROUND_SHARE = 0.5
# In multiples of the typical value: (cap, drop above). The first is safest, so it gets a head start.
TREATMENTS, HEAD_START = ((2.0, 1e300), (1e300, 1e300), (2.0, 10.0)), 1.1


@dataclass(frozen=True)
class CountScaling:
    typical: float
    cap: float
    drop_above: float
    problem: Problem

    def scale(self, rows: csr_array) -> Rows:
        """A cell marked unknown counts as zero, which is by far its likeliest value."""
        limits, problem = (self.typical, self.cap, self.drop_above), self.problem
        return _scale(rows.indptr, rows.indices, rows.data, limits, problem.column_scales, problem.background)


def fit_count_scaling(
    draw: CellDraw, sample: csr_array, dimensions: int, block_weights: bool, seed: int
) -> tuple[CountScaling, Search]:
    """Keep the treatment of large values under which the sample shows the most structure."""
    frequencies = draw.column_cells
    scales = (
        np.log1p(draw.row_count / np.maximum(frequencies, 1)) * (frequencies + frequencies.mean()) ** -0.25
    )
    scales /= scales.max()
    background = unit_rows((frequencies * scales)[None])[0] * (not draw.has_negatives)
    problem = Problem(scales, background, counts=True, block_weights=block_weights)
    sizes = np.abs(sample.data[~np.isnan(sample.data)])
    typical = float(np.median(sizes))
    top = sizes.max() / typical

    def attempt(treatment: tuple[float, float]) -> tuple[float, CountScaling, Search]:
        scaling = CountScaling(typical, *treatment, problem)
        search = Search(scaling.scale(sample), problem, dimensions, seed)
        structure = (search.embedding.points[:, 1:dimensions] ** 2).sum()
        return structure * (HEAD_START if treatment == TREATMENTS[0] else 1), scaling, search

    relevant = TREATMENTS[: 1 + int(top > TREATMENTS[0][0]) + int(top > TREATMENTS[2][1])]
    return max(in_threads(attempt, relevant), key=lambda attempted: attempted[0])[1:]


@kernel
def _scale(
    starts: Ints,
    columns: Ints,
    values: Floats,
    limits: tuple[float, float, float],
    scales: Floats,
    offsets: Floats,
) -> Rows:
    typical, cap, drop_above = limits
    tamed_whole = np.log1p(np.minimum(np.arange(256) / typical, cap))  # most counts, without a logarithm each
    count = len(starts) - 1
    new_starts, new_columns, scaled = (
        np.zeros(count + 1, np.int32),
        np.empty(len(values), np.int32),
        np.empty(len(values)),
    )
    row_scales, backgrounds, supports = np.zeros(count), np.zeros(count), np.zeros(count)
    kept = np.uint64(0)
    for row in range(count):
        first, squares = kept, 0.0
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            size = abs(values[cell])
            if size / drop_above <= typical:
                is_whole = size < len(tamed_whole) and size == np.uint8(size)
                tamed = tamed_whole[np.uint8(size)] if is_whole else np.log1p(min(size / typical, cap))
                scaled[kept] = np.copysign(tamed, values[cell]) * scales[np.uint64(columns[cell])]
                new_columns[kept] = columns[cell]
                squares += scaled[kept] ** 2
                kept += np.uint64(1)
        scale, support, background = 1 / np.sqrt(squares + 1e-300), 0.0, 0.0
        for cell in range(first, kept):
            column = np.uint64(new_columns[cell])
            scaled[cell] *= scale
            support += min((scale * scales[column]) ** 2, LARGEST_TERM)
            background += BACKGROUND_SHARE * scaled[cell] * offsets[column]
        new_starts[row + 1], row_scales[row], backgrounds[row], supports[row] = (
            kept,
            scale,
            background,
            support,
        )
    return Rows(new_starts, new_columns[:kept], scaled[:kept], row_scales, backgrounds, supports)
