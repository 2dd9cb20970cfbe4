"""Stage 2: incremental member selection. A member stays only if the consensus with it is no worse."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import group_errors, group_means
from cluster_lib.methods.ensemble.coassociation import Coassociation
from cluster_lib.methods.ensemble.members import Pool
from cluster_lib.methods.ensemble.ncut import consensus, total_ncut
from cluster_lib.methods.ensemble.settings import Recipe


def select_members(
    coassociation: Coassociation, similarity: Floats, k: int, recipe: Recipe
) -> tuple[list[int], Ints]:
    """The members kept, and each atom's group in their consensus."""
    order = rank_members(coassociation.pool, similarity)
    cost_of = _judge(coassociation, recipe)

    kept = order[: recipe.first_members]
    graph = coassociation.graph(kept)
    groups = consensus(graph, coassociation.atoms, k, recipe)
    for start in range(recipe.first_members, len(order), recipe.members_per_trial):
        if len(kept) >= recipe.most_members:
            break
        newcomers = order[start : start + recipe.members_per_trial]
        trial_graph = graph + coassociation.graph(newcomers)
        trial_groups = consensus(trial_graph, coassociation.atoms, k, recipe)
        if cost_of(trial_groups) <= cost_of(groups) + 1e-9:
            kept, graph, groups = kept + newcomers, trial_graph, trial_groups
    return kept, groups


def rank_members(pool: Pool, similarity: Floats) -> list[int]:
    """The member with the least SSE, then the others by rising local cost: the least redundant first."""
    # SSE falls as size^(-2/d), so this compares members of different sizes fairly.
    exponent = 2 / pool.sample.rows.shape[1]
    first = int(np.argmin([member.errors.sum() * len(member.centres) ** exponent for member in pool.members]))
    local_costs = similarity.sum(axis=1) - similarity.diagonal()
    return [first] + [index for index in np.argsort(local_costs, kind="stable").tolist() if index != first]


def _judge(coassociation: Coassociation, recipe: Recipe) -> Callable[[Ints], float]:
    if recipe.judge == "ncut":
        return partial(total_ncut, coassociation.whole_graph)
    means, masses = coassociation.atoms.rows, coassociation.atoms.weights

    def sse(groups: Ints) -> float:
        centres = group_means(means, masses, groups, int(groups.max()) + 1)[0]
        return group_errors(means, masses, groups, centres).sum()

    total = sse(np.zeros(len(means), np.int64)) or 1.0
    return lambda groups: sse(groups) / total
