"""The fitted ensemble."""

from dataclasses import dataclass

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.ensemble.heat_map import HeatMap
from cluster_lib.methods.ensemble.mixture import Mixture
from cluster_lib.methods.ensemble.rare_groups import MAINLAND, Islands
from cluster_lib.methods.ensemble.voting import Vote


@dataclass(frozen=True)
class Ensemble:
    sizes: Floats
    """Rows per cluster: the consensus groups, then the islands."""
    mainland: Vote | Mixture
    islands: Islands | None
    reach: float
    heat_map: HeatMap | None = None

    def assign(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        clusters, certainty, remoteness = self.mainland.assign(points)
        if self.islands is not None:
            islands, distances = self.islands.locate(points)
            ashore = islands != MAINLAND
            clusters[ashore] = len(self.sizes) - len(self.islands.sizes) + islands[ashore]
            certainty[ashore], remoteness[ashore] = 1, distances[ashore] / self.reach
        return clusters, certainty, remoteness
