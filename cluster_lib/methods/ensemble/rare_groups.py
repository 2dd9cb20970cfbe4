"""Rare groups: small, far islands in the census, which the sample barely sees and Ncut would not cut off."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.nearest import nearest_centre
from cluster_lib.methods.ensemble.census import DISTANCE_STEPS, Cells, Census

# Fewer rows than this are outliers, not a group.
LEAST_ROWS = 10
# An island lies across a wide gap, so a few of its nodes mark it well enough.
MARKS_PER_ISLAND = 32
MAINLAND = -1


@dataclass(frozen=True)
class Islands:
    """Marked places. A row belongs where its nearest mark does."""

    marks: Floats
    mark_islands: Ints
    sizes: Floats
    """Rows per island, falling."""

    def locate(self, points: Floats) -> tuple[Ints, Floats]:
        """Each point's island or MAINLAND, and its distance to the mark."""
        nearest, squared_distances = nearest_centre(points, self.marks)
        return self.mark_islands[nearest], np.sqrt(squared_distances)

    def heaviest(self, count: int) -> "Islands":
        return Islands(
            self.marks, np.where(self.mark_islands < count, self.mark_islands, MAINLAND), self.sizes[:count]
        )


def find_islands(cells: Cells, census: Census, most_rows: float) -> Islands:
    """Single linkage over cells and strays. An island is a light subtree whose way out is long for it."""
    nodes = np.vstack([cells.centres, census.strays.rows])
    copies = census.strays.counts
    seen = np.r_[census.cell_rows, copies]
    masses = np.r_[census.cell_rows, copies * (census.stray_rows / max(copies.sum(), 1))]
    mean_steps = census.cell_distance_steps / np.maximum(census.cell_rows, 1)
    radii = np.r_[mean_steps * cells.reach / DISTANCE_STEPS, np.zeros(len(copies))]

    found = _detached_subtrees(nodes, seen, masses, radii, cells.reach, most_rows) if len(nodes) > 1 else []
    found.sort(key=lambda island: -masses[island].sum())
    islands = np.full(len(nodes), MAINLAND)
    marked = (np.arange(len(nodes)) < len(cells.centres)) | (seen >= LEAST_ROWS)  # cells and piles
    for index, island in enumerate(found):
        islands[island] = index
        marked[sorted(island)[:MARKS_PER_ISLAND]] = True
    return Islands(nodes[marked], islands[marked], np.array([masses[island].sum() for island in found]))


def _detached_subtrees(
    nodes: Floats, seen: Ints, masses: Floats, radii: Floats, reach: float, most_rows: float
) -> list[list[int]]:
    distances = pdist(nodes)
    to_nearest = np.partition(squareform(distances), 1, axis=1)[:, 1]
    places = np.where(radii > 0, masses, masses / np.maximum(seen, 1))  # a pile is one place
    spacing = np.quantile(to_nearest, 0.9, weights=places + 1e-9, method="inverted_cdf")
    # Distances concentrate in many dimensions, so there a smaller ratio is already a gap.
    gap_ratio = max(1.5, 1 + 16 / nodes.shape[1])

    # Strays start at the reach even where a tail runs on unbroken, so the way out must be clearly longer.
    least_way_out = max(reach * (1 + 0.5 / nodes.shape[1]), 2 * spacing)

    def is_island(subtree: list[int], length: float, way_out: float) -> bool:
        return (
            way_out > least_way_out
            and seen[subtree].sum() >= LEAST_ROWS
            and masses[subtree].sum() < most_rows
            and way_out > gap_ratio * max(length / max(len(subtree) - 1, 1), radii[subtree].max())
        )

    subtrees = [[node] for node in range(len(nodes))]
    lengths = [0.0] * len(nodes)
    islands: list[list[list[int]]] = [[] for _ in nodes]
    for left, right, edge, _ in linkage(distances, "single"):
        sides = int(left), int(right)
        subtrees.append(subtrees[sides[0]] + subtrees[sides[1]])
        lengths.append(lengths[sides[0]] + lengths[sides[1]] + edge)
        islands.append([])
        for side in sides:  # of nested islands, the outer one stays
            islands[-1] += (
                [subtrees[side]] if is_island(subtrees[side], lengths[side], edge) else islands[side]
            )
    return islands[-1]
