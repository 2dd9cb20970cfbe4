"""How many clusters the graph asks for: the last split before the Ncut jumps."""

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.valleys import has_valley
from cluster_lib.methods.ensemble.coassociation import Coassociation
from cluster_lib.methods.ensemble.ncut import SIZE_FLOOR, split_best_first
from cluster_lib.methods.ensemble.settings import Recipe

MOST_CHOSEN = 64
# A smoother graph than the consensus uses, so that chance gaps do not look like cheap cuts.
BANDWIDTH = 1.0
# Ncuts below this are all as good as zero.
NEGLIGIBLE_NCUT = 0.002
# Without structure the Ncut creeps up by less than this factor from split to split.
CLEAR_JUMP = 3.0


def choose_k(coassociation: Coassociation, recipe: Recipe) -> int:
    pool = coassociation.pool
    floor = max(5, np.sqrt(pool.atoms.masses.sum()) / 2)
    ncuts = _split(coassociation, MOST_CHOSEN + 1, floor, recipe)[1]
    jumps = _jumps(ncuts)[1:]
    k = int(jumps.argmax()) + 2 if len(jumps) else len(ncuts) + 1
    if k == 1 or jumps.max(initial=0) >= CLEAR_JUMP:
        return k
    groups = _split(coassociation, k, floor, recipe)[0][pool.atoms.labels]
    return k if has_valley(pool.sample.rows, pool.sample.weights, groups) else 1


def places_for_islands(coassociation: Coassociation, k: int, islands: int, recipe: Recipe) -> int:
    """How many of k clusters go to islands. The rest keeps the count after which its Ncut jumps most."""
    floor = SIZE_FLOOR * coassociation.pool.atoms.masses.sum() / k
    ncuts = _split(coassociation, k + 1, floor, recipe)[1]
    impossible = np.full(k - len(ncuts), 2.0)
    return int(_jumps(np.r_[ncuts, impossible])[::-1][: islands + 1].argmax())


def _split(coassociation: Coassociation, parts: int, floor: float, recipe: Recipe) -> tuple[Ints, Floats]:
    graph = coassociation.graph(range(recipe.pool_size), BANDWIDTH)
    return split_best_first(graph, coassociation.pool.atoms.masses, parts, floor, recipe.eigenvectors)


def _jumps(ncuts: Floats) -> Floats:
    """Entry i: how much dearer it is to go beyond i + 1 clusters than any split before."""
    costs = np.r_[0, ncuts] + NEGLIGIBLE_NCUT
    return costs[1:] / np.maximum.accumulate(costs)[:-1]
