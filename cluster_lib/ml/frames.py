"""Spark DataFrames as a source of Arrow blocks, and labels as new columns."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import (
    ArrayType,
    BooleanType,
    DataType,
    IntegralType,
    NumericType,
    StringType,
    StructField,
)

from cluster_lib.engine.spark import SparkBlocks
from cluster_lib.errors import InputError
from cluster_lib.features.categories import NUMERAL, NUMERAL_PATTERN
from cluster_lib.features.names import find_column, quoted
from cluster_lib.features.reader import Reader
from cluster_lib.features.source import Source
from cluster_lib.ml.feature_columns import Features, Kind, coded_columns
from cluster_lib.settings import Settings


def frame_source(frame: DataFrame, settings: Settings) -> Source:
    return columns_source(frame, frame_features(frame, settings), frame_ids(frame, settings))


def frame_ids(frame: DataFrame, settings: Settings) -> Column | None:
    return F.col(quoted(find_column(settings.id_col, frame.columns))) if settings.id_col else None


def columns_source(frame: DataFrame, given: Features, ids: Column | None) -> Source:
    features, names, coded = given
    batches: SparkBlocks[pa.RecordBatch] = SparkBlocks(frame.select(features.alias("features")))
    columns = batches.map(lambda batch: batch["features"])
    if ids is None:
        return Source(columns, None, None, names, coded)
    rows = frame.select(features.alias("features"), ids.alias("id"))

    def with_ids(wanted: list[str]) -> SparkBlocks[pa.RecordBatch]:
        # Filtering on the column itself lets Spark skip what holds none of the ids.
        if isinstance(rows.schema["id"].dataType, IntegralType):
            return SparkBlocks(
                rows.where(F.col("id").isin([int(one) for one in wanted if is_integer_text(one)]))
            )
        return SparkBlocks(rows.where(F.col("id").cast("string").isin(wanted)))

    return Source(columns, SparkBlocks(rows), with_ids, names, coded)


def is_integer_text(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,19}", text)) and abs(int(text)) < 2**63


def frame_features(frame: DataFrame, settings: Settings, fitted: Reader | None = None) -> Features:
    fitted_names = fitted.names if fitted and settings.features_col not in frame.columns else ()
    if separate := settings.features_cols or fitted_names:
        names = [find_column(name, frame.columns) for name in separate]
        coded = coded_columns(
            {name: _kind_of(frame.schema[name].dataType) for name in names}, settings, fitted
        )
        cells = [_code_of(F.col(quoted(name))) if name in coded else F.col(quoted(name)) for name in names]
        return Features(F.array(*(cell.cast("double") for cell in cells)), tuple(names), coded)

    field = frame.schema[find_column(settings.features_col, frame.columns)]
    column = F.col(quoted(field.name))
    if not is_vector(field.dataType):
        raise InputError(
            f"Column {field.name!r} must hold vectors or arrays of numbers, but holds "
            f"{field.dataType.simpleString()}. For separate columns, set featuresCols."
        )
    if isinstance(field.dataType, ArrayType):
        is_float = field.dataType.elementType.typeName() in ("float", "double")
        return Features(column if is_float else column.cast("array<double>"))
    return Features(F.unwrap_udt(column), _assembled_names(field))


def _kind_of(kind: DataType) -> Kind:
    if isinstance(kind, BooleanType):
        return Kind.BOOLEAN
    return Kind.NUMBER if is_number(kind) else Kind.TEXT if isinstance(kind, StringType) else Kind.OTHER


def category_text(cell: Column) -> Column:
    return F.lower(F.trim(F.coalesce(cell.cast("string"), F.lit(""))))


def _code_of(cell: Column) -> Column:
    """What `categories.codes_of` gives, worked out in the JVM so that no text crosses to Python."""
    text = category_text(cell)
    return F.crc32(text.cast("binary")) + F.when(text.rlike(NUMERAL_PATTERN), NUMERAL).otherwise(0)


def is_number(kind: DataType) -> bool:
    return isinstance(kind, NumericType | BooleanType)


def is_vector(kind: DataType) -> bool:
    return isinstance(kind, VectorUDT) or (isinstance(kind, ArrayType) and is_number(kind.elementType))


def _assembled_names(field: StructField) -> tuple[str, ...]:
    """The names that a VectorAssembler leaves in the column's metadata, if every feature has one."""
    described = (field.metadata or {}).get("ml_attr", {})
    attributes = [one for kind in described.get("attrs", {}).values() for one in kind if "name" in one]
    if len(attributes) != described.get("num_attrs"):
        return ()
    return tuple(one["name"] for one in sorted(attributes, key=lambda one: one["idx"]))


def check_outputs_are_new(frame: DataFrame, outputs: list[str]) -> None:
    if taken := [name for name in frame.columns if name.casefold() in map(str.casefold, outputs)]:
        raise InputError(
            f"The input already has a column {taken[0]!r}. Drop or rename it, or name the output otherwise."
        )


def with_outputs(
    frame: DataFrame,
    inputs: Sequence[Column],
    compute: Callable[..., Sequence[pa.Array]],
    outputs: dict[str, str],
) -> DataFrame:
    """Add columns (name to SQL type) that `compute` makes from Arrow arrays of the inputs.

    This is a scalar function of the inputs alone, so the other columns never leave the JVM.
    """
    check_outputs_are_new(frame, list(outputs))
    count, anchor = len(inputs), "__cluster_lib_anchor"
    if '"udt"' in frame.schema.json():
        # Straight after a columnar scan, Spark 4.3 fails to carry a Vector column past an Arrow function.
        # An input that it cannot fold away puts a row-wise step between the two.
        frame, inputs = frame.withColumn(anchor, F.spark_partition_id()), [*inputs, F.col(anchor)]
    fields = [f"_{index}" for index in range(len(outputs))]
    struct = ", ".join(f"{field} {kind}" for field, kind in zip(fields, outputs.values(), strict=True))

    def on_arrow(*columns: pa.Array) -> pa.Array:
        return pa.StructArray.from_arrays(compute(*columns[:count]), fields)

    def on_pandas(*columns: pd.Series) -> pd.DataFrame:
        arrays = [
            pa.RecordBatch.from_pandas(one).to_struct_array() if one.ndim == 2 else pa.array(one)
            for one in columns[:count]
        ]
        return pa.table(list(compute(*arrays)), fields).to_pandas()

    has_arrow_udf = hasattr(F, "arrow_udf") and not frame.sparkSession.version.startswith("4.0")
    make: Callable[..., Any] = F.arrow_udf if has_arrow_udf else F.pandas_udf
    # Marked as nondeterministic, or else a later filter on the result would run it twice.
    udf = make(on_arrow if has_arrow_udf else on_pandas, struct).asNondeterministic()
    packed = "__cluster_lib_outputs"
    unpacked = [F.col(packed)[field].alias(name) for field, name in zip(fields, outputs, strict=True)]
    return frame.withColumn(packed, udf(*inputs)).select("*", *unpacked).drop(packed, anchor)
