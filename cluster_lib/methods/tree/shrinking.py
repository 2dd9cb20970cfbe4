"""Stage 3, on executors: shrink each sphere's tree to super-nodes.

The same cut that makes the clusters makes the super-nodes, so their borders fall where the clusters' may.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.distances import squared_distance
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.kernels.spanning_tree import Edges, all_edges, kruskal
from cluster_lib.methods.tree.cutting import cut_tree
from cluster_lib.methods.tree.graph import Graph, Links
from cluster_lib.methods.tree.links import (
    RADIUS,
    SPARSITY,
    weigh_pairs,
)
from cluster_lib.methods.tree.plan import Plan
from cluster_lib.methods.tree.ties import Ties, merge_ties, ties_of

# Node numbers are unique across spheres: the sphere's number times this, plus a local one.
SPHERE_STRIDE = 2**32


class SuperNodes(NamedTuple):
    masses: Floats
    sparsity_sums: Floats
    means: Floats
    reaches: Floats
    """How far from its mean its rows and their neighbours lie."""


@dataclass(frozen=True)
class Shrunk:
    sphere: int
    nodes: SuperNodes
    ties: Ties
    strength_total: float
    link_count: float


def shrink(
    plan: Plan,
    sphere: int,
    rows: Floats,
    counts: Ints,
    traits: Floats,
    edges: Edges,
    neighbours: tuple[Edges, Floats],
) -> tuple[Shrunk, Ints]:
    """Also returns the number of each row's super-node."""
    pairs, listed = neighbours
    masses = counts.astype(float)
    links, link_lengths, link_sparsities = weigh_pairs(pairs, listed, traits, traits)
    if counts.max() > 1:  # crowding changes which edges are shortest
        edges = edges._replace(lengths=weigh_pairs(edges, np.zeros(len(edges.starts)), traits, traits)[1])
        edges = all_edges([edges, pairs._replace(lengths=link_lengths)])
        edges = edges.take(kruskal(len(rows), edges)[0])
    edge_sparsities = np.maximum(traits[edges.starts, SPARSITY], traits[edges.ends, SPARSITY])

    total, link_count = float(links.strengths.sum()), float(listed.sum())
    node_count = int(np.ceil(len(rows) * plan.node_share))
    nodes: Ints = np.arange(len(rows))
    if node_count < len(rows):
        graph = Graph(
            masses,
            masses * traits[:, SPARSITY],
            links.averaging_one(total, link_count),
            edges,
            edge_sparsities,
        )
        nodes = cut_tree(graph, node_count, k=node_count).pieces

    numbers = sphere * SPHERE_STRIDE + nodes
    no_strength = np.zeros(len(edges.starts))
    tree_ties = ties_of(
        Links(edges.starts, edges.ends, no_strength, no_strength),
        edges.lengths,
        edge_sparsities,
        numbers,
        numbers,
    )
    ties = merge_ties([ties_of(links, link_lengths, link_sparsities, numbers, numbers), tree_ties])
    return Shrunk(
        sphere, _super_nodes(rows, masses, traits, nodes, plan.unit), ties, total, link_count
    ), numbers


def _super_nodes(rows: Floats, masses: Floats, traits: Floats, nodes: Ints, unit: float) -> SuperNodes:
    count = int(nodes.max()) + 1
    means, totals = group_means(rows, masses, nodes, count)
    reaches = _reaches(rows, nodes, means, traits[:, RADIUS] * unit)
    return SuperNodes(totals, np.bincount(nodes, masses * traits[:, SPARSITY]).astype(float), means, reaches)


@kernel
def _reaches(rows: Floats, nodes: Ints, means: Floats, radii: Floats) -> Floats:
    reaches = np.zeros(len(means))
    for row, node in enumerate(nodes):
        reaches[node] = max(reaches[node], np.sqrt(squared_distance(rows, row, means, node)) + radii[row])
    return reaches
