"""Long-tailed amounts, such as income, whose spread grows with their level. A logarithm evens it out."""

import numpy as np

from cluster_lib.kernels.compiled import Floats

# Three stretches of each tail are compared, so that one gap between clusters cannot decide.
TAIL_QUANTILES = np.array([0.01, 0.03, 0.07, 0.15])
# A long tail is this many times as stretched as the lower one, and ends at this many medians.
STRETCH, LENGTH_IN_MEDIANS = 4, 3
FEWEST_AMOUNTS, MOST_NEGATIVE_SHARE = 50, 0.01
# Below the knee the scale is linear. It is never so low that amounts near 0 would get a tail of their own.
KNEE_QUANTILE, LOWEST_KNEE_IN_MEDIANS = 0.02, 1 / 30


def is_long_tailed(cells: Floats) -> bool:
    amounts = cells[cells > 0]
    if len(amounts) < FEWEST_AMOUNTS or (cells < 0).mean() > MOST_NEGATIVE_SHARE:
        return False
    low, high = np.quantile(amounts, [TAIL_QUANTILES, 1 - TAIL_QUANTILES])
    if high[0] < LENGTH_IN_MEDIANS * np.median(amounts):
        return False
    resolution = np.diff(np.unique(amounts)).min()
    return bool(np.median(-np.diff(high) / np.maximum(np.diff(low), resolution)) > STRETCH)


def knee_of(cells: Floats) -> float:
    """The more zeros there are, the higher, lest they become an island."""
    amounts = cells[cells > 0] if (cells > 0).any() else np.ones(1)
    quantile = np.clip(2 * (cells == 0).mean(), KNEE_QUANTILE, 0.5)
    return float(max(np.quantile(amounts, quantile), LOWEST_KNEE_IN_MEDIANS * np.median(amounts)))


def tame(rows: Floats, knees: Floats) -> Floats:
    """A logarithm that also takes zeros and negative amounts, in the columns that have a knee."""
    tamed, chosen = rows.copy(), knees > 0
    tamed[:, chosen] = np.arcsinh(rows[:, chosen] / knees[chosen])
    return tamed
