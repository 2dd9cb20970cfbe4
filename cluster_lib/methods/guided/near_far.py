"""Stage 1: near and far sets. A placement's near set is its group; its far sets are the subset's others."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_diag, csr_array

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.guided.groupings import Placement


@dataclass(frozen=True)
class Guide:
    rows: Ints
    """For each placement, the number of its row among the grouped rows."""
    subsets: list[tuple[slice, Ints]]
    """Each subset's placements, and their groups."""
    pull: csr_array
    """trace(G' pull G) sums the squared distances from placements to the means of their near sets."""
    push: csr_array
    """The same for the far sets, averaged over a placement's far sets."""


def near_and_far_sets(placements: list[Placement], row_numbers: dict[str, int]) -> Guide | None:
    """None if no row is known."""
    rows: list[int] = []
    subsets: list[tuple[slice, Ints]] = []
    for _, members in itertools.groupby(placements, key=lambda one: one.subset):
        if known := [one for one in members if one.id in row_numbers]:
            groups = np.unique([one.group for one in known], return_inverse=True)[1]
            subsets.append((slice(len(rows), len(rows) + len(known)), groups))
            rows += [row_numbers[one.id] for one in known]
    if not subsets:
        return None
    pulls, pushes = zip(*(_forms(groups) for _, groups in subsets), strict=True)
    return Guide(np.array(rows), subsets, csr_array(block_diag(pulls)), csr_array(block_diag(pushes)))


def _forms(groups: Ints) -> tuple[Floats, Floats]:
    sizes, identity = np.bincount(groups), np.eye(len(groups))
    means = np.eye(len(sizes))[groups].T / sizes[:, None]
    to_mates = (identity - means[groups]) * (sizes / np.maximum(sizes - 1, 1))[groups, None]
    push = np.zeros_like(identity)
    for group, mean in enumerate(means):
        to_group = (identity - mean)[groups != group]
        push += to_group.T @ to_group
    return to_mates.T @ to_mates, push / max(len(sizes) - 1, 1)
