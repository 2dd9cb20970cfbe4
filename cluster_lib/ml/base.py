"""What all estimators and models share: DataFrames go to Spark, and anything else to threads."""

from abc import abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.sql import DataFrame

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
        return self._label_in_memory(data).prediction

    def predictConfidence(self, data: Any) -> Floats:
        """The confidence, from 0 to 1, of each row's cluster; NaN for an unusable row."""
        return self._label_in_memory(data).confidence

    def _label_in_memory(self, data: Any) -> Labels:
        if isinstance(data, DataFrame):
            raise InputError("This takes in-memory data. For a Spark DataFrame, use transform.")
        settings, fitted = self._settings(), self.fitted
        features, names = array_features(data, settings, fitted.features.names)
        fitted.features.check_names(names)
        with serial_blas():
            parts = in_blocks(features).map(fitted.label).collect() or [fitted.label(features)]
        labels = Labels(*map(np.concatenate, zip(*parts, strict=True)))
        return labels.checked(fitted.features, settings.handle_invalid)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if not isinstance(dataset, DataFrame):
            raise InputError("transform takes a Spark DataFrame. For in-memory data, use predict.")
        settings, fitted = self._settings(), self.fitted
        features, names = frame_features(dataset, settings, fitted.features.names)
        fitted.features.check_names(names)
        handle_invalid, count = settings.handle_invalid, len(settings.output_cols)

        def label(column: pa.Array) -> list[pa.Array]:
            return fitted.label(column).checked(fitted.features, handle_invalid).to_arrow()[:count]

        outputs = dict(zip(settings.output_cols, ("int", "double", "string"), strict=False))
        return with_outputs(dataset, [features], label, outputs)


FittedModel = TypeVar("FittedModel", bound=ClusteringModel)


class Clustering(Estimator[FittedModel], SavedStage):
    method: ClassVar[str]
    stages: ClassVar[int]
    """How many stages a fit reports, for progress bars."""
    _model_type: type[FittedModel]

    @abstractmethod
    def _fit_source(self, source: Source, settings: Any) -> Any:
        """The method's frozen result."""

    def _fit(self, dataset: Any) -> FittedModel:
        settings = self._settings()
        source = (frame_source if isinstance(dataset, DataFrame) else array_source)(dataset, settings)
        model = self._model_type()
        with serial_blas():
            model.fitted = self._fit_source(source, settings)
        model._resetUid(self.uid)
        return self._copyValues(model)
