"""The first pass of a fit: find the rows' width, check every row, and draw a sample."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pyarrow as pa

from cluster_lib.errors import InputError
from cluster_lib.features.decoding import Fault, row_lengths
from cluster_lib.features.reader import Reader
from cluster_lib.features.source import Source
from cluster_lib.features.unusable import count_faults, unusable_rows_error
from cluster_lib.kernels.compiled import Ints


class Mergeable(Protocol):
    @classmethod
    def merge(cls, parts: list[Self]) -> Self: ...


AnyReader = TypeVar("AnyReader", bound=Reader)
AnyDraw = TypeVar("AnyDraw", bound=Mergeable)


@dataclass(frozen=True)
class _Findings:
    lengths: Counter[int]
    fault_counts: Ints
    width: int
    draw: Any
    """None if blocks disagreed on the width, or it is past the limit."""


@dataclass(frozen=True)
class Survey(Generic[AnyReader, AnyDraw]):
    reader_of_width: Callable[[int], AnyReader]
    draw_from: Callable[[Any], AnyDraw]
    most_features: int

    def run(self, source: Source, handle_invalid: str) -> tuple[AnyReader, AnyDraw]:
        """Without names, each block goes by its own commonest width. Only if they differ is it done again."""
        found = self._at_width(source, len(source.names) or None)
        if found.draw is None:
            found = self._at_width(source, _commonest(found.lengths))
        reader, faulty = self.reader_of_width(found.width), found.fault_counts[1:].any()
        if not found.fault_counts[Fault.NONE] or (faulty and handle_invalid == "error"):
            raise unusable_rows_error(found.fault_counts, reader, source)
        return reader, found.draw

    def _at_width(self, source: Source, width: int | None) -> _Findings:
        if width and width > self.most_features:
            raise InputError(f"The limit is {self.most_features:,} features, but these rows have {width:,}.")
        found = source.columns.summarise(partial(self._of_block, width), _merge)
        if found is None or not found.lengths:
            raise InputError("There are no rows to cluster.")
        return found

    def _of_block(self, width: int | None, column: pa.Array) -> _Findings:
        found, counts = np.unique(row_lengths(column), return_counts=True)
        lengths = Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))
        width = width or _commonest(lengths)
        if width > self.most_features:
            return _Findings(lengths, np.zeros(len(Fault), np.int64), width, None)
        rows, faults = self.reader_of_width(width).decode(column)
        return _Findings(lengths, count_faults(faults), width, self.draw_from(rows))


def _commonest(lengths: Counter[int]) -> int:
    """The commonest positive length, the longer on a tie; 1 if there is none."""
    return max(((count, length) for length, count in lengths.items() if length > 0), default=(0, 1))[1]


def _merge(parts: list[_Findings]) -> _Findings:
    first = parts[0]
    agree = all(part.draw is not None and part.width == first.width for part in parts)
    return _Findings(
        sum((part.lengths for part in parts), Counter[int]()),
        np.sum([part.fault_counts for part in parts], axis=0),
        first.width,
        first.draw.merge([part.draw for part in parts]) if agree else None,
    )
