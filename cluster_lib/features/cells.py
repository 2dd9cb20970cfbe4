"""A features column as sparse rows, for co-clustering. Sparse input is never made dense."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from cluster_lib.features.decoding import (
    DENSE_VECTOR,
    LARGEST_VALUE,
    TRIPLES,
    Fault,
    filled,
    floats_of,
    length_faults,
    row_lengths,
)
from cluster_lib.features.reader import Reader
from cluster_lib.kernels.compiled import Floats, Ints, kernel

# What a triple has for a column, if its key is new to the model or if a key is null.
UNSEEN_COLUMN, NULL_KEY = -1, -2
_MISSING, _INFINITE, _NO_KEY = int(Fault.MISSING), int(Fault.INFINITE), int(Fault.NO_KEY)


@dataclass(frozen=True)
class CellReader(Reader):
    """Rows come out in one canonical form. If gaps are zeros, zeros are dropped, and NaN marks an unknown
    cell. If gaps are unknown, NaN is dropped. Repeated cells add up in the first case, and else average.
    """

    gaps_unknown: bool

    def decode(self, column: pa.Array) -> tuple[csr_array, Ints]:
        faults = length_faults(row_lengths(column), self.width)
        fits = faults == Fault.NONE
        column = column if fits.all() else column.filter(pa.array(fits))
        kinds, indices, values = np.full(len(column), DENSE_VECTOR, np.int8), np.empty(0, np.int32), column
        if pa.types.is_struct(column.type):
            kind, _, index_lists, values = column.flatten()
            kinds, indices = (
                filled(kind, -1).astype(np.int8),
                index_lists.flatten().cast(pa.int32()).to_numpy(),
            )
        lengths = row_lengths(values).astype(np.int64)
        *rows, faults[fits] = _canonical_rows(kinds, lengths, indices, floats_of(values), self.gaps_unknown)
        return csr_array(tuple(rows), (len(rows[2]) - 1, self.width)), faults


@kernel
def _canonical_rows(
    kinds: Ints, lengths: Ints, indices: Ints, values: Floats, gaps_unknown: bool
) -> tuple[Floats, Ints, Ints, Ints]:
    """The sound rows in CSR form, and every row's fault. A row's indices must be sorted."""
    cells, columns = np.empty(len(values)), np.empty(len(values), np.int32)
    starts, faults = np.zeros(len(kinds) + 1, np.int32), np.zeros(len(kinds), np.int8)
    rows = count = read = read_indices = 0
    for row, kind in enumerate(kinds):
        offset = 0
        while offset < lengths[row]:
            column = offset if kind == DENSE_VECTOR else indices[read_indices + offset]
            value, copies = values[read + offset], 1
            while kind == TRIPLES and offset + copies < lengths[row]:
                if indices[read_indices + offset + copies] != column:
                    break
                value += values[read + offset + copies]
                copies += 1
            offset += copies
            if column == NULL_KEY or abs(value) > LARGEST_VALUE:
                faults[row] = _NO_KEY if column == NULL_KEY else _INFINITE
            elif kind == TRIPLES and np.isnan(value):
                faults[row] = _MISSING
            if gaps_unknown and copies > 1:
                value /= copies
            cells[count], columns[count] = np.nan if np.isnan(value) else value + 0.0, column
            count += (column >= 0) & (not np.isnan(value) if gaps_unknown else value != 0)
        read += lengths[row]
        read_indices += 0 if kind == DENSE_VECTOR else lengths[row]
        if faults[row]:
            count = starts[rows]
        else:
            rows += 1
            starts[rows] = count
    return cells[:count], columns[:count], starts[: rows + 1], faults
