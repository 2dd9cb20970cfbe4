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

TILE_ROWS, SLAB_CENTRES = 128, 256
_BARRED = np.float32(3e38)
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
    # Rows lie along the SIMD lanes. Centres come a slab at a time, so that their scores stay in the cache.
    scores = np.empty((SLAB_CENTRES, TILE_ROWS), np.float32)
    lowest, second = np.empty(TILE_ROWS, np.float32), np.empty(TILE_ROWS, np.float32)
    winners, table = np.empty(TILE_ROWS, np.int32), screen.table.T.copy()
    for start in range(0, len(rows), TILE_ROWS):
        filled = min(TILE_ROWS, len(rows) - start)
        load_tile(rows[start : start + filled], screen, tile, norms)
        lowest[:], second[:], winners[:] = _BARRED, _BARRED, 0
        for first in range(0, len(centres), SLAB_CENTRES):
            slab = scores[: min(SLAB_CENTRES, len(centres) - first)]
            np.dot(table[first : first + len(slab)], tile.T, slab)
            if len(centre_groups):
                _bar_own_groups(slab, row_groups[start : start + filled], centre_groups[first:])
            padded = scores[: (len(slab) + 3) // 4 * 4]
            padded[len(slab) :] = _BARRED
            _track_two_lowest(padded, first, lowest, second, winners)
        for lane in range(filled):
            row, winner = start + lane, winners[lane]
            bound = shortlist_bound(lowest[lane], norms[lane], screen.rounding)
            if second[lane] <= bound:
                least, rescored = np.inf, np.dot(table, tile[lane])
                for centre in range(len(centres)):
                    barred = len(centre_groups) and centre_groups[centre] == row_groups[row]
                    if rescored[centre] <= bound and not barred:
                        distance = squared_distance(rows, row, centres, centre)
                        if distance < least:
                            least, winner = distance, centre
            nearest[row], distances[row] = winner, squared_distance(rows, row, centres, winner)
    return nearest, distances


@vector_kernel
def _bar_own_groups(scores: Floats, row_groups: Ints, centre_groups: Ints) -> None:
    for centre in range(len(scores)):
        for lane in range(len(row_groups)):
            scores[centre, lane] = (
                _BARRED if row_groups[lane] == centre_groups[centre] else scores[centre, lane]
            )


@vector_kernel
def _track_two_lowest(scores: Floats, first: int, lowest: Floats, second: Floats, winners: Ints) -> None:
    """Four centres to a round, as the stores cost more than the comparisons."""
    for centre in range(0, len(scores), 4):
        for lane in range(scores.shape[1]):
            best, runner_up, winner = lowest[lane], second[lane], winners[lane]
            for step in range(4):
                score = scores[centre + step, lane]
                winner = np.int32(first + centre + step) if score < best else winner
                best, runner_up = min(score, best), min(runner_up, max(score, best))
            lowest[lane], second[lane], winners[lane] = best, runner_up, winner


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
