"""Filling gaps. A row is labelled with the medians in them.

In a fit those would make dense sheets and false clusters, so a row with a rare gap is left out of it.
Common gaps may mark a real group, so such rows stay, with their fillings scattered.
"""

from dataclasses import dataclass

import numpy as np

from cluster_lib.engine.sampling import Sample
from cluster_lib.errors import InputError, listing
from cluster_lib.kernels.compiled import Flags, Floats
from cluster_lib.kernels.hashing import uniform_by_content

# The share of each tail that a scattered filling stays out of.
TAIL_SHARE = 1 / 3
# Gaps are rare in a column that lacks under this share of its cells, if this share of the rows stays.
RARE_GAPS, LEAST_KEPT = 0.08, 0.5
QUANTILE_CELLS, FEWEST_QUANTILE_ROWS = 500_000, 500


@dataclass(frozen=True)
class Fillings:
    lows: Floats
    medians: Floats
    highs: Floats
    gaps_are_rare: Flags

    def fill(self, rows: Floats) -> Floats:
        return np.where(np.isnan(rows), self.medians, rows)

    def teaches(self, rows: Floats) -> Flags:
        """Which rows a fit learns from."""
        return np.isnan(rows[:, self.gaps_are_rare]).sum(axis=1) == 0

    def scatter(self, rows: Floats) -> Floats:
        gappy = np.flatnonzero(np.isnan(rows).any(axis=1))
        filled, some = rows.copy(), rows[gappy]
        draws = uniform_by_content(some, rows.shape[1])
        filled[gappy] = np.where(np.isnan(some), self.lows + draws * (self.highs - self.lows), some)
        return filled


def fit_fillings(sample: Sample, names: tuple[str, ...]) -> Fillings:
    """Each is a value that some row has."""
    rows = sample.typical_rows(max(QUANTILE_CELLS // sample.rows.shape[1], FEWEST_QUANTILE_ROWS))
    known = (~np.isnan(rows)).sum(axis=0)
    if not known.all():
        empty = [repr(names[i]) if names else f"number {i}" for i in np.flatnonzero(known == 0)]
        raise InputError(
            f"These features have too few values to impute from: {listing(empty)}. Leave them out."
        )
    ranks = np.outer([TAIL_SHARE, 0.5, 1 - TAIL_SHARE], known - 1).astype(int)
    lows, medians, highs = np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)
    is_flag = (highs - lows == 1) & (lows % 1 == 0)  # it has no in between
    rare = len(rows) - known < RARE_GAPS * len(rows)
    rare &= np.isnan(rows[:, rare]).any(axis=1).mean() <= 1 - LEAST_KEPT
    return Fillings(np.where(is_flag, medians, lows), medians, np.where(is_flag, medians, highs), rare)
