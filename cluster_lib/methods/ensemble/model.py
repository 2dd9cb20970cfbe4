"""The fitted ensemble."""

from dataclasses import dataclass

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.ensemble.mixture import Mixture
from cluster_lib.methods.ensemble.rare_groups import MAINLAND, Islands
from cluster_lib.methods.ensemble.voting import Vote
from cluster_lib.methods.points import fade_with_distance


@dataclass(frozen=True)
class Ensemble:
    sizes: Floats
    """Rows per cluster: the consensus groups, then the islands."""
    mainland: Vote | Mixture
    islands: Islands | None
    reach: float

    def assign(self, points: Floats) -> tuple[Ints, Floats]:
        clusters, confidence = self.mainland.assign(points)
        if self.islands is not None:
            islands, distances = self.islands.locate(points)
            ashore = islands != MAINLAND
            clusters[ashore] = len(self.sizes) - len(self.islands.sizes) + islands[ashore]
            confidence[ashore] = fade_with_distance(np.ones(ashore.sum()), distances[ashore] / self.reach)
        return clusters, confidence
