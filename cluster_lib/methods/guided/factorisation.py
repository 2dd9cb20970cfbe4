"""Stage 3: the non-negative factorisation  data ~ memberships @ basis,  with the pull and the push.

The patent's update diverges, since the push grows without bound. Keeping each membership vector on the
simplex (non-negative, with sum 1) bounds it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.guided.near_far import Guide

# Weaker lets the data overrule the answers, and stronger follows wrong answers too.
PULL, PUSH = 0.5, 0.5
# The grouped rows together weigh as much as all other rows, however many those are.
GROUPED_SHARE = 0.5
ROUNDS, STEPS_PER_ROUND, TOLERANCE = 30, 5, 1e-4


class Factors(NamedTuple):
    memberships: Floats
    basis: Floats
    objective: float


def factorise(data: Floats, masses: Floats, start: Floats, guide: Guide) -> Factors:
    """`data` and `start` hold the nodes that have `masses`, and then the grouped rows."""
    previous = np.inf
    for factors in rounds(data, masses, start, guide):
        if previous - factors.objective < TOLERANCE:
            break
        previous = factors.objective
    return factors


def rounds(data: Floats, masses: Floats, start: Floats, guide: Guide) -> Iterator[Factors]:
    """Solve for the basis, then take projected gradient steps. No round raises the objective."""
    placements = len(guide.rows)
    nodes = csr_array(
        (np.ones(placements), (np.arange(placements), len(masses) + guide.rows)), (placements, len(data))
    )
    share = GROUPED_SHARE / placements
    weights = share * nodes.sum(axis=0)
    weights[: len(masses)] = (1 - GROUPED_SHARE) * masses / masses.sum()
    pull, push = (share * nodes.T @ form @ nodes for form in (PULL * guide.pull, PUSH * guide.push))
    forces, pull_bound = (pull - push).tocsr(), abs(pull).sum(axis=1)

    mean = weights @ data
    spread = np.sqrt(weights @ ((data - mean) ** 2).sum(axis=1)) + 1e-150
    data, memberships = (data - mean) / spread, start
    for _ in range(ROUNDS):
        weighted = memberships.T * weights
        basis = np.linalg.solve(weighted @ memberships + 1e-9 * np.eye(len(weighted)), weighted @ data)
        gram, affinity = basis @ basis.T, data @ basis.T
        steps = 1 / (weights * np.linalg.eigvalsh(gram)[-1] + pull_bound + 1e-200)
        for _ in range(STEPS_PER_ROUND):
            gradient = weights[:, None] * (memberships @ gram - affinity) + forces @ memberships
            memberships = onto_simplex(memberships - steps[:, None] * gradient)
        misfit = 1 + weights @ ((memberships @ gram - 2 * affinity) * memberships).sum(axis=1)
        yield Factors(
            memberships, basis * spread + mean, misfit + (memberships * (forces @ memberships)).sum()
        )


def onto_simplex(vectors: Floats) -> Floats:
    """The nearest non-negative vectors that sum to 1."""
    vectors = vectors - vectors.max(axis=1, keepdims=True)
    excess = (np.cumsum(-np.sort(-vectors), axis=1) - 1) / np.arange(1, vectors.shape[1] + 1)
    return np.maximum(vectors - excess.max(axis=1, keepdims=True), 0)
