"""An Arrow column of arrays or Spark vectors, as a matrix and a verdict on each row."""

from enum import IntEnum

import numpy as np
import pyarrow as pa

from cluster_lib.kernels.compiled import Flags, Floats, Ints, kernel

# Squares of larger values could overflow when summed.
LARGEST_VALUE = 1e100
# Kinds of vector. The first two are Spark's; ours is sparse too, but its cells come from triples.
SPARSE_VECTOR, DENSE_VECTOR, TRIPLES = range(3)


class Fault(IntEnum):
    """Why a row is unusable."""

    NONE = 0
    NULL = 1
    LENGTH = 2
    MISSING = 3
    INFINITE = 4
    ZERO = 5
    NO_KEY = 6
    EMPTY = 7
    """Nothing to go by. That is normal in a sparse matrix, so it is never an error."""
    OFF_GLOBE = 8

    @property
    def reason(self) -> str | None:
        return (
            None,
            "null features",
            "wrong number of features",
            "missing or NaN value",
            "infinite or unreadable value",
            "all zeros, so no direction",
            "null row or column key",
            "no values",
            "latitude or longitude out of range",
        )[self]


def row_lengths(column: pa.Array) -> Ints:
    """The number of features in each row; -1 for a null row."""
    if pa.types.is_struct(column.type):
        kind, size, _, values = column.flatten()
        return np.where(filled(kind, -1) == DENSE_VECTOR, row_lengths(values), filled(size, -1))
    return filled(column.value_lengths(), -1)


def count_sparse(column: pa.Array) -> int:
    return (
        int((filled(column.flatten()[0], -1) == SPARSE_VECTOR).sum())
        if pa.types.is_struct(column.type)
        else 0
    )


def length_faults(lengths: Ints, width: int) -> Ints:
    return np.where(lengths == width, Fault.NONE, np.where(lengths < 0, Fault.NULL, Fault.LENGTH)).astype(
        np.int8
    )


def decode(column: pa.Array, width: int, keep_gaps: bool = False) -> tuple[Floats, Ints]:
    """A float64 matrix and each row's `Fault`. The contents of a faulty row mean nothing."""
    lengths = row_lengths(column)
    fits = lengths == width
    if fits.all():
        matrix = _dense(column, width)
    else:
        matrix = np.zeros((len(column), width))
        matrix[fits] = _dense(column.filter(pa.array(fits)), width)
    faults = length_faults(lengths, width)
    odd = np.flatnonzero(_has_odd_value(matrix))
    too_large = (np.abs(matrix[odd]) > LARGEST_VALUE).any(axis=1)
    faults[odd] = np.where(too_large, Fault.INFINITE, Fault.NONE if keep_gaps else Fault.MISSING)
    if keep_gaps and len(odd):  # NaNs differ in their bits, which the sample's hashes would see
        matrix = np.where(np.isnan(matrix), np.nan, matrix)
    return matrix, faults


def _dense(column: pa.Array, width: int) -> Floats:
    if not pa.types.is_struct(column.type):
        return floats_of(column).reshape(len(column), width)
    kind, _, indices, values = column.flatten()
    sparse = filled(kind, -1) == SPARSE_VECTOR
    if not sparse.any():
        return _dense(values, width)
    matrix = np.zeros((len(column), width))
    matrix[~sparse] = _dense(values.filter(pa.array(~sparse)), width)
    indices, values = indices.filter(pa.array(sparse)), values.filter(pa.array(sparse))
    owners = np.repeat(np.flatnonzero(sparse), row_lengths(indices))
    matrix[owners, indices.flatten().to_numpy()] = floats_of(values)
    return matrix


def floats_of(lists: pa.Array) -> Floats:
    """All elements, with NaN for a null one."""
    return lists.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def filled(integers: pa.Array, null: int) -> Ints:
    return (integers.fill_null(null) if integers.null_count else integers).to_numpy()


@kernel
def _has_odd_value(matrix: Floats) -> Flags:
    odd = np.empty(len(matrix), np.bool_)
    for row in range(len(matrix)):
        sound = 0
        for column in range(matrix.shape[1]):
            sound += abs(matrix[row, column]) <= LARGEST_VALUE
        odd[row] = sound < matrix.shape[1]
    return odd
