"""The patent's own edge values, for `recipe="published"`."""

import heapq

import numpy as np

from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.spanning_tree import Edges
from cluster_lib.methods.tree.cutting import LAST_RESORT

# The patent's M (rounds of pruning leaves) and H (edges searched on each side), which it leaves open.
PRUNING_ROUNDS, SEARCHED_EDGES = 12, 3


def published_log_values(tree: Edges) -> Floats:
    """Mcut = length / sparsity on one side + length / sparsity on the other. Pruned edges come last."""
    incident: list[list[tuple[float, int]]] = [[] for _ in range(len(tree.starts) + 1)]
    edges = list(zip(tree.starts.tolist(), tree.ends.tolist(), tree.lengths.tolist(), strict=True))
    for start, end, length in edges:
        incident[start].append((length, end))
        incident[end].append((length, start))

    def side_ratio(node: int, across: int, length: float) -> float:
        seen, frontier, lengths = {node, across}, [(0.0, node)], list[float]()
        while frontier and len(lengths) <= SEARCHED_EDGES:
            step, reached = heapq.heappop(frontier)
            lengths.append(step)
            for entry in incident[reached]:
                if entry[1] not in seen:
                    seen.add(entry[1])
                    heapq.heappush(frontier, entry)
        return length * (len(lengths) - 1) / sum(lengths) if len(lengths) > 1 else 1.0

    mcuts = [side_ratio(start, end, length) + side_ratio(end, start, length) for start, end, length in edges]
    return np.log(mcuts) - LAST_RESORT * _pruned(tree)


def _pruned(tree: Edges) -> Floats:
    remaining = np.ones(len(tree.starts))
    for _ in range(PRUNING_ROUNDS):
        degrees = np.bincount(np.r_[tree.starts, tree.ends], np.r_[remaining, remaining])
        remaining[np.minimum(degrees[tree.starts], degrees[tree.ends]) == 1] = 0
    return 1 - remaining
