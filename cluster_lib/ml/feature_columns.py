"""Which columns of a table are features, and how each is read. The same for Spark and for memory."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from cluster_lib.errors import InputError, listing
from cluster_lib.features.names import folded
from cluster_lib.features.reader import Reader
from cluster_lib.settings import PointSettings, Settings


class Kind(Enum):
    NUMBER = auto()
    BOOLEAN = auto()
    TEXT = auto()
    EMPTY = auto()
    """All null, so that its type says nothing."""
    OTHER = auto()


class Features(NamedTuple):
    column: Any
    """Of lists or vectors: a Spark column, or an Arrow array."""
    names: tuple[str, ...] = ()
    coded: tuple[str, ...] = ()


def coded_columns(kinds: Mapping[str, Kind], settings: Settings, fitted: Reader | None) -> tuple[str, ...]:
    """The columns to read as categories. A fitted model reads them as its fit did."""
    takes_categories = isinstance(settings, PointSettings)
    coded = [name for name, kind in kinds.items() if takes_categories and kind in (Kind.TEXT, Kind.BOOLEAN)]
    if fitted:
        expected = [name for name in kinds if folded(name) in map(folded, fitted.coded)]
        if changed := [repr(name) for name in expected if kinds[name] is Kind.NUMBER]:
            raise InputError(
                f"These columns were categories in the fit, but now hold numbers: {listing(changed)}."
            )
        coded = expected
    if odd := [repr(n) for n, kind in kinds.items() if n not in coded and kind in (Kind.TEXT, Kind.OTHER)]:
        wanted = "numbers or categories" if takes_categories and not fitted else "numbers only"
        raise InputError(
            f"These columns do not hold {wanted}: {listing(odd)}. "
            "Mend them, name one as idCol, or list the features in featuresCols."
        )
    return tuple(coded)
