"""In-memory input (numpy, scipy sparse, pandas, Arrow) as a source of Arrow blocks."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.errors import InputError, listing
from cluster_lib.features.categories import codes_of
from cluster_lib.features.decoding import SPARSE_VECTOR
from cluster_lib.features.names import find_column
from cluster_lib.features.reader import Reader
from cluster_lib.features.source import Source
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.ml.feature_columns import Features, Kind, coded_columns
from cluster_lib.settings import Settings

# Cells per block: large enough to hide Python's overhead, small enough for the processor's cache.
BLOCK_CELLS, MOST_BLOCK_ROWS = 2**20, 2**16
VECTOR_FIELDS = ["type", "size", "indices", "values"]
TABLES = (pd.DataFrame, pa.Table, pa.RecordBatch)


def array_source(data: Any, settings: Settings) -> Source:
    features = array_features(data, settings)
    return source_of(features, array_ids(data, settings, len(features.column)))


def source_of(features: Features, ids: pa.Array) -> Source:
    blocks = in_blocks(features.column, ids)
    identified = blocks.map(lambda columns: pa.record_batch(columns, ["features", "id"]))

    def with_ids(wanted: list[str]) -> MemoryBlocks[pa.RecordBatch]:
        listed = pa.array(wanted, pa.string())
        return identified.map(lambda batch: batch.filter(pc.is_in(batch["id"].cast(pa.string()), listed)))

    return Source(
        blocks.map(lambda columns: columns[0]), identified, with_ids, features.names, features.coded
    )


def array_ids(data: Any, settings: Settings, count: int) -> pa.Array:
    if settings.id_col is None:
        return pa.array(np.arange(count))
    if not isinstance(data, TABLES):
        raise InputError("idCol needs a table. In an array, a row's id is its position.")
    return table_column(data, settings.id_col)


def in_blocks(features: pa.Array, *others: pa.Array) -> MemoryBlocks[list[pa.Array]]:
    return MemoryBlocks([[column[rows] for column in (features, *others)] for rows in _spans(features)])


def array_features(data: Any, settings: Settings, fitted: Reader | None = None) -> Features:
    if isinstance(data, TABLES):
        return _table_features(data, settings, fitted)
    if fitted and fitted.coded:
        raise InputError(f"The model needs a table, with the categories {listing(fitted.coded)}.")
    if fitted is None and (settings.features_cols or settings.features_col != Settings.features_col):
        raise InputError("featuresCol and featuresCols need a table, but this input has no column names.")
    if scipy.sparse.issparse(data):
        return Features(_sparse_vectors(scipy.sparse.csr_array(data)))
    if isinstance(data, pa.ChunkedArray):
        data = data.combine_chunks()
    if isinstance(data, pa.Array) and _is_list(data.type):
        return Features(data)
    try:
        matrix = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
        if matrix.dtype.kind not in "fiu":
            matrix = matrix.astype(float, casting="unsafe" if matrix.dtype.kind in "bO" else "safe")
    except (TypeError, ValueError) as error:
        raise InputError(f"The input must be a matrix of numbers, with one row per object: {error}") from None
    return Features(_lists(matrix))


def _table_features(table: Any, settings: Settings, fitted: Reader | None) -> Features:
    available = column_names(table)
    named = settings.features_col != Settings.features_col or settings.features_col in available
    if named and not settings.features_cols:
        name = find_column(settings.features_col, available)
        column = table_column(table, name)
        if not _is_list(column.type) and not _is_vector(column.type):
            raise InputError(f"Column {name!r} must hold lists. For separate columns, set featuresCols.")
        return Features(column)
    id_name = settings.id_col and fitted is None and find_column(settings.id_col, available)
    others = [name for name in available if name not in (id_name, settings.id_col)]
    names = [
        find_column(name, available) for name in settings.features_cols or (fitted and fitted.names) or others
    ]
    columns = {name: _with_text_levels(table_column(table, name)) for name in names}
    coded = coded_columns({name: _kind_of(column) for name, column in columns.items()}, settings, fitted)
    cells = [codes_of(columns[name]) if name in coded else numbers_in(columns[name]) for name in names]
    unnamed = isinstance(table, pd.DataFrame) and isinstance(table.columns, pd.RangeIndex) and not coded
    return Features(
        _lists(np.array(cells).reshape(len(names), len(table)).T), () if unnamed else tuple(names), coded
    )


def _with_text_levels(column: pa.Array) -> pa.Array:
    """A declared category may have numbers or intervals for levels."""
    if not pa.types.is_dictionary(column.type) or _kind_of(column.dictionary) not in (
        Kind.NUMBER,
        Kind.OTHER,
    ):
        return column
    return pa.array([f"level {level}" for level in column.dictionary.to_pylist()]).take(column.indices)


def numbers_in(column: pa.Array) -> Floats:
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _kind_of(column: pa.Array) -> Kind:
    kind = column.type
    if pa.types.is_boolean(kind):
        return Kind.BOOLEAN
    if column.null_count == len(column):
        return Kind.EMPTY
    if holds_numbers(kind):
        return Kind.NUMBER
    return (
        Kind.TEXT
        if pa.types.is_dictionary(kind) or str(kind).removeprefix("large_").startswith("string")
        else Kind.OTHER
    )


def column_names(table: Any) -> list[str]:
    return [str(name) for name in (table.columns if isinstance(table, pd.DataFrame) else table.column_names)]


def table_column(table: Any, name: str) -> pa.Array:
    position = column_names(table).index(find_column(name, column_names(table)))
    try:
        column = pa.array(table.iloc[:, position]) if isinstance(table, pd.DataFrame) else table[position]
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(f"Column {name!r} mixes values of different kinds: {error}") from None
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def holds_numbers(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests)


def _is_list(kind: pa.DataType) -> bool:
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    return is_list and holds_numbers(kind.value_type)


def _is_vector(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and [field.name for field in kind] == VECTOR_FIELDS


def _lists(matrix: np.ndarray) -> pa.Array:
    if matrix.size == 0:
        raise InputError("There are no rows to cluster." if not len(matrix) else "The rows have no features.")
    if matrix.ndim != 2:
        raise InputError(
            f"The input must be a matrix with one row per object, but its shape is {matrix.shape}. "
            "For a single feature, use reshape(-1, 1)."
        )
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def _sparse_vectors(matrix: scipy.sparse.csr_array) -> pa.Array:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return vectors_of(SPARSE_VECTOR, matrix.shape[1], matrix.indptr, matrix.indices, matrix.data)


def vectors_of(kind: int, width: int, starts: Ints, indices: Ints, values: np.ndarray) -> pa.Array:
    """The layout of Spark's sparse vectors."""
    rows, offsets = len(starts) - 1, pa.array(starts, pa.int64())
    lists = [pa.LargeListArray.from_arrays(offsets, cells) for cells in (indices, values)]
    fields = [np.full(rows, kind, np.int8), np.full(rows, width, np.int32), *lists]
    return pa.StructArray.from_arrays(fields, VECTOR_FIELDS)


def _spans(features: pa.Array) -> list[slice]:
    cells_per_row = features.nbytes / 8 / max(len(features), 1)
    step = int(np.clip(BLOCK_CELLS / max(cells_per_row, 1), 1, MOST_BLOCK_ROWS))
    if pa.types.is_struct(features.type):
        step = min(step, 10_000)
    return [slice(start, start + step) for start in range(0, len(features), step)]
