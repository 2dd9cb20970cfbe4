"""Smoothing the borders: a tree edge is a rough place to cut, so each node goes with most of its links."""

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.methods.tree.graph import Graph

# More rounds would let labels seep along thin shapes.
ROUNDS = 10


def adjacency(graph: Graph) -> csr_array:
    starts, ends, strengths, _ = graph.links
    shape = (len(graph.masses),) * 2
    return csr_array((np.r_[strengths, strengths], (np.r_[starts, ends], np.r_[ends, starts])), shape)


def vote(links: csr_array, pieces: Ints, clusters: Ints) -> Ints:
    """Each node's piece afterwards, given each piece's cluster. No cluster is emptied."""
    k = int(clusters.max()) + 1
    for _ in range(ROUNDS):
        voted = _one_round(links.indptr, links.indices, links.data, pieces, clusters, k)
        if np.array_equal(voted, pieces) or not np.bincount(clusters[voted], minlength=k).all():
            break
        pieces = voted
    return pieces


@kernel
def _one_round(starts: Ints, others: Ints, strengths: Floats, pieces: Ints, clusters: Ints, k: int) -> Ints:
    """A node that changes cluster joins the piece of its strongest link there. A tie changes nothing."""
    voted, totals, labels = pieces.copy(), np.zeros(k), clusters[pieces]
    for node in range(len(pieces)):
        entries = range(starts[node], starts[node + 1])
        for entry in entries:
            totals[labels[others[entry]]] += strengths[entry]
        best = (totals[labels[node]], np.inf)
        for entry in entries:
            support = (totals[labels[others[entry]]], strengths[entry])
            if support > best:
                best, voted[node] = support, pieces[others[entry]]
        for entry in entries:
            totals[labels[others[entry]]] = 0
    return voted
