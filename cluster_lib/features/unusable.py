"""The error that reports unusable rows."""

import numpy as np
import pyarrow as pa

from cluster_lib.errors import UnusableRowsError, listing
from cluster_lib.features.decoding import LARGEST_VALUE, Fault, decode
from cluster_lib.features.reader import Reader
from cluster_lib.features.source import Source
from cluster_lib.kernels.compiled import Ints

EXAMPLES = 5


def count_faults(faults: Ints) -> Ints:
    """Rows by fault. Empty rows count as sound."""
    return np.bincount(np.where(faults == Fault.EMPTY, Fault.NONE, faults), minlength=len(Fault))


def unusable_rows_error(
    fault_counts: Ints, features: Reader, source: Source | None = None
) -> UnusableRowsError:
    """Counts by cause and, given the source, some ids and the columns at fault. Those take a pass."""
    causes = ", ".join(
        f"{fault_counts[fault]:,} with {fault.reason}"
        + (f" (not {features.width:,})" if fault == Fault.LENGTH else "")
        for fault in Fault
        if fault != Fault.NONE and fault_counts[fault]
    )
    sentences = [f"{fault_counts[1:].sum():,} of {fault_counts.sum():,} rows are unusable: {causes}."]
    if source is not None:
        sentences += _examples(source, features) + _columns_at_fault(source, features)
    if fault_counts[Fault.NONE] or source is None:
        sentences.append("Mend them, or set handleInvalid to 'keep' to get them back without a cluster.")
    if fault_counts[Fault.MISSING] and getattr(features, "metric", None) in ("euclidean", "cosine"):
        sentences.append("With 'impute', gaps take their column's median.")
    return UnusableRowsError(" ".join(sentences))


def _examples(source: Source, features: Reader) -> list[str]:
    def first_ids(batch: pa.RecordBatch) -> list[str]:
        faulty = batch["id"].filter(
            pa.array(~np.isin(features.decode(batch["features"])[1], (Fault.NONE, Fault.EMPTY)))
        )
        return first([[str(one) for one in faulty.to_pylist()]])

    def first(lists: list[list[str]]) -> list[str]:
        return sorted((one for ids in lists for one in ids), key=lambda one: (len(one), one))[:EXAMPLES]

    ids = source.identified and source.identified.summarise(first_ids, first)
    return [f"Some of their ids: {listing(ids)}."] if ids else []


def _columns_at_fault(source: Source, features: Reader) -> list[str]:
    def odd_cells(column: pa.Array) -> Ints:
        return (~(np.abs(decode(column, features.width)[0]) <= LARGEST_VALUE)).sum(axis=0)

    counts = (
        source.columns.summarise(odd_cells, lambda parts: np.sum(parts, axis=0)) if source.names else None
    )
    if counts is None or not counts.any():
        return []
    return [f"Columns at fault: {listing(repr(source.names[index]) for index in np.flatnonzero(counts))}."]
