"""Stage 5: the order of splits, from which any number of clusters can be read."""

from dataclasses import dataclass

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.tree.cutting import Splits

# The hierarchy goes down to this many clusters, or to the k of the fit if that is more.
MOST_LEVELS = 256


@dataclass(frozen=True)
class Hierarchy:
    """Split i takes leaf i + 1 out of the cluster of leaf `parents[i]`."""

    parents: Ints
    heights: Floats
    leaf_sizes: Floats

    def sizes(self, k: int) -> Floats:
        return np.bincount(clusters_of_pieces(self.parents, k), self.leaf_sizes).astype(float)

    def linkage(self) -> Floats:
        """The merges in scipy's form, last split first. The counts are of leaves, as scipy demands."""
        leaves = len(self.leaf_sizes)
        names, counts, merges = list(range(leaves)), [1] * leaves, []
        for leaf in range(leaves - 1, 0, -1):
            parent = self.parents[leaf - 1]
            counts[parent] += counts[leaf]
            merges.append((names[parent], names[leaf], self.heights[leaf - 1], counts[parent]))
            names[parent] = leaves + len(merges) - 1
        return np.array(merges, float).reshape(-1, 4)


def clusters_of_pieces(parents: Ints, k: int) -> Ints:
    """Each piece's cluster when only the first k - 1 splits are made."""
    clusters = np.arange(len(parents) + 1)
    for piece in range(k, len(clusters)):
        clusters[piece] = clusters[parents[piece - 1]]
    return clusters


def build_hierarchy(splits: Splits, pieces: Ints, masses: Floats) -> tuple[Hierarchy, Ints]:
    """The hierarchy of the pieces that still hold a node after the vote, and each node's leaf."""
    sizes = np.bincount(pieces, masses, len(splits.parents) + 1)
    heights = np.logaddexp(0, np.minimum.accumulate(splits.log_values))
    # Undo the splits, last first. Each branch is named by one of its pieces that is not empty.
    names = [piece if size else None for piece, size in enumerate(sizes)]
    real_splits = []
    for piece in range(len(sizes) - 1, 0, -1):
        parent = splits.parents[piece - 1]
        if names[parent] is None:
            names[parent] = names[piece]
        elif names[piece] is not None:
            real_splits.append((names[parent], names[piece], piece - 1))
    parents, children, kept = np.array(real_splits[::-1], np.int64).reshape(-1, 3).T
    in_order = np.r_[names[0], children]
    leaves = np.zeros(len(sizes), np.int64)
    leaves[in_order] = np.arange(len(in_order))
    return Hierarchy(leaves[parents], heights[kept], sizes[in_order].astype(float)), leaves[pieces]
