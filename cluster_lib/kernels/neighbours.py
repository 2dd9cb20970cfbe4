"""Exact searches among fixed points: by kd-tree in few dimensions, by blocked matrix products in many."""

from typing import Protocol

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kdtree import MOST_DIMENSIONS, kd_nearest, kd_nearest_foreign, kd_tree
from cluster_lib.kernels.nearest import nearest_centre, nearest_foreign, nearest_rows

WaysOut = tuple[Floats, Ints, Ints]
"""Per component, the shortest edge known to leave it: its squared length, its start and its end."""


class Search(Protocol):
    """It keeps the points in an order of its own, to which all indices refer."""

    order: Ints
    points: Floats

    def nearest(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        """Each query's nearest points and their squared distances, nearest first."""

    def improve(self, best: WaysOut, components: Ints, seekers: Ints, at_least: Floats) -> None:
        """Search from the seekers for points of other, non-negative components, and raise `at_least`."""


def search_among(points: Floats) -> Search:
    return _KdSearch(points) if points.shape[1] <= MOST_DIMENSIONS else _ProductSearch(points)


class _KdSearch:
    def __init__(self, points: Floats) -> None:
        self._tree = kd_tree(points)
        self.order, self.points = self._tree.order, self._tree.points

    def nearest(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        return kd_nearest(self._tree, np.array(queries, np.float64, order="C"), count)

    def improve(self, best: WaysOut, components: Ints, seekers: Ints, at_least: Floats) -> None:
        kd_nearest_foreign(self._tree, components, seekers, at_least, best)


class _ProductSearch:
    def __init__(self, points: Floats) -> None:
        self.order: Ints = np.arange(len(points))
        self.points = points

    def nearest(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        if count > 1:
            return nearest_rows(queries, self.points, count)
        nearest, distances = nearest_centre(queries, self.points)
        return nearest[:, None], distances[:, None]

    def improve(self, best: WaysOut, components: Ints, seekers: Ints, at_least: Floats) -> None:
        lengths, sources, targets = best
        others = np.flatnonzero(components >= 0)
        nearest, at_least[seekers] = nearest_foreign(
            self.points[seekers], self.points[others], components[seekers], components[others]
        )
        order = np.argsort(at_least[seekers], kind="stable")
        seeking, firsts = np.unique(components[seekers[order]], return_index=True)
        better = at_least[seekers[order[firsts]]] < lengths[seeking]
        improved, winners = seeking[better], order[firsts[better]]
        lengths[improved] = at_least[seekers[winners]]
        sources[improved], targets[improved] = seekers[winners], others[nearest[winners]]
