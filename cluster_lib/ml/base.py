"""What all estimators and models share: DataFrames go to Spark, and anything else to threads."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.sql import Column, DataFrame

from cluster_lib.engine.threads import serial_blas
from cluster_lib.errors import InputError
from cluster_lib.features.source import Source
from cluster_lib.journal import stage
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.labels import Labels
from cluster_lib.methods.lineage import carry_on_ids
from cluster_lib.ml.arrays import array_features, array_source, in_blocks
from cluster_lib.ml.examples import Cells, examples_of_arrays, examples_of_frame
from cluster_lib.ml.frames import columns_source, frame_features, frame_ids, frame_source, with_outputs
from cluster_lib.ml.profile import profile_of
from cluster_lib.ml.saving import SavedStage


class ClusteringModel(Model, SavedStage):
    _is_fitted = True

    @property
    def numClusters(self) -> int:
        return len(self.fitted.ids)

    @property
    def clusterIds(self) -> list[int]:
        """In rising order. They count up from 0, unless the fit had a previous model."""
        return sorted(self.fitted.ids.tolist())

    @property
    def changes(self) -> dict[str, list[Any]] | None:
        """The clusters that were born, retired, split and merged since the previous model, if any."""
        return self.fitted.lineage and self.fitted.lineage.changes()

    def profile(self, data: Any) -> pd.DataFrame:
        """What sets each cluster apart in the data's own columns, strongest first. It is from a sample."""
        examples = (examples_of_frame if isinstance(data, DataFrame) else examples_of_arrays)(self, data)
        return profile_of(examples)

    def predict(self, data: Any) -> Ints:
        """The cluster of each row of in-memory data: -1 is noise, and -2 an unusable row."""
        return self._per_row(data, lambda labels: labels.prediction)

    def predictConfidence(self, data: Any) -> Floats:
        """The confidence, from 0 to 1, of each row's cluster; NaN for an unusable row."""
        return self._per_row(data, lambda labels: labels.confidence)

    def _per_row(self, data: Any, pick: Callable[[Labels], np.ndarray]) -> Any:
        if isinstance(data, DataFrame):
            raise InputError("This takes in-memory data. For a Spark DataFrame, use transform.")
        return pick(self._label_arrays(self._array_inputs(data)))

    def _label_arrays(self, inputs: list[pa.Array]) -> Labels:
        label = self._labeller()
        with serial_blas():
            parts = in_blocks(*inputs).map(lambda columns: label(*columns)).collect() or [label(*inputs)]
        return Labels.joined(parts).checked(self.fitted.features, self._settings().handle_invalid)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if not isinstance(dataset, DataFrame):
            raise InputError("transform takes a Spark DataFrame. For in-memory data, use predict.")
        return self._with_labels(dataset, self._frame_inputs(dataset))

    def _with_labels(self, frame: DataFrame, inputs: list[Column]) -> DataFrame:
        settings, features, label = self._settings(), self.fitted.features, self._labeller()

        def outputs(*columns: pa.Array) -> list[pa.Array]:
            labels = label(*columns).checked(features, settings.handle_invalid)
            return labels.to_arrow(bool(settings.remoteness_col), settings.gives_reasons)

        return with_outputs(frame, inputs, outputs, dict(settings.outputs))

    def _side_tables(self) -> dict[str, pa.Table]:
        """Further results that a run writes, by folder name."""
        return {}

    def _labeller(self) -> Callable[..., Labels]:
        """A function of the inputs. It goes to executors, so it must not refer to this object."""
        return replace(self.fitted, features=self._reader()).label

    def _reader(self) -> Any:
        return self.fitted.features.handling(self._settings().handle_invalid)

    def _frame_source(self, frame: DataFrame) -> Source:
        settings = self._settings()
        features = frame_features(frame, settings, self.fitted.features)
        return columns_source(frame, features, frame_ids(frame, settings))

    def _key_col(self) -> str | None:
        """The column by which labels find their input rows."""
        return self._settings().id_col

    def _cells(self, rows: Any) -> Cells:
        """The features of in-memory rows, or of the triples that they are."""
        return Cells(self._array_inputs(rows)[0], None, self.fitted.features.names)

    def _array_inputs(self, data: Any) -> list[pa.Array]:
        features = array_features(data, self._settings(), self.fitted.features)
        self.fitted.features.check_names(features.names)
        return [features.column]

    def _frame_inputs(self, frame: DataFrame) -> list[Column]:
        features = frame_features(frame, self._settings(), self.fitted.features)
        self.fitted.features.check_names(features.names)
        return [features.column]


FittedModel = TypeVar("FittedModel", bound=ClusteringModel)


@dataclass(frozen=True)
class Given:
    """What an estimator holds beside its Params."""

    previous: Any = None
    groupings: pa.Array | None = None


class Clustering(Estimator[FittedModel], SavedStage):
    method: ClassVar[str]
    stages: ClassVar[int]
    """How many stages a fit reports, for progress bars."""
    _model_type: type[FittedModel]
    _data_arguments: ClassVar[tuple[str, ...]] = ("previous",)

    def __init__(self, *, previous: FittedModel | None = None, **values: Any) -> None:
        super().__init__(**values)
        self._given = Given()
        self.setPrevious(previous)

    def setPrevious(self, previous: FittedModel | None) -> Self:
        """The model whose cluster ids the fit carries on."""
        if not isinstance(previous, self._model_type | None):
            raise InputError(
                f"previous must be of type {self._model_type.__name__}, not {type(previous).__name__}."
            )
        self._given = replace(self._given, previous=previous and previous.fitted)
        return self

    @property
    def _stored(self) -> Given | None:
        return self._given if self._given.previous or self._given.groupings else None

    @_stored.setter
    def _stored(self, given: Given) -> None:
        self._given = given

    @classmethod
    def _types_to_load(cls) -> tuple[type, ...]:
        return (Given, *cls._model_type._types_to_load())

    @abstractmethod
    def _fit_source(self, source: Source, settings: Any) -> Any:
        """The method's frozen result."""

    def _fit_data(self, data: Any, settings: Any) -> Any:
        source = (frame_source if isinstance(data, DataFrame) else array_source)(data, settings)
        if previous := self._given.previous:
            previous.features.check_same_columns(source.names, source.coded)
            source = replace(source, earlier=previous.features)
        return self._after_previous(self._fit_source(source, settings), source)

    def _after_previous(self, fitted: Any, source: Source) -> Any:
        if not (previous := self._given.previous):
            return fitted
        with stage("match clusters"):
            return self._with_lasting_ids(fitted, previous, source)

    def _with_lasting_ids(self, fitted: Any, previous: Any, source: Source) -> Any:
        if previous.features.fillings:
            previous = replace(previous, features=replace(previous.features, imputes=fitted.features.imputes))
        ids, lineage = carry_on_ids(fitted, previous, source.columns)
        return replace(fitted, ids=ids, lineage=lineage)

    def _fit(self, dataset: Any) -> FittedModel:
        settings = self._settings()
        model = self._model_type()
        with serial_blas():
            model.fitted = self._fit_data(dataset, settings)
        model._resetUid(self.uid)
        return self._copyValues(model)
