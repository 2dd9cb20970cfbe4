"""Co-clustering as a pyspark.ml estimator."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cluster_lib.errors import InputError
from cluster_lib.features.cells import CellReader
from cluster_lib.features.decoding import Fault
from cluster_lib.features.names import find_column
from cluster_lib.features.source import Source
from cluster_lib.journal import stage
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.cocluster.counts import CountScaling
from cluster_lib.methods.cocluster.fit import fit_cocluster
from cluster_lib.methods.cocluster.lasting_ids import with_lasting_ids
from cluster_lib.methods.cocluster.levels import LevelScaling
from cluster_lib.methods.cocluster.model import Coclustering, RowLabeller
from cluster_lib.methods.cocluster.settings import CoclusterSettings
from cluster_lib.methods.cocluster.state import ColumnSide, Problem
from cluster_lib.methods.labels import UNUSABLE, Labels
from cluster_lib.ml.arrays import source_of
from cluster_lib.ml.base import Clustering, ClusteringModel
from cluster_lib.ml.examples import Cells
from cluster_lib.ml.feature_columns import Features
from cluster_lib.ml.frames import columns_source
from cluster_lib.ml.triples import UNSEEN_COL, Triples


class CoClusteringModel(ClusteringModel, settings=CoclusterSettings):
    """Fitted row and column clusters. Given triples, it answers once for each row key."""

    fitted: Coclustering
    _stored_types = (Coclustering, RowLabeller, CellReader, CountScaling, LevelScaling, ColumnSide, Problem)

    @property
    def numColumnClusters(self) -> int:
        return self.fitted.block_centres.shape[1]

    @property
    def columnClusterIds(self) -> list[int]:
        return self.fitted.column_ids.tolist()

    @property
    def columnChanges(self) -> dict[str, list[Any]] | None:
        """As `changes`, for the column clusters."""
        lineage = self.fitted.column_lineage
        return lineage.changes() if lineage else None

    @property
    def blockCentres(self) -> Floats:
        """The typical cell of each row cluster and column cluster, in the order of their ids."""
        return self.fitted.block_centres

    @property
    def columnLabels(self) -> Any:
        """Each column's cluster, or -2 if it has no values: an array, or a Series if columns have keys."""
        return self._by_column(self.fitted.column_labels)

    @property
    def columnNoise(self) -> Any:
        """Each column's noise score. Above 1, it was weighted down."""
        return self._by_column(self.fitted.column_noise)

    def columnTable(self) -> pa.Table:
        """The column side as a table, with nulls and a reason for columns that have no values."""
        settings, labels = self._settings(), self.fitted.column_labels
        keys, empty = self._keys(), labels == UNUSABLE
        return pa.table(
            {
                settings.column_col or "column": np.arange(len(labels)) if keys is None else keys,
                settings.prediction_col: pa.array(labels, pa.int32(), mask=empty),
                settings.noise_col: pa.array(self.fitted.column_noise, mask=empty),
                "reason": pa.array([Fault.EMPTY.reason] * len(labels), mask=~empty),
            }
        )

    def predictNoise(self, data: Any) -> Any:
        """The noise score of each row of in-memory data. Above 1, a row fits no cluster well."""
        return self._per_row(data, lambda labels: labels.extras[0])

    def _side_tables(self) -> dict[str, pa.Table]:
        return {"columns": self.columnTable()}

    def _keys(self) -> pa.Array | None:
        keys = self.fitted.column_keys
        if keys is None:
            return pa.array(self.fitted.features.names) if self.fitted.features.names else None
        return keys if isinstance(keys, pa.Array) else pa.array(keys)

    def _by_column(self, values: np.ndarray) -> Any:
        keys = self._keys()
        return values if keys is None else pd.Series(values, keys.to_pandas())

    def _triples(self) -> Triples | None:
        settings = self._settings()
        if bool(settings.row_col) != (self.fitted.column_keys is not None):
            raise InputError("A model takes triples if, and only if, it was fitted on triples.")
        return Triples(settings) if settings.row_col else None

    def _labeller(self) -> Callable[..., Labels]:
        return self.fitted.rows.label

    def _reader(self) -> CellReader:
        return self.fitted.features

    def _frame_source(self, frame: DataFrame) -> Source:
        triples = self._triples()
        return (
            _rows_source(triples.frame_rows(frame, self._keys())) if triples else super()._frame_source(frame)
        )

    def _key_col(self) -> str | None:
        return self._settings().row_col or super()._key_col()

    def _cells(self, rows: Any) -> Cells:
        if not (triples := self._triples()):
            return super()._cells(rows)
        row_keys, features = triples.table_rows(rows, self._keys(), warn=False)
        return Cells(features, row_keys, self._keys())

    def _per_row(self, data: Any, pick: Callable[[Labels], np.ndarray]) -> Any:
        if not (triples := self._triples()) or isinstance(data, DataFrame):
            return super()._per_row(data, pick)
        row_keys, features = triples.table_rows(data, self._keys())
        return pd.Series(pick(self._label_arrays([features])), row_keys.to_pandas())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if not (triples := self._triples()) or not isinstance(dataset, DataFrame):
            return super()._transform(dataset)
        settings, rows = self._settings(), triples.frame_rows(dataset, self._keys())
        labelled = self._with_labels(rows, [F.col("features")]).drop("features")
        key = find_column(settings.row_col, dataset.columns)
        return labelled.toDF(key, *labelled.columns[1:])


class CoClustering(Clustering[CoClusteringModel], settings=CoclusterSettings):
    """Clusters of the rows and of the columns of a matrix, with noisy ones weighted down.

    `fit` takes triples, vectors or a wide table: as a Spark DataFrame, or as scipy, numpy, pandas or Arrow
    data, for which no JVM starts. `explainParams()` lists the settings.
    """

    method = "cocluster"
    stages = 6
    _model_type = CoClusteringModel

    def _fit_source(self, source: Source, settings: CoclusterSettings) -> Coclustering:
        return fit_cocluster(source, settings)

    def _fit_data(self, data: Any, settings: CoclusterSettings) -> Coclustering:
        previous = self._given.previous
        if previous and bool(settings.row_col) != (previous.column_keys is not None):
            raise InputError("Either both this fit and the previous model take triples, or neither.")
        if not settings.row_col:
            return super()._fit_data(data, settings)
        with ExitStack() as cleanup:
            with stage("list columns"):
                triples = Triples(settings)
                keys = triples.vocabulary(data)
            if isinstance(data, DataFrame):
                rows = triples.frame_rows(data, keys).drop(UNSEEN_COL).persist()
                cleanup.callback(rows.unpersist)
                source = _rows_source(rows)
            else:
                row_keys, features = triples.table_rows(data, keys)
                source = source_of(Features(features), row_keys)
            stored_keys = keys.to_numpy() if pa.types.is_integer(keys.type) else keys
            return self._after_previous(
                replace(fit_cocluster(source, settings), column_keys=stored_keys), source
            )

    def _with_lasting_ids(self, fitted: Coclustering, previous: Coclustering, source: Source) -> Coclustering:
        return with_lasting_ids(fitted, previous, source.columns)


def _rows_source(rows: DataFrame) -> Source:
    return columns_source(rows, Features(F.col("features")), F.col("id"))
