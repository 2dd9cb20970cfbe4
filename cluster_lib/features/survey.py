"""The first pass of a fit: find the rows' width, check every row, and draw a sample."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from cluster_lib.errors import InputError
from cluster_lib.features.decoding import Fault, count_sparse, row_lengths
from cluster_lib.features.reader import Reader
from cluster_lib.features.source import Source
from cluster_lib.features.unusable import count_faults, unusable_rows_error
from cluster_lib.kernels.compiled import Ints

AnyReader = TypeVar("AnyReader", bound=Reader)
AnyDraw = TypeVar("AnyDraw")


class Shape(NamedTuple):
    width: int
    sparse: bool
    """Whether the rows are wide, and most are stored as sparse vectors."""

    def check_width(self, limit: int) -> None:
        if self.width > limit:
            raise InputError(f"The limit is {limit:,} features, but these rows have {self.width:,}.")


@dataclass(frozen=True)
class _Findings:
    lengths: Counter[int]
    sparse_rows: int
    fault_counts: Ints
    shape: Shape
    draw: Any
    """None if blocks disagreed on the shape, or it is refused."""


@dataclass(frozen=True)
class Survey(Generic[AnyReader, AnyDraw]):
    reader_of: Callable[[Shape], AnyReader]
    draw_from: Callable[[Any], AnyDraw]
    """Draws must have a `merge`."""
    check: Callable[[Shape], None]
    """Raises InputError for a shape that cannot be read."""
    wide_beyond: float = np.inf

    def run(self, source: Source, handle_invalid: str) -> tuple[AnyReader, AnyDraw]:
        """Each block goes by its own commonest shape. Only if they differ is it done again."""
        width = len(source.names)
        named = Shape(width, False) if 0 < width <= self.wide_beyond else None
        found = self._in_shape(source, named)
        if found.draw is None:
            found = self._in_shape(source, self._shape_of(found.lengths, found.sparse_rows))
        if source.earlier and source.earlier.width != found.shape.width:
            raise InputError(
                f"The previous model was fitted on {source.earlier.width:,} features, "
                f"but these rows have {found.shape.width:,}."
            )
        reader, faulty = self.reader_of(found.shape), found.fault_counts[1:].any()
        if not found.fault_counts[Fault.NONE] or (faulty and handle_invalid == "error"):
            raise unusable_rows_error(found.fault_counts, reader, source)
        return reader, found.draw

    def _shape_of(self, lengths: Counter[int], sparse_rows: int) -> Shape:
        width = _commonest(lengths)
        return Shape(width, width > self.wide_beyond and 2 * sparse_rows > lengths.total() - lengths[-1])

    def _in_shape(self, source: Source, shape: Shape | None) -> _Findings:
        if shape:
            self.check(shape)
        found = source.columns.summarise(partial(self._of_block, shape), _merge)
        if found is None or not found.lengths:
            raise InputError("There are no rows to cluster.")
        return found

    def _of_block(self, shape: Shape | None, column: pa.Array) -> _Findings:
        found, counts = np.unique(row_lengths(column), return_counts=True)
        lengths, sparse_rows = (
            Counter(dict(zip(found.tolist(), counts.tolist(), strict=True))),
            count_sparse(column),
        )
        shape = shape or self._shape_of(lengths, sparse_rows)
        with suppress(InputError):  # it is for the driver to refuse, once it knows all blocks
            self.check(shape)
            rows, faults = self.reader_of(shape).decode(column)
            return _Findings(lengths, sparse_rows, count_faults(faults), shape, self.draw_from(rows))
        return _Findings(lengths, sparse_rows, np.zeros(len(Fault), np.int64), shape, None)


def _commonest(lengths: Counter[int]) -> int:
    """The commonest positive length, the longer on a tie; 1 if there is none."""
    return max(((count, length) for length, count in lengths.items() if length > 0), default=(0, 1))[1]


def _merge(parts: list[_Findings]) -> _Findings:
    first = parts[0]
    agree = all(part.draw is not None and part.shape == first.shape for part in parts)
    return _Findings(
        sum((part.lengths for part in parts), Counter[int]()),
        sum(part.sparse_rows for part in parts),
        np.sum([part.fault_counts for part in parts], axis=0),
        first.shape,
        first.draw.merge([part.draw for part in parts]) if agree else None,
    )
