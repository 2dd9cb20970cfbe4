"""Whether rows are one plain blob: convex, with a single peak. Any cut of such a blob is arbitrary."""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy.linalg import orth
from scipy.special import entr

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.kernels.nearest import nearest_rows

# A valley must be this many standard errors deep, since many windows and directions get a try.
VALLEY_DEPTH = 4.0
BIN_COUNTS, MOST_DIRECTIONS = (6, 12, 24, 48), 100
# Skewness counts from this many standard errors.
SKEW_ERRORS = 3.0
# A midpoint is in a void if its fifth neighbour is twice as far as either end's. In a blob, under 1% are.
VOID_NEIGHBOUR, VOID_RATIO, VOID_SHARE, VOID_ROWS = 5, 2.0, 0.025, 2000
FAINT_VOID_RATIO = 1.5


def is_one_blob(rows: Floats, weights: Floats, groups: Ints, clear_cut: bool) -> bool:
    """`groups` is a proposed clustering, which tells where to look.

    Few rows can hide a real valley, so after a `clear_cut` weaker signs count too. Not along a line,
    where chance gaps make clear cuts.
    """
    clear_cut &= rows.shape[1] > 1
    for positions, masses in _projections(rows, weights, groups):
        if _valley_depth(positions, masses) > VALLEY_DEPTH or (clear_cut and _is_lopsided(positions)):
            return False
    return not (clear_cut and _groups_beat_one_gaussian(rows, groups)) and not _has_voids(
        rows, FAINT_VOID_RATIO if clear_cut else VOID_RATIO
    )


def _projections(rows: Floats, weights: Floats, groups: Ints) -> Iterator[tuple[Floats, Floats]]:
    """The rows along the lines between the groups' means. Every projection of a blob has one peak."""
    # With few rows per dimension a direction could fit their noise, so other rows then choose it.
    even, every = np.arange(len(rows)) % 2 == 0, np.ones(len(rows), bool)
    rounds = [(every, every)] if len(rows) >= 20 * rows.shape[1] else [(even, ~even), (~even, even)]
    for choosing, tested in rounds:
        means, masses = group_means(
            rows[choosing], weights[choosing], groups[choosing], int(groups.max()) + 1
        )
        centred = rows[tested] - rows[0]
        for a, b in itertools.islice(itertools.combinations(means[masses > 0], 2), MOST_DIRECTIONS):
            yield centred @ (b - a), weights[tested]


def _is_lopsided(positions: Floats) -> bool:
    scores = (positions - positions.mean()) / (positions.std() or 1.0)
    return bool(abs((scores**3).mean()) > SKEW_ERRORS * np.sqrt(6 / len(scores)))


def _groups_beat_one_gaussian(rows: Floats, groups: Ints) -> bool:
    """Whether knowing a row's group saves more than naming it costs. Slices of a blob never do."""
    means, sizes = group_means(rows, np.ones(len(rows)), groups, int(groups.max()) + 1)
    span = orth((means[1:] - means[0]).T)
    total, within = (rows - rows.mean(axis=0)) @ span, (rows - means[groups]) @ span
    saved = (np.linalg.slogdet(total.T @ total)[1] - np.linalg.slogdet(within.T @ within)[1]) / 2
    return bool(saved > entr(sizes / len(rows)).sum() + means[1:].size * np.log(len(rows)) / (2 * len(rows)))


def _valley_depth(positions: Floats, weights: Floats) -> float:
    low, high = np.quantile(positions, [0.005, 0.995])
    # Whole-number features would leave bins empty between their values, so none is narrower than their step.
    steps = np.diff(np.unique(positions))
    deepest, variance_per_mass = 0.0, (weights @ weights) / weights.sum()
    for bins in BIN_COUNTS if high > low else ():
        if (high - low) / bins >= np.median(steps):
            masses = np.histogram(positions, bins, (low, high), weights=weights)[0]
            peaks = np.minimum(np.maximum.accumulate(masses), np.maximum.accumulate(masses[::-1])[::-1])
            errors = np.sqrt(variance_per_mass * (peaks + masses) + 1e-300)
            deepest = max(deepest, ((peaks - masses) / errors).max())
    return deepest


def _has_voids(rows: Floats, ratio: float) -> bool:
    """In a blob, the midpoint of two rows is no emptier than both. This finds rings, spirals and crosses."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)[:VOID_ROWS]
    whitened, spreads, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    whitened = whitened[:, spreads > 1e-9 * spreads[0]]
    if whitened.shape[1] < 2 or len(rows) <= VOID_NEIGHBOUR:  # along a line, chance gaps look like voids
        return False
    ends = rng.integers(len(rows), size=(2, VOID_ROWS))
    at_rows = nearest_rows(whitened, whitened, VOID_NEIGHBOUR + 1)[1][:, -1]
    at_midpoints = nearest_rows(whitened[ends].mean(axis=0), whitened, VOID_NEIGHBOUR)[1][:, -1]
    return bool((at_midpoints > ratio**2 * at_rows[ends].max(axis=0)).mean() > VOID_SHARE)
