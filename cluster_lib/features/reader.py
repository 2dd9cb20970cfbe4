"""What all methods need of their fitted way to read a features column."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from cluster_lib.errors import InputError, listing
from cluster_lib.features.names import folded
from cluster_lib.kernels.compiled import Ints


@dataclass(frozen=True)
class Reader(ABC):
    width: int
    names: tuple[str, ...] = field(default=(), kw_only=True)
    coded: tuple[str, ...] = field(default=(), kw_only=True)
    """The named columns that hold text or booleans, and so arrive as codes."""

    @abstractmethod
    def decode(self, column: pa.Array) -> tuple[Any, Ints]:
        """The usable rows in the user's units, and the `Fault` of every row."""

    def has_names(self, names: tuple[str, ...]) -> bool:
        return list(map(folded, names)) == list(map(folded, self.names))

    def check_names(self, names: tuple[str, ...]) -> None:
        """Refuse features that are named otherwise than in the fit, as they would be misread."""
        if names and self.names and not self.has_names(names):
            raise InputError(
                f"The model was fitted on the features {listing(self.names)}, in that order, "
                f"but is given {listing(names)}."
            )

    def check_same_columns(self, names: tuple[str, ...], coded: tuple[str, ...]) -> None:
        """A later fit can carry on this one's ids only if this one can read its rows."""
        if (names and self.names and not self.has_names(names)) or len(coded) != len(self.coded):
            raise InputError(
                f"The previous model was fitted on the features {listing(self.names, 30)} "
                f"(categories: {listing(self.coded) or 'none'}), but this fit has {listing(names, 30)} "
                f"(categories: {listing(coded) or 'none'}). Use the same, or start anew without it."
            )
