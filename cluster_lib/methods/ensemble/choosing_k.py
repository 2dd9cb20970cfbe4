"""How many clusters the graph asks for: the last split before the Ncut jumps."""

import numpy as np

from cluster_lib.engine.threads import in_threads
from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.one_blob import is_one_blob
from cluster_lib.methods.ensemble.coassociation import Coassociation
from cluster_lib.methods.ensemble.ncut import SIZE_FLOOR, split_best_first
from cluster_lib.methods.ensemble.settings import Recipe

MOST_CHOSEN, FEWEST_SPLITS = 64, 2
# A second, smoother graph gets a say: chance gaps fool a sharp graph, and narrow ones escape a smooth graph.
SMOOTH_BANDWIDTH = 1.0
# Ncuts below this are all as good as zero, and none is above 2.
NEGLIGIBLE_NCUT, IMPOSSIBLE_NCUT = 3e-4, 2.0
# Later jumps are smaller by nature, so each is weighed by k to this power.
LATENESS = 0.1
# Without structure the Ncut seldom rises by this much, in logs, from one split to the next.
CLEAR_JUMP = 1.0


def choose_k(coassociation: Coassociation, recipe: Recipe) -> int:
    sample, atoms = coassociation.pool.sample, coassociation.pool.atoms
    floor = max(5, np.sqrt(atoms.masses.sum()) / 2)
    jumps = _jumps(coassociation, MOST_CHOSEN + 1, floor, recipe)[1:]
    if len(jumps) > FEWEST_SPLITS:  # the last jump only marks where the splits ran out
        jumps = jumps[:-1]
    if not len(jumps):
        return 1
    k = 2 + int((jumps * np.arange(2, len(jumps) + 2) ** LATENESS).argmax())
    groups = split_best_first(coassociation.whole_graph, atoms.masses, k, floor, recipe.eigenvectors)[0]
    return (
        1 if is_one_blob(sample.rows, sample.weights, groups[atoms.labels], jumps.max() >= CLEAR_JUMP) else k
    )


def places_for_islands(coassociation: Coassociation, k: int, islands: int, recipe: Recipe) -> int:
    """How many of k clusters go to islands. The rest keeps the count after which its Ncut jumps most."""
    floor = SIZE_FLOOR * coassociation.pool.atoms.masses.sum() / k
    jumps = np.r_[_jumps(coassociation, k + 1, floor, recipe), np.zeros(k)][:k]
    return int(jumps[::-1][: islands + 1].argmax())


def _jumps(coassociation: Coassociation, parts: int, floor: float, recipe: Recipe) -> Floats:
    """Entry i: how much dearer, in logs, it is to go beyond i + 1 clusters than any split before."""
    masses = coassociation.pool.atoms.masses
    graphs = coassociation.whole_graph, coassociation.graph(range(recipe.pool_size), SMOOTH_BANDWIDTH)
    runs = in_threads(
        lambda graph: split_best_first(graph, masses, parts, floor, recipe.eigenvectors)[1], graphs
    )
    splits = min(map(len, runs))
    costs = np.log([np.r_[0, ncuts[:splits], IMPOSSIBLE_NCUT] + NEGLIGIBLE_NCUT for ncuts in runs])
    return (costs[:, 1:] - np.maximum.accumulate(costs, axis=1)[:, :-1]).mean(axis=0)
