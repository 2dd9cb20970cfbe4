"""Stage 2: within one hypersphere, the home rows' nearest neighbours and their minimum spanning tree."""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Flags, Floats, Ints
from cluster_lib.kernels.neighbours import search_among
from cluster_lib.kernels.spanning_tree import Edges, all_edges, boruvka
from cluster_lib.methods.tree.bridges import bridged_tree
from cluster_lib.methods.tree.hyperspheres import sized_spheres

# Fewer make the links too patchy to tell a neck from a chance gap.
NEIGHBOURS = 15
# Inner spheres are drawn from this many rows each.
ROWS_PER_INNER_SPHERE = 200


class SphereTree(NamedTuple):
    """Rows are numbered home rows first, in an order that keeps near ones together."""

    rows: Ints
    """The position of each among the sphere's points."""
    neighbours: Ints
    distances: Floats
    """Home rows x neighbours. A lone row is its own neighbour."""
    edges: Edges


def grow_tree(points: Floats, at_home: Flags, exact_rows: float, seed: int) -> SphereTree:
    if at_home.sum() * len(points) <= 2 * exact_rows**2:
        return exact_tree(points, at_home)
    return _tree_through_inner_spheres(points, at_home, exact_rows, seed)


def exact_tree(points: Floats, at_home: Flags) -> SphereTree:
    search = search_among(points)
    is_home = at_home[search.order]
    home = np.flatnonzero(is_home)
    neighbours, squares = search.nearest(search.points[home], min(NEIGHBOURS + 1, len(points)))
    edges = boruvka(search, np.where(is_home, np.arange(len(points)), -1), home, neighbours, squares)
    places = np.r_[home, np.flatnonzero(~is_home)]
    numbers = _inverse(places)
    others = slice(min(1, len(points) - 1), None)  # the nearest of all is the row itself
    return SphereTree(
        search.order[places],
        numbers[neighbours[:, others]],
        np.sqrt(squares[:, others]),
        edges.renumbered(numbers),
    )


def _tree_through_inner_spheres(points: Floats, at_home: Flags, exact_rows: float, seed: int) -> SphereTree:
    """Comparing all pairs would cost too much, so split the sphere as the whole input was split."""
    rows, home_count = np.argsort(~at_home, kind="stable"), int(at_home.sum())
    count = int(np.ceil(len(points) / exact_rows))
    spheres = sized_spheres(points[: count * ROWS_PER_INNER_SPHERE], count, seed)
    points = points[rows]
    homes, members_of = spheres.members(points)

    neighbours, distances = np.empty((home_count, NEIGHBOURS), np.int32), np.empty((home_count, NEIGHBOURS))
    candidates = []
    for sphere, members in enumerate(members_of):
        if len(members) <= NEIGHBOURS:  # too few to supply neighbours, so look everywhere
            members = np.arange(len(points))
        if (inner_home := (homes[members] == sphere) & (members < home_count)).any():
            inner = exact_tree(points[members], inner_home)
            numbers = members[inner.rows]
            own = numbers[: len(inner.neighbours)]
            neighbours[own], distances[own] = numbers[inner.neighbours], inner.distances
            candidates.append(inner.edges.renumbered(numbers))

    starts, ranks = np.nonzero(neighbours < home_count)
    links = Edges(starts, neighbours[starts, ranks], distances[starts, ranks])
    candidates.append(links.take(np.flatnonzero(homes[links.starts] != homes[links.ends])))
    edges = all_edges(candidates)
    chosen, bridges = bridged_tree(points[:home_count], edges)
    return SphereTree(rows, neighbours, distances, all_edges([edges.take(chosen), bridges]))


def _inverse(permutation: Ints) -> Ints:
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation))
    return inverse
