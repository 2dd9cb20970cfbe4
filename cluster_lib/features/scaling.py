"""Whether to standardise the features, and by how much."""

import numpy as np

from cluster_lib.journal import record_choice
from cluster_lib.kernels.compiled import Floats

# Columns whose spreads differ by more than this are taken to be in different units.
UNIT_RATIO = 20
# The share of each tail that is pulled in before a spread is measured.
TAIL_SHARE = 0.01


def robust_spreads(rows: Floats) -> Floats:
    """Winsorised standard deviations: one wild cell does not move them."""
    ordered = np.sort(rows, axis=0)
    tail = max(1, int(TAIL_SHARE * len(rows))) if len(rows) > 4 else 0
    return (np.clip(ordered, ordered[tail], ordered[-1 - tail]) - ordered[tail]).std(axis=0)


def choose_divisors(rows: Floats, names: tuple[str, ...], scale: str) -> Floats | None:
    """What to divide each feature by, or None to leave them as given."""
    if scale == "none":
        return None
    if scale == "auto" and not names:
        record_choice("scale", "none", "Scale: none, as the features are not named columns")
        return None
    spreads = robust_spreads(rows)
    varying = np.flatnonzero(spreads > 0)
    if scale == "auto":
        if not len(varying) or spreads.max() <= UNIT_RATIO * spreads[varying].min():
            record_choice("scale", "none", "Scale: none, as the columns have similar spreads")
            return None
        wide, narrow = spreads.argmax(), varying[spreads[varying].argmin()]
        ratio = spreads[wide] / spreads[narrow]
        message = (
            f"Scale: standard, as {names[wide]!r} spreads {ratio:,.0f} times as widely as {names[narrow]!r}"
        )
        record_choice("scale", "standard", message)
    # A column that is constant but for a few cells has those brought within one unit.
    ranges = np.ptp(rows, axis=0)
    return np.where(spreads > 0, spreads, np.where(ranges > 0, ranges, 1.0))
