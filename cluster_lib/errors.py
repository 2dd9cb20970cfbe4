"""The error for faults that the user can mend, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A fault in the user's data or settings. The message names the cause and the mend."""


class UnusableRowsError(InputError):
    """Some rows cannot be clustered, and `handleInvalid` says to stop."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a mistyped name to the known ones."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from {listing(map(repr, by_folded.values()))}."


def listing(items: Iterable[object], most: int = 12) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
