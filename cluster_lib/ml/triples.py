"""(row, column, value) triples as sparse rows. This stage owns the column vocabulary and the one shuffle."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, StringType

from cluster_lib.errors import InputError
from cluster_lib.features.cells import NULL_KEY, UNSEEN_COLUMN
from cluster_lib.features.decoding import TRIPLES
from cluster_lib.features.names import find_column, quoted
from cluster_lib.journal import log
from cluster_lib.methods.cocluster.settings import MOST_COLUMNS, CoclusterSettings
from cluster_lib.ml.arrays import TABLES, holds_numbers, numbers_in, table_column, vectors_of
from cluster_lib.ml.frames import is_number

UNSEEN_COL = "unseenColumns"


@dataclass(frozen=True)
class Triples:
    settings: CoclusterSettings

    def vocabulary(self, data: Any) -> pa.Array:
        """The distinct column keys, sorted: text, or 64-bit integers."""
        if isinstance(data, DataFrame):
            distinct = data.select(self._frame_parts(data)[1]).dropna().distinct()
            keys = distinct.limit(MOST_COLUMNS + 1).toArrow()[0].combine_chunks()
        else:
            keys = self._table_parts(data)[1].drop_null().unique()
        if not len(keys):
            raise InputError("There are no rows to cluster.")
        if len(keys) > MOST_COLUMNS:
            raise InputError(
                f"The limit is {MOST_COLUMNS:,} distinct columns. Drop the rarest, or swap the sides."
            )
        if pa.types.is_integer(keys.type):
            return keys.sort().cast(pa.int64())
        keys = keys.sort().cast(pa.string())
        # Whole numbers that a CSV file gives as text take the order of numbers, and so get the same labels.
        return (
            keys.take(pc.sort_indices(pc.utf8_length(keys)))
            if pc.all(pc.ascii_is_decimal(keys)).as_py()
            else keys
        )

    def frame_rows(self, frame: DataFrame, keys: pa.Array) -> DataFrame:
        """A row for each row key: `id`, `features`, and how many of its columns are not among the keys."""
        row, column, value = self._frame_parts(frame)
        known = frame.sparkSession.createDataFrame(
            pa.table({"key": keys, "index": np.arange(len(keys), dtype="i4")})
        )
        key_type = "long" if pa.types.is_integer(keys.type) else "string"
        triples = frame.select(row.alias("id"), column.alias("column"), value.alias("value"))
        triples = triples.join(
            F.broadcast(known), triples["column"].try_cast(key_type) == known["key"], "left"
        )
        no_key = F.col("id").isNull() | F.col("column").isNull()
        index = F.when(no_key, NULL_KEY).otherwise(F.coalesce("index", F.lit(UNSEEN_COLUMN))).alias("index")
        unseen = F.when(index == UNSEEN_COLUMN, F.col("column")).alias("unseen")
        # Shuffling first spares Spark a partial aggregation that could not shrink anything.
        rows = (
            triples.select("id", index, "value", unseen)
            .repartition("id")
            .groupBy("id")
            .agg(
                F.sort_array(F.collect_list(F.struct("index", "value"))).alias("cells"),
                F.size(F.collect_set("unseen")).alias(UNSEEN_COL),
            )
        )
        vector = F.struct(
            F.lit(TRIPLES).cast("byte").alias("type"),
            F.lit(len(keys)).alias("size"),
            F.col("cells.index").alias("indices"),
            F.col("cells.value").alias("values"),
        )
        return rows.select("id", vector.alias("features"), UNSEEN_COL)

    def table_rows(self, table: Any, keys: pa.Array, warn: bool = True) -> tuple[pa.Array, pa.Array]:
        """The row keys, sorted, and their features."""
        rows, columns, values = self._table_parts(table)
        alike = (
            keys
            if pa.types.is_integer(keys.type) == pa.types.is_integer(columns.type)
            else keys.cast(pa.string())
        )
        found = pc.index_in(columns.cast(alike.type), alike)
        if warn and (unseen := len(columns.filter(found.is_null()).drop_null().unique())):
            log.warning("Ignored %s columns that the model never saw", f"{unseen:,}")
        indices = pc.if_else(
            pc.or_(rows.is_null(), columns.is_null()), NULL_KEY, found.fill_null(UNSEEN_COLUMN)
        )
        row_keys = rows.unique().sort()
        owners, indices = pc.index_in(rows, row_keys).to_numpy(), indices.to_numpy().astype(np.int32)
        order = np.lexsort((values, owners.astype(np.int64) * (len(keys) + 2) + indices))
        starts = np.r_[0, np.cumsum(np.bincount(owners, minlength=len(row_keys)))]
        return row_keys, vectors_of(TRIPLES, len(keys), starts, indices[order], values[order])

    def _names(self) -> list[str]:
        return [
            name
            for name in (self.settings.row_col, self.settings.column_col, self.settings.value_col)
            if name
        ]

    def _frame_parts(self, frame: DataFrame) -> list[Column]:
        fields = [frame.schema[find_column(name, frame.columns)] for name in self._names()]
        for position, field in enumerate(fields):
            is_key = isinstance(field.dataType, IntegralType | StringType)
            _check_type(
                field.name, position, is_key, is_number(field.dataType), field.dataType.simpleString()
            )
        row, column, *value = (F.col(quoted(field.name)) for field in fields)
        return [row, column, value[0].cast("double") if value else F.lit(1.0)]

    def _table_parts(self, table: Any) -> list[Any]:
        if not isinstance(table, TABLES):
            raise InputError(
                "rowCol and columnCol need a table of triples, but this input has no column names."
            )
        parts = [table_column(table, name) for name in self._names()]
        parts = [part.dictionary_decode() if pa.types.is_dictionary(part.type) else part for part in parts]
        for position, part in enumerate(parts[:2]):
            if pa.types.is_floating(part.type) and pc.all(pc.equal(part, pc.floor(part))).as_py():
                parts[position] = part.cast(pa.int64())  # pandas turns integers with a null into floats
        for position, (name, part) in enumerate(zip(self._names(), parts, strict=True)):
            is_key = pa.types.is_integer(part.type) or "string" in str(part.type)
            _check_type(name, position, is_key, holds_numbers(part.type), str(part.type))
        values = numbers_in(parts[2]) if parts[2:] else None
        return [parts[0], parts[1], np.ones(len(parts[0])) if values is None else values]


def _check_type(name: str, position: int, is_key: bool, is_numeric: bool, kind: str) -> None:
    if not (is_key if position < 2 else is_numeric):
        wanted = "text or integers" if position < 2 else "numbers"
        raise InputError(f"Column {name!r} must hold {wanted}, but holds {kind}.")
