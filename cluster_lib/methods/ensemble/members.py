"""Stage 1: a pool of differing k-means members, and the atoms that stand in for rows in the graph."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import group_errors, group_means, random_cells
from cluster_lib.methods.ensemble.settings import Recipe

# The dense graph of this many atoms is cut in milliseconds.
ATOMS, ATOMS_PER_CLUSTER = 800, 8
# Fine members have between these multiples of max(sqrt(rows), 2k) clusters; coarser ones bridge narrow gaps.
COARSEST, FINEST = 1.2, 3.4
# A member trains on its own few rows, which is cheap and makes members differ.
TRAINING_ROWS, TRAINING_ROWS_PER_CLUSTER = 2000, 10


@dataclass(frozen=True)
class Member:
    """One k-means partition of the sample."""

    centres: Floats
    labels: Ints
    masses: Floats
    errors: Floats
    """Each cluster's sum of squared distances to its mean (SSE)."""


@dataclass(frozen=True)
class Pool:
    sample: Sample
    atoms: Member
    members: list[Member]


def train_pool(workers: Blocks[Any], sample: Sample, k: int | None, recipe: Recipe, seed: int) -> Pool:
    sizes = np.random.default_rng(seed).permutation(member_sizes(len(sample), k, recipe)).tolist()
    plans = [(min(max(ATOMS, ATOMS_PER_CLUSTER * (k or 1)), len(sample)), len(sample))]
    plans += [(size, max(TRAINING_ROWS, TRAINING_ROWS_PER_CLUSTER * size)) for size in sizes]
    train = partial(_train_member, sample, recipe.lloyd_steps, seed)
    atoms, *members = workers.run_tasks(train, list(enumerate(plans)))
    return Pool(sample, atoms, members)


def member_sizes(distinct_rows: int, k: int | None, recipe: Recipe) -> Ints:
    if not recipe.fine_members:
        return np.full(recipe.pool_size, k or round(np.sqrt(distinct_rows)))
    ladder = COARSEST * (FINEST / COARSEST) ** ((np.arange(recipe.pool_size) + 0.5) / recipe.pool_size)
    sizes = max(np.sqrt(distinct_rows), 2 * (k or 1)) * ladder
    return np.clip(sizes, 1, max(distinct_rows // 2, 1)).astype(int)


def member_of(sample: Sample, centres: Floats, labels: Ints) -> Member:
    means, masses = group_means(sample.rows, sample.weights, labels, len(centres))
    return Member(centres, labels, masses, group_errors(sample.rows, sample.weights, labels, means))


def _train_member(sample: Sample, steps: int, seed: int, plan: tuple[int, tuple[int, int]]) -> Member:
    index, (size, training_rows) = plan
    rng = np.random.default_rng([seed, index])
    return member_of(sample, *random_cells(sample.rows, sample.weights, size, steps, rng, training_rows))
