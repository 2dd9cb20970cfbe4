"""What every fitted method gives for a block of rows."""

import logging
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluster_lib.features.decoding import Fault
from cluster_lib.features.reader import Reader
from cluster_lib.features.unusable import count_faults, unusable_rows_error
from cluster_lib.journal import record_choice
from cluster_lib.kernels.compiled import Floats, Ints

NOISE = -1
UNUSABLE = -2
# More digits would mean nothing, and would defeat Parquet's dictionary encoding.
CONFIDENCE_DIGITS = 3


class Labels(NamedTuple):
    prediction: Ints
    confidence: Floats
    remoteness: Floats
    """Above 1, a row lies beyond the reach of the rows seen in the fit."""
    faults: Ints
    extras: tuple[np.ndarray, ...] = ()
    """A method's own outputs: a number or a vector for each row."""

    @classmethod
    def of_usable_rows(
        cls, faults: Ints, prediction: Ints, confidence: Floats, remoteness: Floats, *extras: np.ndarray
    ) -> "Labels":
        """Labels for all rows, from the results of those without a fault."""

        def for_all(values: np.ndarray, blank: float) -> np.ndarray:
            spread = np.full((len(faults), *values.shape[1:]), blank, values.dtype)
            spread[faults == Fault.NONE] = values
            return spread

        return cls(
            for_all(prediction.astype(np.int32), UNUSABLE),
            for_all(confidence.round(CONFIDENCE_DIGITS), np.nan),
            for_all(remoteness, np.nan),
            faults,
            tuple(for_all(extra, np.nan) for extra in extras),
        )

    @classmethod
    def joined(cls, parts: list["Labels"]) -> "Labels":
        *plain, extras = zip(*parts, strict=True)
        prediction, confidence, remoteness, faults = map(np.concatenate, plain)
        return cls(
            prediction, confidence, remoteness, faults, tuple(map(np.concatenate, zip(*extras, strict=True)))
        )

    def checked(self, features: Reader, handle_invalid: str) -> "Labels":
        if (
            handle_invalid == "error"
            and self.faults.any()
            and (counts := count_faults(self.faults))[1:].any()
        ):
            raise unusable_rows_error(counts, features)
        return self

    def to_arrow(self, with_remoteness: bool, with_reason: bool) -> list[pa.Array]:
        """Prediction, confidence, extras, remoteness and reason, with nulls where they do not apply."""
        unusable = self.faults != Fault.NONE

        def column(values: np.ndarray) -> pa.Array:
            if values.ndim == 1:
                return pa.array(values, mask=unusable)
            offsets = np.arange(len(values) + 1) * values.shape[1]
            return pa.ListArray.from_arrays(offsets, values.ravel(), mask=pa.array(unusable))

        columns = [column(values) for values in (self.prediction, self.confidence, *self.extras)]
        columns += [column(self.remoteness)] if with_remoteness else []
        return columns + (
            [pa.array([fault.reason for fault in Fault]).take(self.faults)] if with_reason else []
        )


def warn_of_empty_clusters(sizes: Floats, members: str = "rows") -> None:
    if empty := int((sizes == 0).sum()):
        message = f"{empty} of the {len(sizes)} clusters got no {members}: the data shows fewer groups"
        record_choice(f"clustersWithout{members.title()}", empty, message, logging.WARNING)


def ids_by_falling_size(sizes: Floats) -> Ints:
    """The public id of each of a method's clusters."""
    ids = np.empty(len(sizes), np.int32)
    ids[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes))
    return ids
