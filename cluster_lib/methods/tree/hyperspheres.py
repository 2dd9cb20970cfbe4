"""Stage 1: overlapping hyperspheres of bounded size.

A row's *home* is the sphere with the nearest centre. It is also a *guest* of spheres that it lies close to,
so that the rows at their rims find their true neighbours.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from cluster_lib.engine.sampling import Sample
from cluster_lib.errors import InputError
from cluster_lib.kernels.compiled import Floats, Ints, vector_kernel
from cluster_lib.kernels.distances import squared_distance
from cluster_lib.kernels.kmeans import random_cells
from cluster_lib.kernels.nearest import nearest_centre

LLOYD_STEPS = 5
# A sphere that holds more than this multiple of the average is halved.
OVERSIZE, HALVING_ROUNDS = 1.5, 30
MOST_SPHERES = 2000
# Limits on radii given by the user.
MOST_COPIES, MOST_SPHERE_BYTES = 8, 2**30
_CHUNK_CELLS = 2**18


@dataclass(frozen=True)
class Hyperspheres:
    centres: Floats
    margins: Floats
    """How far out each sphere takes guests: from the plane that parts it from a row's home, or else..."""
    from_centre: bool = False
    """...from its centre, when the user gives the radius."""

    def __len__(self) -> int:
        return len(self.centres)

    def members(self, points: Floats) -> tuple[Ints, list[Ints]]:
        """Each point's home, and the points of each sphere, guests included."""
        homes = nearest_centre(points, self.centres)[0]
        inside = np.empty((len(self), len(points)), bool)
        gaps, step = cdist(self.centres, self.centres), max(_CHUNK_CELLS // len(self), 1)
        for start in range(0, len(points), step):
            chunk = slice(start, start + step)
            inside[:, chunk] = (
                _remoteness(points[chunk], homes[chunk], self.centres, gaps, self.from_centre) <= self.margins
            ).T
        return homes, [np.flatnonzero(row) for row in inside]


def guests_per_row(width: int) -> float:
    """The more dimensions, the more of a sphere is rim."""
    return min(width / 8, 1.0)


def sized_spheres(rows: Floats, count: int, seed: int) -> Hyperspheres:
    """About `count` spheres that share out distinct rows like these evenly, however skewed they are."""
    if count <= 1:
        return Hyperspheres(rows[:1], np.zeros(1))
    centres, homes = random_cells(rows, np.ones(len(rows)), count, LLOYD_STEPS, np.random.default_rng(seed))
    for _ in range(HALVING_ROUNDS):
        sizes = np.bincount(homes, minlength=len(centres))
        oversized = sizes > OVERSIZE * len(rows) / count
        if not oversized.any():
            break
        halves = [_halve(rows[homes == sphere]) for sphere in np.flatnonzero(oversized)]
        centres = np.vstack([centres[~oversized & (sizes > 0)], *halves])
        homes = nearest_centre(rows, centres)[0]
    sizes = np.bincount(homes, minlength=len(centres))
    remoteness = _remoteness(rows, homes, centres, cdist(centres, centres), False).T
    members = np.minimum(sizes * (1 + guests_per_row(rows.shape[1])), len(rows) - 1).astype(int)
    margins = np.array([np.partition(own, most)[most] for own, most in zip(remoteness, members, strict=True)])
    return Hyperspheres(centres, np.maximum(margins, 0))


def _halve(rows: Floats) -> Floats:
    """Two centres, close on either side of the median plane across the rows' main direction."""
    middle = np.median(rows, axis=0)
    offsets = rows - middle
    directions = offsets / (np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-300)
    axis = directions[0] + directions[-1] / 2
    for _ in range(4):
        axis = directions.T @ (directions @ axis)
        axis /= np.linalg.norm(axis)
    low, median, high = np.quantile(offsets @ axis, [0.25, 0.5, 0.75])
    return middle + np.outer(median + np.array([-1, 1]) * (high - low) / 4, axis)


def spheres_of_radii(sample: Sample, outer: float, inner: float) -> Hyperspheres:
    """The patent's rule: take a row as a centre, strike off all rows within the inner radius, and repeat."""
    centres, uncovered = list[Floats](), sample.rows
    while len(uncovered):
        if len(centres) == MOST_SPHERES:
            raise InputError(
                f"t2={inner:g} makes over {MOST_SPHERES:,} hyperspheres. Raise it, or omit the radii."
            )
        centres.append(uncovered[0].copy())
        uncovered = uncovered[cdist(uncovered[:1], uncovered)[0] >= inner]
    spheres = Hyperspheres(np.array(centres), np.full(len(centres), outer), from_centre=True)
    sizes = np.array([len(members) for members in spheres.members(sample.rows)[1]])
    if (copies := sizes.sum() / len(sample)) > MOST_COPIES:
        raise InputError(
            f"t1={outer:g} and t2={inner:g} would put each row in {copies:,.0f} hyperspheres, "
            f"and the limit is {MOST_COPIES}. Bring t1 closer to t2, or omit the radii."
        )
    if (largest := sizes.max() * sample.distinct_per_row) * sample.rows[0].nbytes > MOST_SPHERE_BYTES:
        raise InputError(
            f"t1={outer:g} would put about {largest:,.0f} rows in one hypersphere, past the limit of "
            f"{MOST_SPHERE_BYTES // 2**30} GiB. Lower the radii, or omit them."
        )
    return spheres


@vector_kernel
def _remoteness(points: Floats, homes: Ints, centres: Floats, gaps: Floats, from_centre: bool) -> Floats:
    """Points x spheres: the distance that a sphere's margin is held against. It is -1 at home."""
    remoteness = np.empty((len(points), len(centres)))
    for point in range(len(points)):
        home = homes[point]
        to_home = squared_distance(points, point, centres, home)
        for sphere in range(len(centres)):
            to_sphere = squared_distance(points, point, centres, sphere)
            to_plane = (to_sphere - to_home) / (2 * gaps[home, sphere] + 1e-300)
            remoteness[point, sphere] = np.sqrt(to_sphere) if from_centre else to_plane
        remoteness[point, home] = -1
    return remoteness
