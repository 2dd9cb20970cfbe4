"""Whether to standardise the features, and by how much."""

from collections.abc import Sequence

import numpy as np

from cluster_lib.kernels.compiled import Floats

# Columns whose spreads differ by more than this are taken to be in different units.
UNIT_RATIO = 20
# The share of each tail that is pulled in before a spread is measured.
TAIL_SHARE = 0.01


def winsorised(rows: Floats) -> Floats:
    """The rows with each column's tails pulled in, and its low end at 0."""
    tail = max(1, int(TAIL_SHARE * len(rows))) if len(rows) > 4 else 0
    low, high = np.sort(rows, axis=0)[[tail, -1 - tail]]
    return np.clip(rows, low, high) - low


def robust_spreads(rows: Floats) -> Floats:
    """Standard deviations that one wild cell does not move."""
    return winsorised(rows).std(axis=0)


def difference_in_units(rows: Floats, names: Sequence[str]) -> str | None:
    """The evidence that the columns are in different units, if there is any."""
    spreads = robust_spreads(rows)
    varying = np.flatnonzero(spreads > 0)
    if not len(varying) or spreads.max() <= UNIT_RATIO * spreads[varying].min():
        return None
    wide, narrow = int(spreads.argmax()), int(varying[spreads[varying].argmin()])
    ratio = spreads[wide] / spreads[narrow]
    return f"{names[wide]!r} spreads {ratio:,.0f} times as widely as {names[narrow]!r}"


def standard_divisors(rows: Floats) -> Floats:
    """A column that is constant but for a few cells has those brought within one unit."""
    spreads, ranges = robust_spreads(rows), np.ptp(rows, axis=0)
    return np.where(spreads > 0, spreads, np.where(ranges > 0, ranges, 1.0))
