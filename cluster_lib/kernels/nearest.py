"""The nearest centre of each row."""

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel, vector_kernel
from cluster_lib.kernels.distances import (
    Screen,
    candidate_lists,
    keep_nearest,
    load_tile,
    screen_of,
    shortlist_bound,
    squared_distance,
)

# A tile of scores against a few hundred centres stays in the second-level cache.
TILE_ROWS = 128
_NO_GROUPS = np.empty(0, np.int64)


def nearest_centre(rows: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest centre (the first, on a tie) and its squared distance, exactly."""
    return nearest_foreign(rows, centres, _NO_GROUPS, _NO_GROUPS)


def nearest_foreign(
    rows: Floats, centres: Floats, row_groups: Ints, centre_groups: Ints
) -> tuple[Ints, Floats]:
    """As `nearest_centre`, among the centres outside each row's own group, of which there must be one."""
    centres = np.ascontiguousarray(centres, np.float64)
    return _search(
        np.ascontiguousarray(rows, np.float64), centres, screen_of(centres), row_groups, centre_groups
    )


@kernel
def _search(
    rows: Floats, centres: Floats, screen: Screen, row_groups: Ints, centre_groups: Ints
) -> tuple[Ints, Floats]:
    nearest = np.empty(len(rows), np.int32)
    distances = np.empty(len(rows))
    tile = np.zeros((TILE_ROWS, rows.shape[1] + 1), np.float32)
    norms = np.empty(TILE_ROWS)
    scores = np.empty((TILE_ROWS, len(centres)), np.float32)
    for start in range(0, len(rows), TILE_ROWS):
        count = min(TILE_ROWS, len(rows) - start)
        load_tile(rows[start : start + count], screen, tile, norms)
        np.dot(tile[:count], screen.table, scores[:count])
        for offset in range(count):
            row = start + offset
            for centre in range(len(centre_groups)):
                if centre_groups[centre] == row_groups[row]:
                    scores[offset, centre] = 3e38
            bound = shortlist_bound(_least(scores, offset), norms[offset], screen.rounding)
            candidates, winner = _shortlist(scores, offset, bound)
            if candidates > 1:
                least = np.inf
                for centre in range(len(centres)):
                    if scores[offset, centre] <= bound:
                        distance = squared_distance(rows, row, centres, centre)
                        if distance < least:
                            least, winner = distance, centre
            nearest[row] = winner
            distances[row] = squared_distance(rows, row, centres, winner)
    return nearest, distances


@vector_kernel
def _least(scores: Floats, row: int) -> float:
    least = scores[row, 0]
    for column in range(scores.shape[1]):
        least = scores[row, column] if scores[row, column] < least else least
    return least


@vector_kernel
def _shortlist(scores: Floats, row: int, bound: np.float32) -> tuple[int, int]:
    """How many scores are within the bound, and the sum of their positions: the winner, if there is one."""
    count, positions = np.int32(0), np.int32(0)
    for column in range(scores.shape[1]):
        within = scores[row, column] <= bound
        count = np.int32(count + np.int32(within))
        positions = np.int32(positions + (np.int32(column) if within else np.int32(0)))
    return int(count), int(positions)


def nearest_rows(rows: Floats, targets: Floats, count: int) -> tuple[Ints, Floats]:
    """Each row's `count` nearest targets and their squared distances, nearest first, exactly."""
    targets = np.ascontiguousarray(targets, np.float64)
    return _search_several(np.ascontiguousarray(rows, np.float64), targets, screen_of(targets), count)


@kernel
def _search_several(rows: Floats, targets: Floats, screen: Screen, count: int) -> tuple[Ints, Floats]:
    nearest = np.zeros((len(rows), count), np.int32)
    distances = np.full((len(rows), count), np.inf)
    tile = np.zeros((TILE_ROWS, rows.shape[1] + 1), np.float32)
    norms = np.empty(TILE_ROWS)
    scores = np.empty((TILE_ROWS, len(targets)), np.float32)
    lane_minima = np.empty(min(len(targets), max(32, 4 * count)), np.float32)
    found, found_at = candidate_lists(count)
    for start in range(0, len(rows), TILE_ROWS):
        filled = min(TILE_ROWS, len(rows) - start)
        load_tile(rows[start : start + filled], screen, tile, norms)
        np.dot(tile[:filled], screen.table, scores[:filled])
        for offset in range(filled):
            row = start + offset
            # The count-th lowest of the lanes' minima bounds the count-th lowest score, and is cheap.
            _fold_minima(scores[offset], lane_minima)
            bound = shortlist_bound(_nth_lowest(lane_minima, count), norms[offset], screen.rounding)
            held = 0
            for lane in range(len(lane_minima)):
                for target in range(
                    lane, len(targets) if lane_minima[lane] <= bound else 0, len(lane_minima)
                ):
                    if scores[offset, target] <= bound:
                        if held == 3 * count:
                            held = keep_nearest(found, found_at, held, nearest, distances, row)
                        found[held], found_at[held] = target, squared_distance(rows, row, targets, target)
                        held += 1
            keep_nearest(found, found_at, held, nearest, distances, row)
    return nearest, distances


@vector_kernel
def _fold_minima(scores: Floats, minima: Floats) -> None:
    lanes = len(minima)
    for lane in range(lanes):
        minima[lane] = scores[lane]
    for start in range(lanes, len(scores), lanes):
        part = scores[start : start + lanes]
        for lane in range(len(part)):
            minima[lane] = part[lane] if part[lane] < minima[lane] else minima[lane]


@vector_kernel
def _nth_lowest(values: Floats, n: int) -> float:
    """By counting, which has no branches to mispredict."""
    best = np.float32(3e38)
    for value in values:
        at_most = np.int32(0)
        for other in range(len(values)):
            at_most = np.int32(at_most + np.int32(values[other] <= value))
        best = value if (at_most >= n) & (value < best) else best
    return float(best)
