"""An exact kd-tree, for neighbours in few dimensions."""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel, signed, vector_kernel
from cluster_lib.kernels.distances import candidate_lists, keep_nearest

# Beyond this many dimensions the boxes prune too little, and matrix products win.
MOST_DIMENSIONS = 6
_DEPTH = 64


class KdTree(NamedTuple):
    """A complete binary tree: node t has the children 2t + 1 and 2t + 2, and a run of the points."""

    order: Ints
    points: Floats
    columns: Floats
    runs: Ints
    boxes: Floats


def kd_tree(points: Floats) -> KdTree:
    leaf_size = 32 if points.shape[1] <= 4 else 64
    levels = int(np.ceil(np.log2(max(len(points) / leaf_size, 1))))
    reordered = np.array(points, np.float64, order="C")
    order, runs, boxes = _split_at_medians(reordered, 2 ** (levels + 1) - 1)
    return KdTree(order, reordered, np.ascontiguousarray(reordered.T), runs, boxes)


@kernel
def _split_at_medians(points: Floats, nodes: int) -> tuple[Ints, Ints, Floats]:
    order = np.arange(len(points))
    runs, boxes = np.empty((nodes, 2), np.int64), np.empty((nodes, 2, points.shape[1]))
    runs[0, 0], runs[0, 1] = 0, len(points)
    for node in range(nodes):
        start, end = runs[node, 0], runs[node, 1]
        widest, axis = -1.0, 0
        for column in range(points.shape[1]):
            low = high = points[start, column]
            for point in range(start, end):
                low, high = min(low, points[point, column]), max(high, points[point, column])
            boxes[node, 0, column], boxes[node, 1, column] = low, high
            if high - low > widest:
                widest, axis = high - low, column
        if 2 * node + 1 < nodes:
            middle = (start + end) // 2
            _select(points, order, axis, start, end, middle)
            runs[2 * node + 1, 0], runs[2 * node + 1, 1] = start, middle
            runs[2 * node + 2, 0], runs[2 * node + 2, 1] = middle, end
    return order, runs, boxes


@kernel
def _select(points: Floats, order: Ints, axis: int, start: int, end: int, middle: int) -> None:
    """Quickselect. Swapping every point, needed or not, beats mispredicting half the branches."""
    while end - start > 1:
        pivot = points[(start + end) // 2, axis]
        below = _move_forward(points, order, axis, start, end, pivot)
        if middle < below:
            end = below
        elif below > start:
            start = below
        else:  # the pivot is the least, so set it and its equals aside
            start = _move_forward(points, order, axis, start, end, np.nextafter(pivot, np.inf))
            if middle < start:
                return


@kernel
def _move_forward(points: Floats, order: Ints, axis: int, start: int, end: int, limit: float) -> int:
    place = np.uint64(start)
    for point in range(np.uint64(start), np.uint64(end)):
        is_below = points[point, axis] < limit
        for column in range(points.shape[1]):
            points[point, column], points[place, column] = points[place, column], points[point, column]
        order[point], order[place] = order[place], order[point]
        place += np.uint64(is_below)
    return signed(place)


@vector_kernel
def _to_box(queries: Floats, query: int, boxes: Floats, node: int) -> float:
    total = 0.0
    for column in range(queries.shape[1]):
        value = queries[query, column]
        outside = max(boxes[node, 0, column] - value, value - boxes[node, 1, column], 0.0)
        total += outside * outside
    return total


@vector_kernel
def _scan_leaf(
    queries: Floats, query: int, columns: Floats, start: int, count: int, distances: Floats
) -> None:
    for offset in range(np.uint64(count)):
        distances[offset] = 0.0
    for column in range(len(columns)):
        value = queries[query, column]
        for offset in range(np.uint64(count)):
            step = columns[column, np.uint64(start) + offset] - value
            distances[offset] += step * step


@vector_kernel
def _push_children(
    queries: Floats, query: int, boxes: Floats, node: int, stack: Ints, gaps: Floats, depth: int
) -> int:
    """The nearer child goes on top."""
    left, right = 2 * node + 1, 2 * node + 2
    to_left, to_right = _to_box(queries, query, boxes, left), _to_box(queries, query, boxes, right)
    left_first = to_left <= to_right
    stack[depth], gaps[depth] = right if left_first else left, max(to_left, to_right)
    stack[depth + 1], gaps[depth + 1] = left if left_first else right, min(to_left, to_right)
    return depth + 2


@kernel
def kd_nearest(tree: KdTree, queries: Floats, count: int) -> tuple[Ints, Floats]:
    """Each query's nearest points, as places in the tree's order, and their squared distances.

    It is fastest when consecutive queries are close, as the last answer then suggests how far to look.
    """
    nearest, distances = np.empty((len(queries), count), np.int32), np.empty((len(queries), count))
    stack, gaps, scanned = np.empty(_DEPTH, np.int64), np.empty(_DEPTH), np.empty(64)
    found, found_at = candidate_lists(count)
    _, _, columns, runs, boxes = tree
    for query in range(len(queries)):
        guess = 1.6 * distances[query - 1, count - 1] if query and count > 1 else np.inf
        for bound in (guess, 3 * guess, np.inf):
            stack[0], gaps[0], depth, held = 0, 0.0, 1, np.uint64(0)
            while depth:
                depth -= 1
                node = stack[depth]
                if gaps[depth] > bound:
                    continue
                if node < len(runs) // 2:
                    depth = _push_children(queries, query, boxes, node, stack, gaps, depth)
                    continue
                start, size = runs[node, 0], runs[node, 1] - runs[node, 0]
                _scan_leaf(queries, query, columns, start, size, scanned)
                for offset in range(np.uint64(size)):
                    if count == 1:
                        if scanned[offset] < bound or not held:
                            found[0], found_at[0] = start + signed(offset), scanned[offset]
                            held, bound = np.uint64(1), scanned[offset]
                    else:
                        found[held], found_at[held] = start + signed(offset), scanned[offset]
                        held += np.uint64(scanned[offset] <= bound)
                if held >= 3 * count:
                    held = np.uint64(keep_nearest(found, found_at, signed(held), nearest, distances, query))
                    bound = distances[query, count - 1]
            if held >= count:
                break
        keep_nearest(found, found_at, signed(held), nearest, distances, query)
    return nearest, distances


@kernel
def kd_nearest_foreign(
    tree: KdTree, components: Ints, seekers: Ints, at_least: Floats, best: tuple[Floats, Ints, Ints]
) -> None:
    """Improve each component's best way out (squared length, from, to) by searching from the seekers.

    Points are in the tree's order, and those of a negative component are ignored. `at_least` bounds each
    point's distance to another component from below, and is raised here.
    """
    _, points, columns, runs, boxes = tree
    lengths, sources, targets = best
    owners = _sole_components(runs, components)
    stack, gaps, scanned = np.empty(_DEPTH, np.int64), np.empty(_DEPTH), np.empty(64)
    for seeker in seekers:
        own = components[seeker]
        stack[0], gaps[0], depth = 0, at_least[seeker], 1
        while depth:
            depth -= 1
            node = stack[depth]
            if gaps[depth] >= lengths[own] or owners[node] == own or owners[node] == _NOBODY:
                continue
            if node < len(runs) // 2:
                depth = _push_children(points, seeker, boxes, node, stack, gaps, depth)
                continue
            start, size = runs[node, 0], runs[node, 1] - runs[node, 0]
            _scan_leaf(points, seeker, columns, start, size, scanned)
            for offset in range(size):
                other = components[start + offset]
                if scanned[offset] < lengths[own] and other != own and other >= 0:
                    lengths[own], sources[own], targets[own] = scanned[offset], seeker, start + offset
        at_least[seeker] = max(at_least[seeker], lengths[own])


_NOBODY, _SEVERAL = -1, -2


@kernel
def _sole_components(runs: Ints, components: Ints) -> Ints:
    """For each node, the one component of all its points, or _NOBODY, or _SEVERAL."""
    owners = np.full(len(runs), _NOBODY)
    for node in range(len(runs) - 1, -1, -1):
        if node >= len(runs) // 2:
            for point in range(runs[node, 0], runs[node, 1]):
                owners[node] = _shared(owners[node], max(components[point], _NOBODY))
        else:
            owners[node] = _shared(owners[2 * node + 1], owners[2 * node + 2])
    return owners


@kernel
def _shared(one: int, other: int) -> int:
    if one == other or other == _NOBODY:
        return one
    return other if one == _NOBODY else _SEVERAL
