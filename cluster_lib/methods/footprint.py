"""Where a fit's clusters lay and how big they were, so that the next fit can tell them from newcomers."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from cluster_lib.kernels.compiled import Flags, Floats, Ints

# This many rows place a cluster's centre to within a sixth of its radius.
ROWS_PER_CLUSTER = 64
# A cluster may move halfway to its neighbour, but always this few radii and never this many.
LEAST_MOVE, MOST_MOVE = 1, 4


@dataclass(frozen=True)
class Footprint:
    shares: Floats
    centres: Floats | None = None
    radii: Floats | None = None
    """Medians, which wild rows do not move. A cluster that the sample missed has an infinite radius."""

    @classmethod
    def of(cls, sizes: Floats, points: Floats, clusters: Ints) -> "Footprint":
        centres, radii = np.zeros((len(sizes), points.shape[1])), np.full(len(sizes), np.inf)
        for cluster in np.unique(clusters[clusters >= 0]):
            own = points[np.flatnonzero(clusters == cluster)[:ROWS_PER_CLUSTER]]
            centres[cluster] = np.median(own, axis=0)
            if len(own) > 2:
                radii[cluster] = np.median(np.linalg.norm(own - centres[cluster], axis=1))
        return cls(sizes / sizes.sum(), centres, radii)

    def could_become(self, later: "Footprint") -> Flags:
        """These clusters x the later ones. In many dimensions, single rows cannot tell near from far."""
        if self.centres is None or self.radii is None or later.centres is None or later.radii is None:
            return np.ones((len(self.shares), len(later.shares)), bool)
        gaps = cdist(self.centres, self.centres) + np.diag(np.full(len(self.shares), np.inf))
        radii = np.maximum(self.radii[:, None], later.radii)
        moves = np.clip(gaps.min(axis=1, keepdims=True) / 2, LEAST_MOVE * radii, MOST_MOVE * radii)
        return (cdist(self.centres, later.centres) <= moves) | (radii == 0)
