"""What all estimators and models share: DataFrames go to Spark, and anything else to threads."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.sql import Column, DataFrame

from cluster_lib.engine.threads import serial_blas
from cluster_lib.errors import InputError
from cluster_lib.features.source import Source
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.labels import Labels
from cluster_lib.ml.arrays import array_features, array_source, in_blocks
from cluster_lib.ml.frames import frame_features, frame_source, with_outputs
from cluster_lib.ml.saving import SavedStage


class ClusteringModel(Model, SavedStage):
    _is_fitted = True

    @property
    def numClusters(self) -> int:
        return len(self.fitted.ids)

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
            return label(*columns).checked(features, settings.handle_invalid).to_arrow(settings.gives_reasons)

        return with_outputs(frame, inputs, outputs, dict(settings.outputs))

    def _side_tables(self) -> dict[str, pa.Table]:
        """Further results that a run writes, by folder name."""
        return {}

    def _labeller(self) -> Callable[..., Labels]:
        """A function of the inputs. It goes to executors, so it must not refer to this object."""
        features = self.fitted.features.handling(self._settings().handle_invalid)
        return replace(self.fitted, features=features).label

    def _array_inputs(self, data: Any) -> list[pa.Array]:
        features = array_features(data, self._settings(), self.fitted.features)
        self.fitted.features.check_names(features.names)
        return [features.column]

    def _frame_inputs(self, frame: DataFrame) -> list[Column]:
        features = frame_features(frame, self._settings(), self.fitted.features)
        self.fitted.features.check_names(features.names)
        return [features.column]


FittedModel = TypeVar("FittedModel", bound=ClusteringModel)


class Clustering(Estimator[FittedModel], SavedStage):
    method: ClassVar[str]
    stages: ClassVar[int]
    """How many stages a fit reports, for progress bars."""
    _model_type: type[FittedModel]

    @abstractmethod
    def _fit_source(self, source: Source, settings: Any) -> Any:
        """The method's frozen result."""

    def _fit_data(self, data: Any, settings: Any) -> Any:
        source = (frame_source if isinstance(data, DataFrame) else array_source)(data, settings)
        return self._fit_source(source, settings)

    def _fit(self, dataset: Any) -> FittedModel:
        settings = self._settings()
        model = self._model_type()
        with serial_blas():
            model.fitted = self._fit_data(dataset, settings)
        model._resetUid(self.uid)
        return self._copyValues(model)
