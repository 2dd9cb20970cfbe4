"""How far members agree: the stability of each cluster, and the similarity of each pair of members."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from cluster_lib.engine.threads import in_threads
from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.methods.ensemble.members import Member, Pool
from cluster_lib.methods.ensemble.settings import Recipe


@dataclass(frozen=True)
class Agreement:
    stability: list[Floats]
    """Per member and cluster: the share of its pairs of rows that the other members also keep together."""
    similarity: Floats
    """Members x members."""


def measure_agreement(pool: Pool, recipe: Recipe) -> Agreement:
    members, weights = pool.members, pool.sample.weights
    offsets = np.cumsum([0] + [len(member.centres) for member in members])
    clusters = (np.array([member.labels for member in members]).T + offsets[:-1]).astype(np.uint32, order="C")

    def shared_pairs(member: Member) -> Floats:
        order = np.argsort(member.labels.astype(np.uint16), kind="stable")
        return _shared_pairs(order, np.bincount(member.labels), clusters, weights, offsets[-1])

    pairs = in_threads(shared_pairs, members)
    stability = [
        (shared.sum(axis=1) - shared[:, own]) / ((len(members) - 1) * np.maximum(shared[:, own], 1))
        for own, shared in enumerate(pairs)
    ]
    if recipe.similarity == "nmi":
        return Agreement(stability, np.array([[_nmi(a, b, weights) for b in members] for a in members]))
    together = np.array([shared.sum(axis=0) for shared in pairs])
    own_pairs = np.maximum(together.diagonal(), 1)
    return Agreement(stability, together / np.sqrt(np.outer(own_pairs, own_pairs)))


@kernel
def _shared_pairs(order: Ints, lengths: Ints, clusters: Ints, weights: Floats, cluster_count: int) -> Floats:
    """Per cluster of one member (a run of `order`), the ordered pairs that each member keeps together."""
    pairs = np.zeros((len(lengths), clusters.shape[1]))
    seen = np.zeros(cluster_count)
    start = 0
    for cluster in range(len(lengths)):
        rows = order[start : start + lengths[cluster]]
        for row in rows:
            weight = weights[row]
            for other in range(clusters.shape[1]):
                before = seen[clusters[row, other]]
                pairs[cluster, other] += weight * (2 * before + weight - 1)
                seen[clusters[row, other]] = before + weight
        for row in rows:
            for other in range(clusters.shape[1]):
                seen[clusters[row, other]] = 0
        start += len(rows)
    return pairs


def _nmi(a: Member, b: Member, weights: Floats) -> float:
    joint = np.bincount(a.labels.astype(np.int64) * len(b.centres) + b.labels, weights)
    of_a, of_b, of_both = (entr(masses / masses.sum()).sum() for masses in (a.masses, b.masses, joint))
    return (of_a + of_b - of_both) / np.sqrt(of_a * of_b) if of_a * of_b > 0 else 1.0
