"""Exact distances, and the float32 screen that spares us most of them.

Searches multiply matrices in float32 to shortlist candidates, then settle among those in float64. The
shortlist allows for the worst rounding, so a result never depends on the batch, the BLAS or its threads.
"""

from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel, vector_kernel

# A row with a larger squared norm could overflow float32, so it skips the screen.
SCREEN_LIMIT = 1e30


class Screen(NamedTuple):
    """Targets prepared so that [x, 1] @ table is |x - target|^2 - |x|^2 or just under, in screen units."""

    origin: Floats
    zoom: float
    table: Floats
    rounding: float


def screen_of(targets: Floats) -> Screen:
    origin = np.median(targets[:: len(targets) // 64 + 1], axis=0)
    moved = targets - origin
    zoom = 1 / (float(np.abs(moved).max()) or 1.0)
    moved *= zoom
    rounding = (targets.shape[1] + 4) * float(np.finfo(np.float32).eps)
    table = np.empty((targets.shape[1] + 1, len(targets)), np.float32)
    table[:-1] = -2 * moved.T
    table[-1] = np.einsum("ij,ij->i", moved, moved) * (1 - rounding)
    return Screen(origin, zoom, table, rounding)


@vector_kernel
def load_tile(rows: Floats, screen: Screen, tile: Floats, norms: Floats) -> None:
    """Fill `tile` with the rows in screen units, and `norms` with their squared norms."""
    width = rows.shape[1]
    origin, zoom = screen.origin, screen.zoom
    for row in range(len(rows)):
        norm = 0.0
        for column in range(width):
            value = (rows[row, column] - origin[column]) * zoom
            tile[row, column] = value
            norm += value * value
        norms[row] = norm
        tile[row, width] = 1
        if norm > SCREEN_LIMIT:
            tile[row] = 0


@kernel
def shortlist_bound(score: float, norm: float, rounding: float) -> np.float32:
    """No target scoring above this can be as near as the one that scored `score`."""
    return np.float32(score + 12 * rounding * (min(norm, SCREEN_LIMIT) + abs(score)) + 1e-30)


@vector_kernel
def squared_distance(left: Floats, i: int, right: Floats, j: int) -> float:
    total = 0.0
    for column in range(left.shape[1]):
        step = left[i, column] - right[j, column]
        total += step * step
    return total


@kernel
def candidate_lists(count: int) -> tuple[Ints, Floats]:
    """Room for the candidates of `keep_nearest`: three times the count, a leaf's worth, and padding."""
    return np.empty(3 * count + 80, np.int32), np.empty(3 * count + 80)


@vector_kernel
def keep_nearest(found: Ints, found_at: Floats, held: int, nearest: Ints, distances: Floats, row: int) -> int:
    """Sort the nearest of `held` candidates into a row's lists, drop the rest, and return how many stay.

    Ranking by counting is quadratic, but has no branches to mispredict, which wins on short lists.
    """
    count = nearest.shape[1]
    for rank in range(count):
        nearest[row, rank] = -1
    padded = (held + 15) // 16 * 16  # whole SIMD rounds only
    for spare in range(16):
        found_at[held + spare] = np.inf
    for candidate in range(np.uint64(held)):
        distance, rank = found_at[candidate], 0
        for other in range(np.uint64(padded)):
            rank += found_at[other] < distance
        while rank < count and nearest[row, rank] >= 0:
            rank += 1
        if rank < count:
            nearest[row, rank], distances[row, rank] = found[candidate], distance
    for rank in range(count):
        found[rank], found_at[rank] = nearest[row, rank], distances[row, rank]
    return count
