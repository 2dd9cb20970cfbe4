"""How many clusters the tree asks for: the count after which the value of a split drops most."""

import numpy as np

from cluster_lib.kernels.one_blob import is_one_blob
from cluster_lib.methods.tree.cutting import LAST_RESORT, cut_tree
from cluster_lib.methods.tree.graph import Graph
from cluster_lib.methods.tree.hierarchy import MOST_LEVELS, clusters_of_pieces
from cluster_lib.methods.tree.shrinking import SuperNodes

FEWEST_NODES_PER_CLUSTER, FEWEST_SPLITS = 8, 4
# Drops in log value: a smaller one is chance, and a larger one is a clear cut.
LEAST_DROP, CLEAR_DROP = 0.3, 0.7
# Later drops are smaller by nature, so each is weighed by k to this power.
LATENESS = 0.75


def choose_k(nodes: SuperNodes, graph: Graph) -> int:
    pieces = max(len(graph.masses) // FEWEST_NODES_PER_CLUSTER, FEWEST_SPLITS + 1)
    splits = cut_tree(graph, min(MOST_LEVELS, pieces), k=None)
    values = splits.log_values[splits.log_values > -LAST_RESORT / 2]
    if len(values) < FEWEST_SPLITS:  # so few rows that the last split must be compared with none
        values = np.r_[values, values.min(initial=0)]
    # Two splits on either side steady the estimate of a drop.
    before, after = np.minimum.accumulate(values)[:-1], values[1:]
    drops = (before + np.r_[before[:1], before[:-1]] - after - np.r_[after[1:], after[-1:]]) / 2
    if not (drops >= LEAST_DROP).any():
        return 1
    k = 2 + int(np.where(drops >= LEAST_DROP, drops * np.arange(2, len(values) + 1) ** LATENESS, -1).argmax())
    groups = clusters_of_pieces(splits.parents, k)[splits.pieces]
    return 1 if is_one_blob(nodes.means, nodes.masses, groups, drops.max() >= CLEAR_DROP) else k
