"""The graph that is cut. Its nodes are rows at first, and super-nodes after shrinking."""

from typing import NamedTuple

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.spanning_tree import Edges


class Links(NamedTuple):
    """Ties between neighbours. A cut pays for those that it severs."""

    starts: Ints
    ends: Ints
    strengths: Floats
    sparsity_sums: Floats
    """Strength times the log sparsity at the link's sparser end."""

    def averaging_one(self, total: float, count: float) -> "Links":
        """Scaled, given that `count` links between rows have this total strength."""
        scale = count / total if total else 1.0
        return self._replace(strengths=self.strengths * scale, sparsity_sums=self.sparsity_sums * scale)


class Graph(NamedTuple):
    masses: Floats
    sparsity_sums: Floats
    """Mass times log sparsity: the log of the usual distance to the nearest rows."""
    links: Links
    """Scaled so that a link between two rows has strength 1 on average."""
    tree: Edges
    tree_sparsities: Floats
    """The log sparsity at the sparser end of each edge of the spanning tree."""
