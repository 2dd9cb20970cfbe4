"""From neighbour lists to sparsities and links."""

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.spanning_tree import Edges
from cluster_lib.methods.tree.graph import Links

# Sparsity is measured on this many neighbours: enough to be steady, and few enough to be local.
SPARSITY_NEIGHBOURS = 5
# In the plan's unit. The floor keeps logs finite, and the ceiling keeps products within float32.
SHORTEST, LONGEST = 1e-12, 1e18

# Columns of the table of *traits*: what a link needs to know of the rows at its ends.
RADIUS, SPARSITY, ROOT_MASS, CROWDING = range(4)


def in_units(distances: Floats, unit: float) -> Floats:
    return np.clip(distances / unit, SHORTEST, LONGEST)


@kernel
def row_traits(neighbours: Ints, distances: Floats, masses: Floats) -> Floats:
    """Copies of a row make its place denser: crowding shortens the distances there."""
    traits = np.empty((len(neighbours), 4))
    near = min(SPARSITY_NEIGHBOURS, neighbours.shape[1])
    for row in range(len(neighbours)):
        distance, mass = 0.0, masses[row]
        for rank in range(near):
            distance += distances[row, rank]
            mass += masses[neighbours[row, rank]]
        crowding = np.sqrt(mass / (near + 1))
        traits[row, RADIUS], traits[row, SPARSITY] = distances[row, -1], np.log(distance / near / crowding)
        traits[row, ROOT_MASS], traits[row, CROWDING] = np.sqrt(masses[row]), crowding
    return traits


@kernel
def home_pairs(neighbours: Ints, distances: Floats) -> tuple[Edges, Floats]:
    """The pairs of home rows that are neighbours, and their counts: 2 if each surely lists the other."""
    starts, ends = np.empty(neighbours.size, np.int64), np.empty(neighbours.size, np.int64)
    lengths, counts = np.empty(neighbours.size), np.empty(neighbours.size)
    radii, found = distances[:, -1].copy(), np.uint64(0)
    for row in range(len(neighbours)):
        for rank in range(neighbours.shape[1]):
            other, length = neighbours[row, rank], distances[row, rank]
            if other < len(neighbours):
                mutual = length < min(radii[row], radii[other]) * (1 - 1e-9)
                starts[found], ends[found], lengths[found], counts[found] = row, other, length, 1 + mutual
                found += np.uint64((row < other) | (not mutual))
    return Edges(starts[:found], ends[:found], lengths[:found]), counts[:found]


@kernel
def weigh_pairs(
    pairs: Edges, counts: Floats, start_traits: Floats, end_traits: Floats
) -> tuple[Links, Floats, Floats]:
    """The links, their lengths allowing for crowding, and the log sparsity at their sparser ends."""
    starts, ends, distances = pairs
    strengths, sparsities, lengths = np.empty(len(starts)), np.empty(len(starts)), np.empty(len(starts))
    for pair in range(len(starts)):
        start, end, distance = starts[pair], ends[pair], distances[pair]
        stretch = 1 + 1.5 * distance * distance / (start_traits[start, RADIUS] * end_traits[end, RADIUS])
        mass = start_traits[start, ROOT_MASS] * end_traits[end, ROOT_MASS]
        strengths[pair] = counts[pair] * mass / (stretch * stretch * stretch)
        sparsities[pair] = max(start_traits[start, SPARSITY], end_traits[end, SPARSITY])
        lengths[pair] = distance / np.sqrt(start_traits[start, CROWDING] * end_traits[end, CROWDING])
    return Links(starts, ends, strengths, strengths * sparsities), lengths, sparsities
