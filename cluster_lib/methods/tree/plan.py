"""How the work is sized: the hyperspheres, and how far their trees shrink."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Sample, Tally
from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.kdtree import MOST_DIMENSIONS
from cluster_lib.methods.tree.hyperspheres import MOST_SPHERES, Hyperspheres, sized_spheres, spheres_of_radii
from cluster_lib.methods.tree.settings import TreeSettings

# A sphere holds from this many rows, below which one exact tree is quick, to this many, which fit the cache.
FEWEST_SPHERE_ROWS, USUAL_SPHERE_ROWS, SPHERES_FOR_PARALLELISM = 12_000, 64_000, 16
# Spheres grow to this size before more of them, and so a larger sample, are needed.
SPHERE_BYTES, BYTES_PER_ROW = 512 * 2**20, 1200
SAMPLE_ROWS_PER_SPHERE = 50
# The driver's graph: enough super-nodes for fine borders, in bounded memory.
FEWEST_NODES, MOST_NODES, ROWS_PER_NODE, NODE_BYTES = 20_000, 100_000, 100, 48 * 2**20
# Comparing all pairs, in multiplications: small inputs get exact trees, and large ones stay linear.
PRODUCT_BUDGET, FEWEST_EXACT_ROWS = 4e10, 2000
# Narrower rows are compared no faster, as sifting the products then costs more than making them.
LEAST_PRODUCT_WIDTH = 32


@dataclass(frozen=True)
class Plan:
    spheres: Hyperspheres
    node_share: float
    """Super-nodes per distinct row."""
    exact_rows: float
    """A sphere with many more rows is searched through inner spheres of this size."""
    unit: float
    """A typical distance. Lengths are measured in it, so that they fit float32."""
    seed: int


def make_plan(points: Blocks[Floats], sample: Sample, settings: TreeSettings) -> Plan:
    distinct, width = len(sample) * sample.distinct_per_row, sample.rows.shape[1]
    if settings.t1 is not None and settings.t2 is not None:
        spheres = spheres_of_radii(sample, settings.t1, settings.t2)
    else:
        spheres = _automatic_spheres(points, sample, distinct, settings.seed)
    nodes = min(np.clip(distinct / ROWS_PER_NODE, FEWEST_NODES, MOST_NODES), NODE_BYTES / (8 * width))
    affordable = PRODUCT_BUDGET / (distinct * max(width, LEAST_PRODUCT_WIDTH))
    exact_rows = np.clip(affordable, FEWEST_EXACT_ROWS, FEWEST_SPHERE_ROWS)
    spread = np.linalg.norm(sample.rows - np.median(sample.rows, axis=0), axis=1)
    return Plan(
        spheres,
        min(max(nodes, 4 * (settings.k or 1)) / distinct, 1.0),
        np.inf if width <= MOST_DIMENSIONS else float(exact_rows),
        float(np.median(spread[spread > 0])) if spread.any() else 1.0,
        settings.seed,
    )


def _automatic_spheres(points: Blocks[Floats], sample: Sample, distinct: float, seed: int) -> Hyperspheres:
    rows = sample.rows
    usual = np.clip(distinct / SPHERES_FOR_PARALLELISM, FEWEST_SPHERE_ROWS, USUAL_SPHERE_ROWS)
    largest = SPHERE_BYTES / (4 * rows[0].nbytes + BYTES_PER_ROW)
    wanted = max(min(distinct / usual, len(rows) // SAMPLE_ROWS_PER_SPHERE), distinct / largest)
    count = min(int(np.ceil(wanted)), MOST_SPHERES)
    size = min(count * SAMPLE_ROWS_PER_SPHERE, 4 * NODE_BYTES // rows[0].nbytes)
    if count > 1 and size > len(rows):
        drawn = points.summarise(lambda block: Tally.of(block, seed)[:size], partial(Tally.merge, most=size))
        rows = rows if drawn is None else drawn.rows
    return sized_spheres(rows, count, seed)
