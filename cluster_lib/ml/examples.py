"""Some labelled rows of each cluster, on the driver: what profiles and reports are made from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, NumericType, StringType
from scipy.sparse import csr_array

from cluster_lib.features.cells import CellReader
from cluster_lib.features.names import find_column, folded, quoted
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.labels import UNUSABLE
from cluster_lib.ml.arrays import TABLES

if TYPE_CHECKING:
    from cluster_lib.ml.base import ClusteringModel

ROWS, CELLS = 6000, 2_000_000
FEWEST_PER_CLUSTER, MOST_PER_CLUSTER = 8, 1000
# Beside vectors, which say little to a reader, this many other columns are described.
MOST_OTHER_COLUMNS = 30
MOST_TRIPLES = 3_000_000


class Cells(NamedTuple):
    features: pa.Array
    row_keys: pa.Array | None
    """For triples, whose rows are not those of their table."""
    names: Sequence[str] | pa.Array


@dataclass(frozen=True)
class Examples:
    clusters: Ints
    weights: Floats
    """How many input rows each stands for."""
    outputs: pd.DataFrame
    """What `transform` added, and the id."""
    columns: pd.DataFrame
    """The input's plain columns, without the id."""
    cells: Cells
    reader: Any

    @cached_property
    def matrix(self) -> tuple[csr_array, Ints]:
        """The features as sparse rows, and which examples those are."""
        gaps_unknown = getattr(self.reader, "gaps_unknown", False)
        rows, faults = CellReader(self.reader.width, gaps_unknown).decode(self.cells.features)
        return rows, np.flatnonzero(faults == 0)


def examples_of_frame(model: ClusteringModel, frame: DataFrame) -> Examples:
    labelled = model.transform(described_columns(model, frame))
    sizes = {row[0]: row[1] for row in labelled.groupBy(cluster_of(model)).count().collect()}
    return draw_examples(
        model, labelled, sizes, frame if getattr(model._settings(), "row_col", None) else None
    )


def described_columns(model: ClusteringModel, frame: DataFrame) -> DataFrame:
    """The id and the features and, if those are vectors, some other columns."""
    settings = model._settings()
    if getattr(settings, "row_col", None):
        return frame
    wanted = {
        folded(name) for name in [*(settings.features_cols or [settings.features_col]), settings.id_col or ""]
    }
    if not settings.features_cols:
        plain = [
            f.name for f in frame.schema if isinstance(f.dataType, NumericType | StringType | BooleanType)
        ]
        wanted |= set(map(folded, [*plain[:MOST_OTHER_COLUMNS], *model.fitted.features.names]))
    return frame.select(*(quoted(name) for name in frame.columns if folded(name) in wanted))


def cluster_of(model: ClusteringModel) -> Column:
    return F.coalesce(F.col(quoted(model._settings().prediction_col)), F.lit(UNUSABLE))


def draw_examples(
    model: ClusteringModel, labels: DataFrame, sizes: Mapping[int, int], rows: DataFrame | None
) -> Examples:
    """If the labels hold only the key of each row, `rows` has the rest."""
    settings, key = model._settings(), model._key_col()
    each = _per_cluster(model, len(sizes))
    fractions = {cluster: min(each / size, 1.0) for cluster, size in sizes.items()}
    drawn = labels.sampleBy(cluster_of(model), fractions, settings.seed)
    outputs = [name for name in labels.columns if name in settings.output_cols]
    keys = [find_column(key, labels.columns)] if key and folded(key) in map(folded, labels.columns) else []
    if rows is None:
        inputs = described_columns(model, drawn.drop(*outputs)).columns
        table = _collected(drawn.select(*map(quoted, [*inputs, *outputs])))
        found, table = table.select([*keys, *outputs]), table.select(inputs)
    else:
        found = drawn.select(*map(quoted, [*keys, *outputs])).toArrow()
        wanted = F.broadcast(rows.sparkSession.createDataFrame(found.select(keys)))
        table = _collected(described_columns(model, rows).join(wanted, keys, "semi").limit(MOST_TRIPLES))
    return _examples(model, found.to_pandas(), table, sizes, keys[0] if keys and rows is not None else None)


def examples_of_arrays(model: ClusteringModel, data: Any) -> Examples:
    settings, cells = model._settings(), model._cells(data)
    labels = model._label_arrays([cells.features] if cells.row_keys else model._array_inputs(data))
    everyone = pd.Series(labels.prediction).sample(frac=1, random_state=settings.seed % 2**32)
    sizes = everyone.value_counts().to_dict()
    chosen = everyone.groupby(everyone).head(_per_cluster(model, len(sizes))).index.to_numpy()
    outputs = pd.DataFrame({settings.prediction_col: labels.prediction[chosen]})
    columns = pd.DataFrame(index=outputs.index)
    if isinstance(data, TABLES) and not cells.row_keys:
        taken = data.take(chosen)
        columns = (taken if isinstance(taken, pd.DataFrame) else taken.to_pandas()).reset_index(drop=True)
    return _assembled(model, outputs, columns, cells._replace(features=cells.features.take(chosen)), sizes)


def _per_cluster(model: ClusteringModel, clusters: int) -> int:
    features = model.fitted.features
    may_be_sparse = isinstance(features, CellReader) or features.reduction
    rows = min(ROWS, CELLS / (min(features.width, 1000) if may_be_sparse else features.width))
    return int(np.clip(rows / clusters, FEWEST_PER_CLUSTER, MOST_PER_CLUSTER))


def _collected(frame: DataFrame) -> pa.Table:
    def portable(field: Any) -> Column:
        column = F.col(quoted(field.name))
        if isinstance(field.dataType, VectorUDT):
            # Arrow refuses a null vector whose fields are declared not to be null.
            return F.unwrap_udt(column).cast(
                "struct<type:byte,size:int,indices:array<int>,values:array<double>>"
            )
        return (
            column.cast("double")
            if field.dataType.typeName() == "decimal" and field.dataType.scale
            else column
        )

    return frame.select(*(portable(field).alias(field.name) for field in frame.schema)).toArrow()


def _examples(
    model: ClusteringModel, outputs: pd.DataFrame, table: pa.Table, sizes: Mapping[int, int], key: str | None
) -> Examples:
    cells = model._cells(table)
    plain = (
        [] if cells.row_keys else [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    )
    columns = table.select(plain).to_pandas() if plain else pd.DataFrame(index=range(len(cells.features)))
    if key:
        keys = pd.DataFrame({key: (cells.row_keys or table[key]).to_pandas()})
        outputs = keys.merge(outputs, how="left", on=key)
    return _assembled(model, outputs, columns, cells, sizes)


def _assembled(
    model: ClusteringModel,
    outputs: pd.DataFrame,
    columns: pd.DataFrame,
    cells: Cells,
    sizes: Mapping[int, int],
) -> Examples:
    settings = model._settings()
    clusters = outputs[settings.prediction_col].fillna(UNUSABLE).astype(int)
    weights = clusters.map(sizes) / clusters.map(clusters.value_counts())
    columns = columns.rename(columns=str)
    columns = columns.drop(
        columns=[name for name in columns if folded(name) == folded(settings.id_col or "")]
    )
    return Examples(clusters.to_numpy(), weights.to_numpy(float), outputs, columns, cells, model._reader())
