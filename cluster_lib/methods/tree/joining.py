"""The shrunk spheres as one graph, on the driver."""

import numpy as np

from cluster_lib.kernels.compiled import Ints
from cluster_lib.kernels.spanning_tree import Edges, all_edges
from cluster_lib.methods.tree.bridges import bridged_tree
from cluster_lib.methods.tree.graph import Graph, Links
from cluster_lib.methods.tree.links import in_units
from cluster_lib.methods.tree.shrinking import SPHERE_STRIDE, Shrunk, SuperNodes
from cluster_lib.methods.tree.ties import SHORTEST, SPARSITY_AT_SHORTEST, SPARSITY_SUM, STRENGTH, merge_ties


def join_spheres(spheres: list[Shrunk], unit: float) -> tuple[SuperNodes, Graph]:
    nodes = SuperNodes(*map(np.concatenate, zip(*(shrunk.nodes for shrunk in spheres), strict=True)))
    offsets = np.zeros(spheres[-1].sphere + 1, np.int64)
    offsets[[one.sphere for one in spheres]] = np.cumsum(
        [0] + [len(one.nodes.masses) for one in spheres[:-1]]
    )

    def places(numbers: Ints) -> Ints:
        return offsets[numbers // SPHERE_STRIDE] + numbers % SPHERE_STRIDE

    ties = merge_ties([shrunk.ties for shrunk in spheres])
    starts, ends, values = places(ties.starts), places(ties.ends), ties.values.T.copy()
    links = Links(starts, ends, values[STRENGTH], values[SPARSITY_SUM]).averaging_one(
        sum(shrunk.strength_total for shrunk in spheres), sum(shrunk.link_count for shrunk in spheres)
    )

    edges = Edges(starts, ends, values[SHORTEST])
    chosen, bridges = bridged_tree(nodes.means, edges)
    sparsities = nodes.sparsity_sums / nodes.masses
    tree = all_edges([edges.take(chosen), bridges._replace(lengths=in_units(bridges.lengths, unit))])
    at_bridges = np.maximum(sparsities[bridges.starts], sparsities[bridges.ends])
    tree_sparsities = np.r_[values[SPARSITY_AT_SHORTEST][chosen], at_bridges]
    return nodes, Graph(nodes.masses, nodes.sparsity_sums, links, tree, tree_sparsities)
