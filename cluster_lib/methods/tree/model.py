"""The fitted tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.neighbours import Search, search_among
from cluster_lib.methods.labels import NOISE
from cluster_lib.methods.tree.hierarchy import Hierarchy, clusters_of_pieces
from cluster_lib.methods.tree.stored_rows import StoredRows


@dataclass(frozen=True)
class Tree:
    k: int
    noise: bool
    hierarchy: Hierarchy
    stored: StoredRows

    @property
    def sizes(self) -> Floats:
        return self.hierarchy.sizes(self.k)

    def overlap_with(self, other: "Tree") -> Floats:
        """The rows in each cluster of this cut and of another cut of the same hierarchy."""
        overlap, (parents, sizes) = (
            np.zeros((self.k, other.k)),
            (self.hierarchy.parents, self.hierarchy.leaf_sizes),
        )
        np.add.at(overlap, (clusters_of_pieces(parents, self.k), clusters_of_pieces(parents, other.k)), sizes)
        return overlap

    def assign(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        search, stored_clusters, stored_confidence = self._lookup
        places, squared_distances = search.nearest(points, 1)
        nearest = search.order[places[:, 0]]
        remoteness = np.sqrt(squared_distances[:, 0]) / self.stored.reaches[nearest]
        clusters, confidence = stored_clusters[nearest], stored_confidence[nearest]
        if self.noise:
            is_noise = self.stored.is_noise[nearest] | (remoteness > 1)
            clusters[is_noise], confidence[is_noise] = NOISE, 0.0
        return clusters, confidence, remoteness

    @cached_property
    def _lookup(self) -> tuple[Search, Ints, Floats]:
        """The search, and each stored row's cluster and the share of its links that stay within that."""
        stored, of_leaves = self.stored, clusters_of_pieces(self.hierarchy.parents, self.k)
        clusters = of_leaves[stored.leaves]
        leaving = stored.rival_shares * (of_leaves[stored.rival_leaves] != clusters[stored.rival_rows])
        confidence = 1.0 - np.bincount(stored.rival_rows, leaving, len(clusters))
        return search_among(stored.rows), clusters, confidence.clip(0)
