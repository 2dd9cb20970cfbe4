"""Minimum spanning trees: Boruvka's method on points, and Kruskal's on a list of edges."""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.neighbours import Search, WaysOut


class Edges(NamedTuple):
    starts: Ints
    ends: Ints
    lengths: Floats

    def take(self, chosen: Ints) -> "Edges":
        return Edges(self.starts[chosen], self.ends[chosen], self.lengths[chosen])

    def renumbered(self, names: Ints) -> "Edges":
        return Edges(names[self.starts], names[self.ends], self.lengths)


def all_edges(parts: list[Edges]) -> Edges:
    return Edges(*map(np.concatenate, zip(*parts, strict=True)))


def boruvka(search: Search, components: Ints, seekers: Ints, neighbours: Ints, distances: Floats) -> Edges:
    """The shortest edges that join the components (each named by one of its points; -1 is left out).

    `seekers` are the points of all components, with their nearest points and squared distances. These lists
    may be empty, but spare nearly all the searching.
    """
    components = components.astype(np.int64)
    missing = int((components == np.arange(len(components))).sum()) - 1
    edges = Edges(np.empty(missing, np.int64), np.empty(missing, np.int64), np.empty(missing))
    cursors, at_least = np.zeros(len(seekers), np.int32), np.zeros(len(components))
    if distances.shape[1]:
        at_least[seekers] = distances[:, -1]
    while missing:
        best, unsure = _ways_out_in_lists(components, seekers, neighbours, distances, cursors, at_least)
        if len(unsure):
            search.improve(best, components, unsure, at_least)
        missing = _join(components, best, edges, missing)
    return edges


@kernel
def _ways_out_in_lists(
    components: Ints, seekers: Ints, neighbours: Ints, distances: Floats, cursors: Ints, at_least: Floats
) -> tuple[WaysOut, Ints]:
    """Also returns the points whose lists are used up, yet which might do better."""
    count, listed = len(components), neighbours.shape[1]
    lengths, sources, targets = np.full(count, np.inf), np.full(count, -1), np.full(count, -1)
    sizes = np.zeros(count, np.int64)
    for row, point in enumerate(seekers):
        own, cursor = components[point], cursors[row]
        sizes[own] += 1
        while cursor < listed:
            other = components[neighbours[row, cursor]]
            if other != own and other >= 0:
                if distances[row, cursor] < lengths[own]:
                    lengths[own], sources[own], targets[own] = (
                        distances[row, cursor],
                        point,
                        neighbours[row, cursor],
                    )
                break
            cursor += 1
        cursors[row] = cursor
    largest = sizes.argmax()
    sources[largest] = -1  # the others will reach it, which spares the dearest search
    unsure, unsure_count = np.empty(len(seekers), np.int64), 0
    for row, point in enumerate(seekers):
        unsure[unsure_count] = point
        own = components[point]
        unsure_count += (cursors[row] == listed) & (own != largest) & (at_least[point] < lengths[own])
    return (lengths, sources, targets), unsure[:unsure_count]


@kernel
def _join(components: Ints, best: WaysOut, edges: Edges, missing: int) -> int:
    lengths, sources, targets = best
    for component in range(len(components)):
        if sources[component] >= 0 and unite(components, sources[component], targets[component]):
            missing -= 1
            edges.starts[missing], edges.ends[missing] = sources[component], targets[component]
            edges.lengths[missing] = np.sqrt(lengths[component])
    for point in range(len(components)):
        if components[point] >= 0:
            components[point] = root_of(components, point)
    return missing


def kruskal(nodes: int, edges: Edges) -> tuple[Ints, Ints]:
    """Which edges form a minimum spanning forest, and each node's component, named by one of its nodes."""
    return _kruskal(
        nodes, edges.starts.astype(np.int64), edges.ends.astype(np.int64), np.argsort(edges.lengths)
    )


@kernel
def _kruskal(nodes: int, starts: Ints, ends: Ints, order: Ints) -> tuple[Ints, Ints]:
    parents, chosen, count = np.arange(nodes), np.empty(nodes, np.int64), 0
    for edge in order:
        if unite(parents, starts[edge], ends[edge]):
            chosen[count] = edge
            count += 1
    for node in range(nodes):
        parents[node] = root_of(parents, node)
    return chosen[:count], parents


@kernel
def root_of(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def unite(parents: Ints, one: int, other: int) -> bool:
    """Whether the two were apart."""
    one, other = root_of(parents, one), root_of(parents, other)
    parents[max(one, other)] = min(one, other)
    return one != other
