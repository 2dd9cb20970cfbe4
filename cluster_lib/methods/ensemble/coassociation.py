"""Stage 3: the co-association graph, weighted by pair probability and cluster stability.

Nodes are atoms. The weight between two is the sum, over the members' clusters and the pairs of rows that a
cluster draws from the two atoms, of the cluster's weight times the pair's probability.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

from cluster_lib.engine.sampling import Sample
from cluster_lib.engine.threads import in_threads
from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.methods.ensemble.members import Member, Pool
from cluster_lib.methods.ensemble.settings import Recipe

# The width of the Gaussian pair probability, in cluster radii. Narrower tears sparse clusters apart.
BANDWIDTH = 0.6
# Keeps a cluster that no other member supports from weighing nothing at all.
LEAST_STABILITY = 1e-3


@dataclass(frozen=True)
class Coassociation:
    pool: Pool
    cluster_weights: list[Floats]
    shares: list[csr_array]
    """Per member, clusters x atoms: the weight of the rows in both."""
    atoms: Sample
    """Their means and masses."""
    squared_distances: Floats
    copy_pairs: Floats
    """Per atom, the ordered pairs among copies of one row, as a share of its squared mass."""
    gaussian: bool

    @cached_property
    def whole_graph(self) -> Floats:
        return self.graph(range(len(self.pool.members)))

    def graph(self, members: Iterable[int], bandwidth: float = BANDWIDTH) -> Floats:
        """The graph of some members. It is a sum over them, so graphs add."""
        upper = np.zeros_like(self.squared_distances)
        for index in members:
            member, shares = self.pool.members[index], self.shares[index]
            widths = bandwidth**2 * member.errors / member.masses
            _add_pairs(
                upper,
                (shares.indptr, shares.indices, shares.data),
                self.cluster_weights[index],
                widths,
                self.squared_distances,
                self.gaussian,
            )
        graph = upper + upper.T
        np.fill_diagonal(graph, upper.diagonal() * self.copy_pairs)
        return graph


def weigh_clusters(pool: Pool, stability: list[Floats], recipe: Recipe) -> Coassociation:
    sample, atoms = pool.sample, pool.atoms

    def shares_of(member: Member) -> csr_array:
        return csr_array((sample.weights, (member.labels, atoms.labels)))

    means = group_means(sample.rows, sample.weights, atoms.labels, len(atoms.centres))[0]
    return Coassociation(
        pool,
        _cluster_weights(pool.members, stability, recipe),
        in_threads(shares_of, pool.members),
        Sample(means, atoms.masses),
        squareform(pdist(means, "sqeuclidean")),
        np.bincount(atoms.labels, sample.weights * (sample.weights - 1)) / atoms.masses**2,
        recipe.pair_probability == "gaussian",
    )


def _cluster_weights(members: list[Member], stability: list[Floats], recipe: Recipe) -> list[Floats]:
    if recipe.cluster_weight == "stability per row":
        return [
            (own + LEAST_STABILITY) / member.masses for member, own in zip(members, stability, strict=True)
        ]
    low, high = min(own.min() for own in stability), max(own.max() for own in stability)
    return [(own - low) / (high - low or 1) + LEAST_STABILITY for own in stability]


@kernel
def _add_pairs(
    upper: Floats,
    shares: tuple[Ints, Ints, Floats],
    weights: Floats,
    widths: Floats,
    squared_distances: Floats,
    gaussian: bool,
) -> None:
    starts, atoms, masses = shares
    for cluster in range(len(weights)):
        first, end = starts[cluster], starts[cluster + 1]
        width = widths[cluster]
        if not gaussian:  # the squared diameter
            width = 0.0
            for a in atoms[first:end]:
                for b in atoms[first:end]:
                    width = max(width, squared_distances[a, b])
        for i in range(first, end):
            for j in range(i, end):
                ratio = squared_distances[atoms[i], atoms[j]] / (width + 1e-300)
                probability = np.exp(-min(ratio, 50.0)) if gaussian else 1 - np.sqrt(ratio)
                upper[atoms[i], atoms[j]] += weights[cluster] * masses[i] * masses[j] * probability
