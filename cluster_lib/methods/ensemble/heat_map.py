"""The co-association graph in few enough cells to be kept and drawn."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.ensemble.coassociation import Coassociation

# Each group gets an equal number of bands, about this many in all.
BANDS = 96
# Shades span this many powers of ten.
DECADES = 3


@dataclass(frozen=True)
class HeatMap:
    groups: Ints
    """The group of each band of atoms."""
    shades: Ints
    """Bands x bands, from 0 to 255."""


def draw_heat_map(coassociation: Coassociation, atom_groups: Ints) -> HeatMap:
    k, atoms = int(atom_groups.max()) + 1, coassociation.atoms.rows
    bands = []
    for group in range(k):
        own = np.flatnonzero(atom_groups == group)
        bands += np.array_split(own[_along_length(atoms[own])], np.clip(BANDS // k, 1, len(own)))
    starts = np.cumsum([0, *map(len, bands)])
    members = csr_array((np.ones(len(atoms)), np.concatenate(bands), starts))
    weights = members @ (members @ coassociation.whole_graph).T
    roots = np.sqrt(weights.sum(axis=1)) + 1e-150
    strengths = weights / np.outer(roots, roots)
    levels = 1 + np.log10(strengths / (strengths.max() + 1e-300) + 1e-300) / DECADES
    return HeatMap(atom_groups[[band[0] for band in bands]], (255 * levels.clip(0)).astype(np.uint8))


def _along_length(points: Floats) -> Ints:
    """An order that keeps neighbours near: by distance from an outermost point."""
    end = points[((points - points.mean(axis=0)) ** 2).sum(axis=1).argmax()]
    return np.argsort(((points - end) ** 2).sum(axis=1), kind="stable")
