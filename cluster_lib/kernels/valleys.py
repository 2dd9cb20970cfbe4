"""Whether groups are parted by a dip in density, or are merely slices of one blob."""

import itertools

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import group_means

# A dip must be this many standard errors deep: many windows and directions get a try.
SIGNIFICANCE = 4.0
BIN_COUNTS = (6, 12, 24, 48)
MOST_DIRECTIONS = 100


def has_valley(rows: Floats, weights: Floats, groups: Ints) -> bool:
    """Every projection of a convex, single-peaked blob has one peak. Look for two, between group means."""
    # Half the rows choose the directions and the others are tested, lest a direction fit their noise.
    halves = np.arange(len(rows)) % 2 == 0
    for choosing in (halves, ~halves):
        means, masses = group_means(
            rows[choosing], weights[choosing], groups[choosing], int(groups.max()) + 1
        )
        pairs = itertools.combinations(means[masses > 0], 2)
        tested = (
            ~choosing
            if len(rows) < 20 * rows.shape[1] ** 2 and rows.shape[1] > 8
            else np.ones(len(rows), bool)
        )
        for a, b in itertools.islice(pairs, MOST_DIRECTIONS):
            if _dip_depth((rows[tested] - a) @ (b - a), weights[tested]) > SIGNIFICANCE:
                return True
    return False


def _dip_depth(positions: Floats, weights: Floats) -> float:
    low, high = np.quantile(positions, [0.005, 0.995])
    deepest = 0.0
    for bins in BIN_COUNTS if high > low else ():
        masses = np.histogram(positions, bins, (low, high), weights=weights)[0]
        variances = np.histogram(positions, bins, (low, high), weights=weights**2)[0]
        peaks = np.minimum(np.maximum.accumulate(masses), np.maximum.accumulate(masses[::-1])[::-1])
        per_mass = variances.sum() / masses.sum()
        deepest = max(deepest, ((peaks - masses) / np.sqrt(per_mass * (peaks + masses) + 1e-300)).max())
    return deepest
