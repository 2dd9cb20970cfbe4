"""The pass over all rows: count them into cells drawn from the sample, and catch those that fit no cell."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Sample, Tally
from cluster_lib.kernels.compiled import Flags, Floats, Ints
from cluster_lib.kernels.kmeans import random_cells
from cluster_lib.kernels.nearest import nearest_centre

CELLS, ROWS_PER_CELL, LLOYD_STEPS = 200, 10, 5
# A cell with fewer sample rows may itself be a rare group or an outlier, so it does not count as seen.
LEAST_CELL_ROWS = 5
# A row is a stray beyond this multiple of the 99th percentile of the sample's distances to their cells.
REACH_FACTOR = 1.5
# Strays nearer than this many reaches are often the thin tail of a cluster.
WILD_REACHES = 10
MOST_STRAYS, STRAY_BYTES = 2000, 32 * 2**20
# Distances are summed as integers in this many steps of the reach, so that sums merge exactly.
DISTANCE_STEPS = 2**20


@dataclass(frozen=True)
class Cells:
    centres: Floats
    reach: float

    def wild(self, points: Floats) -> Flags:
        return np.sqrt(nearest_centre(points, self.centres)[1]) > WILD_REACHES * self.reach


@dataclass(frozen=True)
class Census:
    cell_rows: Ints
    cell_distance_steps: Ints
    stray_rows: int
    strays: Tally
    """The strays with the smallest hashes."""


def draw_cells(sample: Sample, seed: int) -> Cells:
    count = min(CELLS, len(sample) // ROWS_PER_CELL + 1)
    even = np.ones(len(sample))
    centres, cells = random_cells(sample.rows, even, count, LLOYD_STEPS, np.random.default_rng(seed))
    centres = centres[np.bincount(cells) >= min(LEAST_CELL_ROWS, len(sample) / len(centres))]
    distances = np.sqrt(nearest_centre(sample.rows, centres)[1])
    return Cells(centres, max(REACH_FACTOR * float(np.quantile(distances, 0.99, method="lower")), 1e-150))


def take_census(points: Blocks[Floats], cells: Cells, seed: int) -> Census | None:
    most_strays = min(MOST_STRAYS, STRAY_BYTES // cells.centres[0].nbytes)
    return points.summarise(partial(_count_block, cells, most_strays, seed), partial(_merge, most_strays))


def _count_block(cells: Cells, most_strays: int, seed: int, points: Floats) -> Census:
    nearest, squared_distances = nearest_centre(points, cells.centres)
    distances = np.sqrt(squared_distances)
    near = distances <= cells.reach
    steps = np.rint(distances[near] / cells.reach * DISTANCE_STEPS)
    return Census(
        np.bincount(nearest[near], minlength=len(cells.centres)),
        np.bincount(nearest[near], steps, len(cells.centres)).astype(np.int64),
        int((~near).sum()),
        Tally.of(points[~near], seed)[:most_strays],
    )


def _merge(most_strays: int, parts: list[Census]) -> Census:
    return Census(
        np.sum([part.cell_rows for part in parts], axis=0),
        np.sum([part.cell_distance_steps for part in parts], axis=0),
        sum(part.stray_rows for part in parts),
        Tally.merge([part.strays for part in parts], most_strays),
    )
