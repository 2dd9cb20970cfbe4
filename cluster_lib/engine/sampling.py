"""Samples that do not depend on row order or partitioning.

Taking the rows with the smallest content hashes takes all copies of a row or none. So samples carry
multiplicities, and a *pile* (one row repeated very often) is looked for apart, lest it be missed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.kernels.compiled import Flags, Floats, Ints
from cluster_lib.kernels.hashing import Hashes, hash_rows

# A row that makes up this share of the input is a pile.
PILE_SHARE = 1 / 200
# With this many counters, a Misra-Gries summary undercounts by under half the pile share.
PILE_COUNTERS = 400
# A tempered row weighs at most this share of all the others, or this many copies if that is more.
HEAVIEST_SHARE, HEAVIEST_COPIES = 0.05, 50


@dataclass(frozen=True)
class Tally:
    """Distinct rows and their counts, in the order of their hashes."""

    hashes: Hashes
    rows: Floats
    counts: Ints

    @classmethod
    def of(cls, rows: Floats, seed: int) -> Self:
        hashes = hash_rows(rows, seed)
        order, starts = sorted_runs(hashes)
        return cls(hashes[order[starts]], rows[order[starts]], np.diff(starts, append=len(rows)))

    @classmethod
    def merge(cls, tallies: list[Self], most: int | None = None) -> Self:
        """The union, cut to the `most` smallest hashes."""
        hashes = np.sort(np.concatenate([tally.hashes for tally in tallies]))
        hashes = hashes[_run_starts(hashes)][:most]
        rows = np.empty((len(hashes), tallies[0].rows.shape[1]))
        counts = np.zeros(len(hashes), np.int64)
        for tally in tallies if len(hashes) else ():
            kept = slice(np.searchsorted(tally.hashes, hashes[-1], side="right"))
            places = np.searchsorted(hashes, tally.hashes[kept])
            rows[places] = tally.rows[kept]
            counts[places] += tally.counts[kept]
        return cls(hashes, rows, counts)

    def __getitem__(self, chosen: slice | Flags) -> "Tally":
        return Tally(self.hashes[chosen], self.rows[chosen], self.counts[chosen])

    def frequent(self) -> "Tally":
        """The Misra-Gries summary: lower bounds on the counts of the most frequent rows."""
        if len(self.counts) <= PILE_COUNTERS:
            return self
        discount = np.sort(self.counts)[-PILE_COUNTERS - 1]
        kept = self[self.counts > discount]
        return Tally(kept.hashes, kept.rows, kept.counts - discount)


def sorted_runs(hashes: Hashes) -> tuple[Ints, Ints]:
    """The order that sorts the hashes, and where in it each run of equal ones starts."""
    order = np.argsort(hashes)
    return order, _run_starts(hashes[order])


def _run_starts(ordered: Hashes) -> Ints:
    return np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(ordered)])


@dataclass(frozen=True)
class Sample:
    """Distinct rows in a canonical, random order, with how many input rows each stands for."""

    rows: Floats
    weights: Floats
    distinct_per_row: float = 1.0
    """How many distinct input rows there are for each one here."""

    @property
    def row_count(self) -> int:
        return round(self.weights.sum())

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | Flags) -> "Sample":
        return Sample(self.rows[chosen], self.weights[chosen], self.distinct_per_row)

    def tempered(self) -> "Sample":
        """Weights in units of the lightest row, and capped so that no pile drowns the rest."""
        copies = self.weights / self.weights.min()
        others = copies.sum() - copies.max()
        return Sample(self.rows, np.minimum(copies, max(HEAVIEST_SHARE * others, HEAVIEST_COPIES)))

    def thinned(self, count: int) -> "Sample":
        """At most this many rows: the piles, and the first of the others, which then stand for more."""
        if len(self) <= count:
            return self
        piles = self.weights >= PILE_SHARE * self.row_count
        kept = piles | (np.cumsum(~piles) <= max(count - piles.sum(), 1))
        gain = self.weights[~piles].sum() / self.weights[kept & ~piles].sum()
        weights = np.where(piles, self.weights, gain * self.weights)
        return Sample(self.rows[kept], weights[kept], gain * self.distinct_per_row)

    def typical_rows(self, most: int) -> Floats:
        """Rows repeated in proportion to their weights: all of the input's, if it is small enough."""
        count, totals = min(most, self.row_count), np.cumsum(self.weights)
        return self.rows[np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count))]

    def with_rows(self, rows: Floats, seed: int) -> "Sample":
        """The sample after a map of its rows, which may have made some of them equal."""
        _, first, merged = np.unique(hash_rows(rows, seed), return_index=True, return_inverse=True)
        return Sample(rows[first], np.bincount(merged, self.weights).astype(float), self.distinct_per_row)


@dataclass(frozen=True)
class Draw:
    """A sample in the making. Draws merge in any order."""

    size: int
    row_count: int
    smallest: Tally
    frequent: Tally

    @classmethod
    def of(cls, rows: Floats, size: int, seed: int) -> Self:
        tally = Tally.of(rows, seed)
        return cls(size, len(rows), tally[:size], tally.frequent())

    @classmethod
    def merge(cls, draws: list[Self]) -> Self:
        return cls(
            draws[0].size,
            sum(draw.row_count for draw in draws),
            Tally.merge([draw.smallest for draw in draws], draws[0].size),
            Tally.merge([draw.frequent for draw in draws]).frequent(),
        )

    def finish(self, points: Blocks[Floats], seed: int) -> Sample:
        """Weigh the rows drawn from `points`. This takes another pass only if there may be piles."""
        if self.smallest.counts.sum() == self.row_count:
            return Sample(self.smallest.rows, self.smallest.counts.astype(float))
        piles = self._piles(points, seed)
        rest = self.smallest[~np.isin(self.smallest.hashes, piles.hashes)]
        # A much-repeated row that was drawn by luck must not stand for more than a pile would.
        counts = np.minimum(rest.counts, max(1.0, PILE_SHARE * rest.counts.sum()))
        others = max(self.row_count - piles.counts.sum(), rest.counts.sum())
        weights = np.r_[counts * (others / counts.sum()), piles.counts]
        return Sample(np.vstack([rest.rows, piles.rows]), weights, float(others / rest.counts.sum()))

    def _piles(self, points: Blocks[Floats], seed: int) -> Tally:
        least = PILE_SHARE * self.row_count
        suspects = self.frequent.hashes[self.frequent.counts >= least / 2]
        if len(suspects):
            recount = points.summarise(
                lambda rows: Tally.of(rows[np.isin(hash_rows(rows, seed), suspects)], seed), Tally.merge
            )
            if recount is not None:
                return recount[recount.counts >= least]
        return self.frequent[:0]
