"""On executors: rows go to their hyperspheres, then links to guests go to the guests' homes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Tally, sorted_runs
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.hashing import Hashes
from cluster_lib.kernels.rooted_tree import group_by
from cluster_lib.kernels.spanning_tree import Edges
from cluster_lib.methods.tree.links import (
    home_pairs,
    in_units,
    row_traits,
    weigh_pairs,
)
from cluster_lib.methods.tree.plan import Plan
from cluster_lib.methods.tree.shrinking import Shrunk, shrink
from cluster_lib.methods.tree.sphere_trees import SphereTree, grow_tree
from cluster_lib.methods.tree.ties import merge_ties, strongest_ties, ties_of


class Residents(NamedTuple):
    """Distinct rows of one sphere, guests included."""

    hashes: Hashes
    rows: Floats
    counts: Ints
    homes: Ints


class Directory(NamedTuple):
    """A shrunk sphere, with what other spheres need to know of its rows, in the order of their hashes."""

    shrunk: Shrunk
    hashes: Hashes
    nodes: Ints
    traits: Floats


class GuestLinks(NamedTuple):
    """Links from one sphere's rows to its guests from one other sphere."""

    sphere: int
    nodes: Ints
    traits: Floats
    guests: Hashes
    distances: Floats


def shrink_all_spheres(points: Blocks[Floats], plan: Plan) -> list[Shrunk]:
    grown = points.regroup(partial(route_rows, plan), partial(grow_and_shrink, plan), len(plan.spheres))
    tied = grown.regroup(iter, partial(tie_to_other_spheres, plan), len(plan.spheres))
    spheres = tied.summarise(list, lambda lists: [shrunk for one in lists for shrunk in one])
    return sorted(spheres or [], key=lambda shrunk: shrunk.sphere)


def route_rows(plan: Plan, points: Floats) -> Iterator[tuple[int, Residents]]:
    """Copies of a row travel as one, so that a pile makes no giant task."""
    tally = Tally.of(points, plan.seed)
    homes, members_of = plan.spheres.members(tally.rows)
    for sphere, members in enumerate(members_of):
        if len(members):
            yield (
                sphere,
                Residents(tally.hashes[members], tally.rows[members], tally.counts[members], homes[members]),
            )


def grow_and_shrink(
    plan: Plan, sphere: int, parcels: list[Residents]
) -> list[tuple[int, Directory | GuestLinks]]:
    """The sphere's directory, addressed to itself, and its links to guests, addressed to their homes."""
    residents = _united(parcels)
    if not (at_home := residents.homes == sphere).any():
        return []
    tree = grow_tree(residents.rows, at_home, plan.exact_rows, plan.seed)
    home = tree.rows[: len(tree.neighbours)]
    distances = in_units(tree.distances, plan.unit) if len(at_home) > 1 else np.ones((1, 1))
    traits = row_traits(tree.neighbours, distances, residents.counts[tree.rows].astype(float))
    edges = tree.edges._replace(lengths=in_units(tree.edges.lengths, plan.unit))
    pairs = home_pairs(tree.neighbours, distances)

    shrunk, nodes = shrink(plan, sphere, residents.rows[home], residents.counts[home], traits, edges, pairs)
    by_hash = np.argsort(home)
    directory = Directory(
        shrunk, residents.hashes[home[by_hash]], nodes[by_hash], traits[by_hash].astype(np.float32)
    )
    return [(sphere, directory), *_guest_links(sphere, residents, tree, distances, nodes, traits)]


def _united(parcels: list[Residents]) -> Residents:
    hashes, rows, counts, homes = map(np.concatenate, zip(*parcels, strict=True))
    order, starts = sorted_runs(hashes)
    first = order[starts]
    return Residents(hashes[first], rows[first], np.add.reduceat(counts[order], starts), homes[first])


def _guest_links(
    sphere: int, residents: Residents, tree: SphereTree, distances: Floats, nodes: Ints, traits: Floats
) -> Iterator[tuple[int, GuestLinks]]:
    entries = np.flatnonzero(tree.neighbours >= len(tree.neighbours))
    rows, guests = entries // distances.shape[1], tree.rows[tree.neighbours.ravel()[entries]]
    homes = residents.homes[guests]
    starts, by_home = group_by(homes, int(residents.homes.max()) + 1)
    for home in np.flatnonzero(np.diff(starts)):
        own = by_home[starts[home] : starts[home + 1]]
        yield (
            int(home),
            GuestLinks(
                sphere,
                nodes[rows[own]],
                traits[rows[own]].astype(np.float32),
                residents.hashes[guests[own]],
                distances.ravel()[entries[own]].astype(np.float32),
            ),
        )


def tie_to_other_spheres(plan: Plan, _sphere: int, parcels: list[Directory | GuestLinks]) -> list[Shrunk]:
    """Look up the rows that other spheres had as guests, and add those links to this sphere's ties."""
    directory = next((parcel for parcel in parcels if isinstance(parcel, Directory)), None)
    if directory is None:
        return []
    shrunk, traits = directory.shrunk, directory.traits.astype(float)
    ties, total, count = [shrunk.ties], shrunk.strength_total, shrunk.link_count
    for visit in sorted((one for one in parcels if isinstance(one, GuestLinks)), key=lambda one: one.sphere):
        places = np.searchsorted(directory.hashes, visit.guests).clip(max=len(traits) - 1)
        known = np.flatnonzero(directory.hashes[places] == visit.guests)
        pairs = Edges(places[known], known, visit.distances[known].astype(float))
        links, lengths, sparsities = weigh_pairs(
            pairs, np.ones(len(known)), traits, visit.traits.astype(float)
        )
        ties.append(ties_of(links, lengths, sparsities, directory.nodes, visit.nodes))
        total, count = total + links.strengths.sum(), count + len(known)
    merged = merge_ties(ties)
    if plan.node_share < 1:
        merged = strongest_ties(merged, len(shrunk.nodes.masses))
    return [replace(shrunk, ties=merged, strength_total=total, link_count=count)]
