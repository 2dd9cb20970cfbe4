"""The tree method as a pyspark.ml estimator."""

from dataclasses import replace

import pandas as pd

from cluster_lib.errors import InputError
from cluster_lib.features.feature_map import FEATURE_TYPES
from cluster_lib.features.source import Source
from cluster_lib.methods.labels import ids_by_falling_size
from cluster_lib.methods.lineage import Earlier, match
from cluster_lib.methods.points import PointModel, fit_points
from cluster_lib.methods.tree.fit import fit_tree
from cluster_lib.methods.tree.hierarchy import Hierarchy, clusters_of_pieces
from cluster_lib.methods.tree.model import Tree
from cluster_lib.methods.tree.settings import TreeSettings
from cluster_lib.methods.tree.stored_rows import StoredRows
from cluster_lib.ml.base import Clustering, ClusteringModel


class TreeClusteringModel(ClusteringModel, settings=TreeSettings):
    """A fitted hierarchy, cut at one level. `transform` labels a Spark DataFrame, and `predict` arrays."""

    fitted: PointModel[Tree]
    _stored_types = (PointModel, *FEATURE_TYPES, Tree, Hierarchy, StoredRows)

    @property
    def maxK(self) -> int:
        """The most clusters that `withK` can give."""
        return len(self.fitted.clusters.hierarchy.leaf_sizes)

    def withK(self, k: int) -> "TreeClusteringModel":
        """This hierarchy cut into k clusters, without touching the data. Levels nest."""
        model = self.copy({self.getParam("k"): k})
        if k is None or k > self.maxK:
            raise InputError(f"This hierarchy goes down to {self.maxK} clusters, not {k}. Fit with that k.")
        if k != self.numClusters:
            tree = replace(self.fitted.clusters, k=int(k))
            ids, lineage = ids_by_falling_size(tree.sizes), None
            if self.fitted.lineage:
                ids, lineage = match(
                    Earlier.of(self.fitted), self.fitted.clusters.overlap_with(tree), tree.sizes
                )
            model.fitted = PointModel(self.fitted.features, tree, ids, lineage=lineage)
        return model

    @property
    def hierarchy(self) -> pd.DataFrame:
        """The splits as a scipy linkage table, last split first: `dendrogram(model.hierarchy)` draws it."""
        return pd.DataFrame(
            self.fitted.clusters.hierarchy.linkage(), columns=["left", "right", "height", "leaves"]
        )

    @property
    def leaves(self) -> pd.DataFrame:
        """For each leaf of `hierarchy`, its rows in the fit and its cluster in this model."""
        tree = self.fitted.clusters
        clusters = self.fitted.ids[clusters_of_pieces(tree.hierarchy.parents, tree.k)]
        return pd.DataFrame({"rows": tree.hierarchy.leaf_sizes.astype(int), "cluster": clusters})


class TreeClustering(Clustering[TreeClusteringModel], settings=TreeSettings):
    """Clusters of any shape, and their hierarchy, from a minimum spanning tree.

    `fit` takes a Spark DataFrame, or numpy, scipy, pandas or Arrow data, for which no JVM starts.
    `explainParams()` lists the settings.
    """

    method = "tree"
    stages = 6
    _model_type = TreeClusteringModel

    def _fit_source(self, source: Source, settings: TreeSettings) -> PointModel[Tree]:
        return fit_points(fit_tree, source, settings)
