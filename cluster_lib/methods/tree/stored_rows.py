"""The rows that a model keeps. A new row takes the label of the nearest.

Each is the mean of a super-node. In many dimensions a mean tells its cluster far better than any one row.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Flags, Floats, Ints
from cluster_lib.kernels.kdtree import MOST_DIMENSIONS
from cluster_lib.kernels.nearest import nearest_centre
from cluster_lib.methods.tree.shrinking import SuperNodes

STORED_BYTES = 32 * 2**20
# In many dimensions each row is compared with every stored one, so larger inputs store fewer.
COMPARISONS, FEWEST_STORED = 5e8, 3000
# A row is noise where distances are this many times those usual in its cluster.
NOISE_RATIO = 2.0
# How much likelier a node at a border is to be stored.
BORDER_PREFERENCE = 3.0


@dataclass(frozen=True)
class StoredRows:
    rows: Floats
    leaves: Ints
    reaches: Floats
    is_noise: Flags
    rival_rows: Ints
    rival_leaves: Ints
    rival_shares: Floats
    """A sparse table, stored rows x leaves: the share of a row's links that go to another leaf."""


def store_rows(
    nodes: SuperNodes, links: csr_array, leaves: Ints, clusters: Ints, sample: Sample
) -> StoredRows:
    """`leaves` and `clusters` are those of the nodes."""
    leaf_count = int(leaves.max()) + 1
    to_leaves = links @ csr_array((np.ones(len(leaves)), (np.arange(len(leaves)), leaves)))
    shares = (diags_array(1 / (to_leaves.sum(axis=1) + 1e-300)) @ to_leaves).tocsr()

    most = STORED_BYTES / nodes.means[0].nbytes
    if nodes.means.shape[1] > MOST_DIMENSIONS:
        most = min(most, max(COMPARISONS / sample.row_count, FEWEST_STORED, 4 * leaf_count))
    kept = _choose(nodes, links, leaves, clusters, max(int(most), leaf_count))

    rivals = shares[kept].tocoo()
    foreign = rivals.col != leaves[kept][rivals.row]
    return StoredRows(
        nodes.means[kept],
        leaves[kept],
        _reaches(nodes, kept),
        _is_noise(nodes, clusters)[kept],
        rivals.row[foreign],
        rivals.col[foreign],
        rivals.data[foreign].astype(np.float32),
    )


def _choose(nodes: SuperNodes, links: csr_array, leaves: Ints, clusters: Ints, count: int) -> Ints:
    """Each leaf, however rare, gets its heaviest node. The rest go by leaf size, borders preferred."""
    if count >= len(leaves):
        return np.arange(len(leaves))
    ends = links.tocoo()
    at_border = np.bincount(ends.row, ends.data * (clusters[ends.row] != clusters[ends.col]), len(leaves))
    merit = nodes.masses * (1 + BORDER_PREFERENCE * (at_border > 0.1 * links.sum(axis=1)))
    order = np.lexsort((-merit, leaves))
    sizes = np.bincount(leaves)
    ranks = np.arange(len(leaves)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[np.argsort(ranks / sizes[leaves[order]], kind="stable")[:count]])


def _reaches(nodes: SuperNodes, kept: Ints) -> Floats:
    """A stored row also answers for the nodes that were dropped in its favour."""
    reaches, dropped = nodes.reaches[kept], np.setdiff1d(np.arange(len(nodes.masses)), kept)
    if len(dropped):
        heirs, squares = nearest_centre(nodes.means[dropped], nodes.means[kept])
        np.maximum.at(reaches, heirs, np.maximum(np.sqrt(squares), nodes.reaches[dropped]))
    return reaches


def _is_noise(nodes: SuperNodes, clusters: Ints) -> Flags:
    sparsities = nodes.sparsity_sums / nodes.masses
    # Copies of one row count little here, or a pile would turn the rest of its cluster into noise.
    weights = np.minimum(nodes.masses, 10 * np.median(nodes.masses))
    usual = [
        np.quantile(sparsities[own], 0.5, weights=weights[own], method="inverted_cdf")
        for own in (clusters == cluster for cluster in range(clusters.max() + 1))
    ]
    return sparsities > np.array(usual)[clusters] + np.log(NOISE_RATIO)
