"""Rough fits of clipped levels. They place the fence, and tell whether lines have levels of their own."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.journal import record_choice
from cluster_lib.kernels.compiled import Flags, Floats, Ints, kernel
from cluster_lib.kernels.rooted_tree import group_by
from cluster_lib.methods.cocluster.column_step import column_losses
from cluster_lib.methods.cocluster.levels import LevelScaling
from cluster_lib.methods.cocluster.row_step import row_step
from cluster_lib.methods.cocluster.starts import BY_DIRECTION, DAMPED, UNDAMPED, Search
from cluster_lib.methods.cocluster.state import Problem, Rows

# All in standard deviations: the pilot's clip, the wider one that spares strong blocks, and the fence.
CLIP, WIDE_CLIP, FENCE = 2.0, 10.0, 4.0
# A block's level counts if it has this many cells per row or column, or this share of all cells.
SOLID_CELLS_PER_LINE, SOLID_SHARE = 5, 0.05
# Lines have levels of their own if their mean residuals vary this many times more than by chance.
OWN_LEVEL_RATIO = 3.0
# Spare clusters hide both levels and structure. Fainter structure counts if centring keeps this much of it.
FAINT_RATIO, KEPT_STRUCTURE = 1.8, 0.6
# Rows' levels are a nuisance only if what the clusters leave of them is this large beside the patterns.
LEVEL_SHARE = 0.1
MEDIAN_OF_CHI_SQUARE, MAD_TO_DEVIATION = 0.455, 1.4826
PILOT_CELLS, PILOT_ROWS_PER_CLUSTER = 200_000, 100
# Scaled cells stay within this size, which keeps the block statistics exact.
LARGEST_CELL = 8.0


@dataclass(frozen=True)
class _Pilot:
    low: float
    high: float
    row_ratio: float
    column_ratio: float
    structure: float
    """What the row clusters explain, over what chance would."""
    pattern_variance: float
    level_variance: float
    """Per cell: what the row clusters explain, and what they leave of the rows' own levels."""


def fit_level_scaling(
    sample: csr_array, gaps_unknown: bool, k: int, column_k: int, block_weights: bool, seed: int
) -> tuple[LevelScaling, Search]:
    width = sample.shape[1]
    cells = LevelScaling(gaps_unknown, np.zeros(width)).scale(sample)
    head = sample[: max(np.searchsorted(cells.starts, PILOT_CELLS), PILOT_ROWS_PER_CLUSTER * k)]
    middle = float(np.median(cells.values[:PILOT_CELLS]))

    def pilot_of(scaling: LevelScaling) -> _Pilot:
        return _run_pilot(scaling.scale(head), width, k, column_k, seed)

    scaling = LevelScaling(gaps_unknown, np.full(width, middle))
    pilot = pilot_of(scaling)
    if fit_offsets := pilot.column_ratio > OWN_LEVEL_RATIO:
        scaling = replace(scaling, column_levels=_medians(cells.values, cells.columns, width, middle))
        pilot = pilot_of(scaling)
    if pilot.row_ratio > FAINT_RATIO:
        # Groups may differ in their level alone. Then nothing is left without it, and it must stay.
        centred = pilot_of(replace(scaling, centre_rows=True))
        needed = np.clip(KEPT_STRUCTURE * pilot.structure, FAINT_RATIO, OWN_LEVEL_RATIO)
        if centred.structure > needed and pilot.level_variance > LEVEL_SHARE * centred.pattern_variance:
            scaling, pilot = replace(scaling, centre_rows=True), centred
    removed = ["rows"] * scaling.centre_rows + ["columns"] * fit_offsets
    record_choice("ownLevels", removed, f"Own levels removed from: {' and '.join(removed) or 'neither side'}")

    scaling = replace(
        scaling, low=pilot.low, high=pilot.high, unit=max(-pilot.low, pilot.high) / LARGEST_CELL
    )
    problem = Problem(np.ones(width), np.zeros(width), False, fit_offsets, block_weights)
    return scaling, Search(scaling.scale(sample), problem, min(k, column_k), seed)


def _run_pilot(rows: Rows, width: int, k: int, column_k: int, seed: int) -> _Pilot:
    values, owners = rows.values, np.repeat(np.arange(len(rows.supports)), np.diff(rows.starts))
    middle = float(np.median(values))
    overall = _spread(values - middle) or 1.0

    def rough_fit(clip: float, starts: list[int]) -> tuple[Ints, Floats, Flags, Flags]:
        """Each cell's block, the blocks' medians, which blocks are solid, and which cells are calm."""
        clipped = rows._replace(values=np.clip((values - middle) / overall, -clip, clip))
        search = Search(clipped, Problem(np.ones(width), np.zeros(width), False), min(k, column_k), seed)
        solution = search.best(k, column_k, starts)
        fit, side = row_step(clipped, solution.side), solution.side
        blocks = fit.clusters[owners] * column_k + side.clusters[rows.columns]
        lines = np.maximum.outer(
            solution.statistics.row_sizes, np.bincount(side.clusters, minlength=column_k)
        )
        needed = np.minimum(SOLID_CELLS_PER_LINE * lines.clip(6).ravel(), max(SOLID_SHARE * len(values), 4))
        solid = np.bincount(blocks, minlength=k * column_k) >= needed
        of_rows, of_columns = fit.losses[owners, 0], column_losses(side, solution.statistics)[rows.columns, 0]
        calm = (of_rows <= np.median(of_rows)) & (of_columns <= np.median(of_columns))
        return blocks, _medians(values, blocks, k * column_k, middle), solid, calm

    blocks, levels, _, calm = rough_fit(CLIP, [DAMPED, BY_DIRECTION])
    residuals = values - levels[blocks]
    deviation = _spread(residuals[calm]) or _spread(residuals) or overall
    deviation = _spread(residuals[calm & (np.abs(residuals) < 3 * deviation)]) or deviation
    residuals = np.clip(residuals, -CLIP * deviation, CLIP * deviation)
    residuals -= (np.bincount(blocks, residuals) / np.bincount(blocks).clip(1))[blocks]
    chance = 2 * (len(rows.supports) * np.log(k) + width * np.log(column_k)) + k * column_k
    contrast = _row_contrast(levels.reshape(k, column_k), blocks)

    if max(levels.min() - values.min(), values.max() - levels.max()) > FENCE * deviation:
        _, strong, solid, _ = rough_fit(WIDE_CLIP, [UNDAMPED])  # the far cells may be small, strong blocks
        levels = np.r_[levels, strong[solid]]
    margin = max(FENCE * deviation, np.ptp(levels) / 2)
    by_row, by_column = (_own_level_ratio(residuals, lines) for lines in (owners, rows.columns))
    variances = (
        contrast / len(values),
        deviation**2 * (by_row - 1) / float(np.median(rows.supports[rows.supports > 0])),
    )
    fence = float(levels.min() - margin), float(levels.max() + margin)
    return _Pilot(*fence, by_row, by_column, contrast / deviation**2 / chance, *variances)


def _row_contrast(levels: Floats, blocks: Ints) -> float:
    """The sum of squares that the row clusters explain within the column clusters."""
    cells = np.bincount(blocks, minlength=levels.size).reshape(levels.shape)
    return float((cells * (levels - (cells * levels).sum(axis=0) / cells.sum(axis=0).clip(1)) ** 2).sum())


def _own_level_ratio(residuals: Floats, lines: Ints) -> float:
    sums, squares = np.bincount(lines, residuals), np.bincount(lines, residuals**2)
    return (
        float(np.median(sums[squares > 0] ** 2 / squares[squares > 0])) / MEDIAN_OF_CHI_SQUARE
        if squares.any()
        else 0.0
    )


def _spread(deviations: Floats) -> float:
    """A robust standard deviation that ties do not bring to zero."""
    sizes = np.abs(deviations[deviations != 0])
    return MAD_TO_DEVIATION * float(np.median(sizes)) if len(sizes) else 0.0


def _medians(values: Floats, groups: Ints, count: int, default: float) -> Floats:
    return _medians_of_runs(values, *group_by(groups, count), default)


@kernel
def _medians_of_runs(values: Floats, starts: Ints, members: Ints, default: float) -> Floats:
    medians = np.full(len(starts) - 1, default)
    for group in range(len(medians)):
        if starts[group + 1] > starts[group]:
            medians[group] = np.median(values[members[starts[group] : starts[group + 1]]])
    return medians
