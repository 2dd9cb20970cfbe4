"""A tree numbered in preorder, in which each subtree is a run of nodes, and helpers for lists per node."""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Ints, kernel


class RootedTree(NamedTuple):
    nodes: Ints
    """The node at each place of the preorder. All other fields hold places, or are indexed by them."""
    parents: Ints
    edges: Ints
    """The edge to the parent."""
    sizes: Ints


@kernel
def group_by(keys: Ints, key_count: int) -> tuple[Ints, Ints]:
    """A counting sort: the items of key i are items[starts[i] : starts[i + 1]]."""
    starts = np.zeros(key_count + 2, np.int64)
    for key in keys:
        starts[key + 2] += 1
    for key in range(2, key_count + 2):
        starts[key] += starts[key - 1]
    items = np.empty(len(keys), np.int32)
    for item, key in enumerate(keys):
        items[starts[key + 1]] = item
        starts[key + 1] += 1
    return starts[:-1], items


@kernel
def rooted(starts: Ints, ends: Ints) -> RootedTree:
    """The tree with these edges, rooted at node 0."""
    count = len(starts) + 1
    firsts, incident = group_by(np.concatenate((starts, ends)), count)
    nodes, parents, edges = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    stack, depth = np.empty((count, 3), np.int64), 1
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, -1
    for place in range(count):
        depth -= 1
        node = stack[depth, 0]
        nodes[place], parents[place], edges[place] = node, stack[depth, 1], stack[depth, 2]
        for entry in range(firsts[node], firsts[node + 1]):
            edge = incident[entry] - (len(starts) if incident[entry] >= len(starts) else 0)
            if edge != edges[place]:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = (
                    starts[edge] + ends[edge] - node,
                    place,
                    edge,
                )
                depth += 1
    sizes = np.ones(count, np.int64)
    for place in range(count - 1, 0, -1):
        sizes[parents[place]] += sizes[place]
    return RootedTree(nodes, parents, edges, sizes)


@kernel
def common_ancestors(tree: RootedTree, ones: Ints, others: Ints) -> Ints:
    """The lowest common ancestor of each pair of places, by jumping along heavy paths."""
    parents, sizes = tree.parents, tree.sizes
    tops = np.arange(len(parents))
    for place in range(1, len(parents)):
        if 2 * sizes[place] >= sizes[parents[place]]:
            tops[place] = tops[parents[place]]
    ancestors = np.empty(len(ones), np.int32)
    for pair in range(len(ones)):
        first, last = ones[pair], others[pair]
        while tops[first] != tops[last]:
            if tops[first] > tops[last]:
                first = parents[tops[first]]
            else:
                last = parents[tops[last]]
        ancestors[pair] = min(first, last)
    return ancestors
