"""The ensemble method as a pyspark.ml estimator."""

from cluster_lib.features.feature_map import FEATURE_TYPES
from cluster_lib.features.source import Source
from cluster_lib.methods.ensemble.fit import fit_ensemble
from cluster_lib.methods.ensemble.heat_map import HeatMap
from cluster_lib.methods.ensemble.mixture import Mixture
from cluster_lib.methods.ensemble.model import Ensemble
from cluster_lib.methods.ensemble.rare_groups import Islands
from cluster_lib.methods.ensemble.settings import EnsembleSettings
from cluster_lib.methods.ensemble.voting import Vote
from cluster_lib.methods.points import PointModel, fit_points
from cluster_lib.ml.base import Clustering, ClusteringModel


class EnsembleClusteringModel(ClusteringModel, settings=EnsembleSettings):
    """A fitted ensemble. `transform` labels a Spark DataFrame, and `predict` in-memory data."""

    fitted: PointModel[Ensemble]
    _stored_types = (PointModel, *FEATURE_TYPES, Ensemble, Vote, Mixture, Islands, HeatMap)


class EnsembleClustering(Clustering[EnsembleClusteringModel], settings=EnsembleSettings):
    """Clusters of any shape, from the consensus of many k-means members.

    `fit` takes a Spark DataFrame, or numpy, scipy, pandas or Arrow data, for which no JVM starts.
    `explainParams()` lists the settings.
    """

    method = "ensemble"
    stages = 6
    _model_type = EnsembleClusteringModel

    def _fit_source(self, source: Source, settings: EnsembleSettings) -> PointModel[Ensemble]:
        return fit_points(fit_ensemble, source, settings)
