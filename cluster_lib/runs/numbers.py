"""Numbers written as text: telling them from other text, and reading them without a silent misread."""

import math
import re
from collections.abc import Iterable

from pyspark.sql import Column
from pyspark.sql import functions as F

from cluster_lib.errors import InputError

MISSING = ("", "na", "n/a", "nan", "null", "none", "-", "?", "#n/a")
_GROUPED = {
    "point": r"[+-]?[1-9]\d{0,2}([, \u00a0\u202f']\d{3})+(\.\d+)?",
    "comma": r"[+-]?[1-9]\d{0,2}([. \u00a0\u202f']\d{3})+(,\d+)?",
}
_PLAIN = {
    "point": r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?",
    "comma": r"[+-]?(\d+,?\d*|,\d+)([eE][+-]?\d+)?",
}
_READABLE = {mark: re.compile(f"{_PLAIN[mark]}|{_GROUPED[mark]}", re.ASCII) for mark in _PLAIN}
# Signs and units that people put around a number. They make a cell odd, not a column of text.
_TRIMMINGS = "()+-\u2212%$€£¥ \u00a0"


def is_missing(text: str | None) -> bool:
    return text is None or text.strip().lower() in MISSING


def is_readable(text: str, mark: str) -> bool:
    return bool(_READABLE[mark].fullmatch(text.strip()))


def looks_numeric(text: str) -> bool:
    return any(is_readable(text.strip(_TRIMMINGS), mark) for mark in _READABLE)


def decimal_mark(cells: Iterable[str], by_semicolons: bool) -> str:
    """The mark that reads more of the cells. '1,234' fits both, so other cells must settle it.

    So must they for '1.234' in a file with semicolons, which is usual where the point marks thousands.
    """
    lead, doubtful = 0, None
    for cell in cells:
        as_point, as_comma = is_readable(cell, "point"), is_readable(cell, "comma")
        lead += as_point - as_comma
        if as_point and as_comma and ("," in cell or (by_semicolons and "." in cell)):
            doubtful = cell
    if lead == 0 and doubtful:
        raise InputError(
            f"The mark in {doubtful!r} may be for decimals or thousands. "
            "Give --decimal comma or --decimal point."
        )
    return "point" if lead >= 0 else "comma"


def read_number(text: Column, mark: str) -> Column:
    """A double; null for a missing cell; infinity for an odd one, so that it cannot pass for missing."""
    text = F.trim(text)
    # Spark's own cast also takes Java's literals, such as 2D and 1f.
    plain = ~F.right(text, F.lit(1)).isin(*"dDfF")
    if mark == "comma":
        plain &= ~text.contains(".")
    pointed = (
        (lambda cell: F.replace(cell, F.lit(","), F.lit("."))) if mark == "comma" else (lambda cell: cell)
    )
    ungrouped = F.regexp_replace(text, r"[^\d,+-]" if mark == "comma" else r"[^\d.+-]", "")
    return F.coalesce(
        F.when(plain, pointed(text).try_cast("double")),
        F.when(text.rlike(f"^{_GROUPED[mark]}$"), pointed(ungrouped).try_cast("double")),
        F.when(~F.lower(text).isin(*MISSING), math.inf),
    )
