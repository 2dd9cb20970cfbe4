"""Stage 3, on the driver: one tree over all hyperspheres. Links join most of them, and bridges the rest."""

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kdtree import MOST_DIMENSIONS
from cluster_lib.kernels.neighbours import search_among
from cluster_lib.kernels.spanning_tree import Edges, boruvka, kruskal

# Bridges span wide gaps, so in many dimensions this many points place them well enough.
PIERS = 4000


def bridged_tree(points: Floats, edges: Edges) -> tuple[Ints, Edges]:
    """Which edges form the minimum spanning forest, and the shortest new edges that make it one tree."""
    chosen, components = kruskal(len(points), edges)
    if len(chosen) == len(points) - 1:
        return chosen, edges.take(chosen[:0])
    step = 1 if points.shape[1] <= MOST_DIMENSIONS else -(-len(points) // PIERS)
    piers = np.union1d(np.arange(0, len(points), step), components)
    search = search_among(points[piers])
    piers = piers[search.order]
    places = np.empty(len(points), np.int64)
    places[piers] = np.arange(len(piers))
    no_neighbours = np.empty((len(piers), 0), np.int32), np.empty((len(piers), 0))
    bridges = boruvka(search, places[components[piers]], np.arange(len(piers)), *no_neighbours)
    return chosen, bridges.renumbered(piers)
