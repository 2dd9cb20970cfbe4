"""Guided clustering as a pyspark.ml estimator."""

import csv
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame

from cluster_lib.errors import InputError, listing
from cluster_lib.features.feature_map import FEATURE_TYPES
from cluster_lib.features.names import find_column, folded, quoted
from cluster_lib.features.source import Source
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.guided.fit import fit_guided
from cluster_lib.methods.guided.groupings import MOST_PLACEMENTS, Placement, placements_of
from cluster_lib.methods.guided.landmarks import Landmarks, View
from cluster_lib.methods.guided.model import ByBasis, ByLandmarks, GroupedRows, Guided
from cluster_lib.methods.guided.settings import GuidedSettings
from cluster_lib.methods.labels import Labels
from cluster_lib.ml.arrays import TABLES, array_ids, column_names, table_column
from cluster_lib.ml.base import Clustering, ClusteringModel
from cluster_lib.ml.frames import frame_ids


class GuidedClusteringModel(ClusteringModel, settings=GuidedSettings):
    """Fitted memberships. `transform` labels a Spark DataFrame, and `predict` in-memory data."""

    fitted: Guided
    _stored_types = (Guided, *FEATURE_TYPES, ByLandmarks, ByBasis, Landmarks, View, GroupedRows)

    @property
    def unknownIds(self) -> list[str]:
        """The grouped ids, as text, that matched no usable row."""
        return list(self.fitted.unknown_ids)

    @property
    def conflicts(self) -> pd.DataFrame:
        """The pairs of ids, as text, that were put both together and apart, and how often."""
        ids, (together, apart) = self.fitted.conflict_ids.to_pylist(), self.fitted.conflict_counts.T
        return pd.DataFrame({"id": ids[::2], "otherId": ids[1::2], "together": together, "apart": apart})

    def predictMembership(self, data: Any) -> Floats:
        """Rows x clusters, in the order of `clusterIds`, for in-memory data. Each row sums to 1."""
        return (
            self.copy().setParams(membershipCol="membership")._per_row(data, lambda labels: labels.extras[0])
        )

    def _labeller(self) -> Callable[..., Labels]:
        return partial(super()._labeller(), with_memberships=bool(self._settings().membership_col))

    def _array_inputs(self, data: Any) -> list[pa.Array]:
        (features,), settings = super()._array_inputs(data), self._settings()
        has_ids = settings.id_col is None or (isinstance(data, TABLES) and self._has_id(column_names(data)))
        return [features, array_ids(data, settings, len(features))] if has_ids else [features]

    def _frame_inputs(self, frame: DataFrame) -> list[Column]:
        ids = frame_ids(frame, self._settings()) if self._has_id(frame.columns) else None
        return super()._frame_inputs(frame) + ([] if ids is None else [ids])

    def _has_id(self, columns: list[str]) -> bool:
        """Rows without ids are all new."""
        return bool(id_col := self._settings().id_col) and folded(id_col) in map(folded, columns)


class GuidedClustering(Clustering[GuidedClusteringModel], settings=GuidedSettings):
    """The clustering that people's groupings of small subsets ask for.

    `groupings` are (subset, group, id) rows: a list, a table or a DataFrame. In an array, a row's id is its
    position. `explainParams()` lists the settings.
    """

    method = "guided"
    stages = 5
    _model_type = GuidedClusteringModel
    _data_arguments = ("groupings", "previous")

    def __init__(self, *, groupings: Any = None, **values: Any) -> None:
        super().__init__(**values)
        self.setGroupings(() if groupings is None else groupings)

    def setGroupings(self, groupings: Any) -> Self:
        parts = [part for placement in placements_in(groupings) for part in placement]
        self._given = replace(self._given, groupings=pa.array(parts, pa.string()))
        return self

    def getGroupings(self) -> list[Placement]:
        parts = self._given.groupings.to_pylist() if self._given.groupings else []
        return list(map(Placement, parts[::3], parts[1::3], parts[2::3]))

    def _fit_source(self, source: Source, settings: GuidedSettings) -> Guided:
        return fit_guided(source, self.getGroupings(), settings)


def placements_in(groupings: Any) -> list[Placement]:
    if isinstance(groupings, str | PathLike):
        groupings = _read_local_file(Path(groupings))
    if isinstance(groupings, DataFrame):
        names = [quoted(find_column(name, groupings.columns)) for name in Placement._fields]
        groupings = groupings.select(*names).limit(MOST_PLACEMENTS + 1).toArrow()
    if isinstance(groupings, TABLES):
        groupings = zip(
            *(table_column(groupings, name).to_pylist() for name in Placement._fields), strict=True
        )
    return placements_of(groupings)


def _read_local_file(path: Path) -> pd.DataFrame:
    readers: dict[str, Callable[[Path], pd.DataFrame]] = {
        ".jsonl": partial(pd.read_json, lines=True, dtype=False),
        ".csv": partial(pd.read_csv, sep=None, engine="python", dtype=str, encoding="utf-8-sig"),
        ".parquet": pd.read_parquet,
    }
    if (read := readers.get(path.suffix.lower())) is None:
        raise InputError(f"A groupings file must end in {listing(readers)}, unlike {path}.")
    try:
        return read(path).dropna(how="all")
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read the groupings in {path}: {error}") from error
