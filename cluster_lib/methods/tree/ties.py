"""Ties: all links between two super-nodes in one record, with the shortest of them."""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.spanning_tree import Edges, kruskal
from cluster_lib.methods.tree.graph import Links

# In many dimensions nearly all super-nodes touch. The weakest ties beyond this many each decide nothing.
TIES_PER_NODE = 32
STRENGTH, SPARSITY_SUM, SHORTEST, SPARSITY_AT_SHORTEST = range(4)


class Ties(NamedTuple):
    starts: Ints
    ends: Ints
    values: Floats


@kernel
def ties_of(links: Links, lengths: Floats, sparsities: Floats, start_nodes: Ints, end_nodes: Ints) -> Ties:
    """One tie for each link whose ends lie in different nodes."""
    starts, ends, values = (
        np.empty(len(lengths), np.int64),
        np.empty(len(lengths), np.int64),
        np.empty((len(lengths), 4)),
    )
    count = np.uint64(0)
    for link in range(len(lengths)):
        start, end = start_nodes[links.starts[link]], end_nodes[links.ends[link]]
        starts[count], ends[count] = min(start, end), max(start, end)
        values[count, STRENGTH], values[count, SPARSITY_SUM] = (
            links.strengths[link],
            links.sparsity_sums[link],
        )
        values[count, SHORTEST], values[count, SPARSITY_AT_SHORTEST] = lengths[link], sparsities[link]
        count += np.uint64(start != end)
    return Ties(starts[:count], ends[:count], values[:count])


def merge_ties(parts: list[Ties]) -> Ties:
    """One tie for each pair of nodes."""
    return _merge(Ties(*map(np.concatenate, zip(*parts, strict=True))))


@kernel
def _merge(ties: Ties) -> Ties:
    starts, ends, values = ties
    slots = np.full(2 ** int(np.log2(len(starts) + 1) + 2), -1, np.int32)  # a hash table of the merged ties
    count = 0
    for tie in range(len(starts)):
        slot = (((starts[tie] * 1_000_003 + ends[tie]) * 0x2545F4914F6CDD1D) >> 33) & (len(slots) - 1)
        while slots[slot] >= 0 and (starts[slots[slot]] != starts[tie] or ends[slots[slot]] != ends[tie]):
            slot = (slot + 1) & (len(slots) - 1)
        merged = slots[slot]
        if merged < 0:
            slots[slot], starts[count], ends[count] = count, starts[tie], ends[tie]
            for column in range(4):
                values[count, column] = values[tie, column]
            count += 1
            continue
        values[merged, STRENGTH] += values[tie, STRENGTH]
        values[merged, SPARSITY_SUM] += values[tie, SPARSITY_SUM]
        if values[tie, SHORTEST] < values[merged, SHORTEST]:
            values[merged, SHORTEST] = values[tie, SHORTEST]
            values[merged, SPARSITY_AT_SHORTEST] = values[tie, SPARSITY_AT_SHORTEST]
    return Ties(starts[:count].copy(), ends[:count].copy(), values[:count].copy())


def strongest_ties(ties: Ties, node_count: int) -> Ties:
    """A bounded number of the ties, among them all that the spanning tree may need."""
    if len(ties.starts) <= TIES_PER_NODE * node_count:
        return ties
    nodes, numbers = np.unique(np.r_[ties.starts, ties.ends], return_inverse=True)
    starts, ends = np.split(numbers, 2)
    spanning = kruskal(len(nodes), Edges(starts, ends, ties.values[:, SHORTEST]))[0]
    kept = np.union1d(spanning, np.argsort(-ties.values[:, STRENGTH])[: TIES_PER_NODE * node_count])
    return Ties(ties.starts[kept], ties.ends[kept], ties.values[kept])
