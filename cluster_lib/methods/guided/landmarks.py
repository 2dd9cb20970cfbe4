"""Landmarks: any row is described by its weights on the few nearest."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array

from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Floats, vector_kernel
from cluster_lib.kernels.kmeans import random_cells
from cluster_lib.kernels.nearest import nearest_centre, nearest_rows

LLOYD_STEPS, NEAREST = 4, 6
# Wider rows are cut to this many principal components, as distances beyond them are mostly noise.
MOST_DIMENSIONS = 50
# The reach is this multiple of the 99th percentile of the sample's distances to their landmarks.
REACH_FACTOR = 2.0
# Weights fall off within this many reaches, or an isolated landmark would share its rows with far ones.
WIDEST = 5.0


@dataclass(frozen=True)
class View:
    """A way to measure distance: a factor per column, then perhaps a projection."""

    origin: Floats
    factors: Floats
    axes: Floats | None = None

    def of(self, points: Floats) -> Floats:
        scaled = (points - self.origin) * self.factors
        return scaled if self.axes is None else project(scaled, self.axes)


@dataclass(frozen=True)
class Landmarks:
    view: View
    places: Floats
    reach: float
    per_row: int

    def weights(self, points: Floats) -> tuple[csr_array, Floats]:
        """Points x landmarks, each row summing to 1; and each point's distance to the nearest, in reaches."""
        count = self.per_row
        nearest, squares = nearest_rows(self.view.of(points), self.places, count)
        starts = np.arange(0, nearest.size + 1, count, dtype=np.int32)
        weights = csr_array(
            (_soften(squares, (WIDEST * self.reach) ** 2).ravel(), nearest.ravel(), starts),
            (len(points), len(self.places)),
        )
        return weights, np.sqrt(squares[:, 0]) / self.reach


def landmark_count(k: int) -> int:
    """Ten for each cluster, falling to three for very many, as the embedding costs their number cubed."""
    return max(500, min(10 * k, 700 + 3 * k))


def place_landmarks(sample: Sample, grouped: Floats, factors: Floats, k: int, seed: int) -> Landmarks:
    """A grouped row beyond the reach of the sample's landmarks may be of a rare group, and gets its own."""
    view = View(np.median(sample.rows, axis=0), factors)
    if sample.rows.shape[1] > MOST_DIMENSIONS:
        view = View(view.origin, factors, _principal_axes(view.of(sample.rows)))
    rows, count = view.of(sample.rows), landmark_count(k)
    places = random_cells(rows, sample.weights, count, LLOYD_STEPS, np.random.default_rng(seed))[0]
    spacings = nearest_rows(places, places, min(2, len(places)))[1][:, -1]
    usual = max(
        np.quantile(nearest_centre(rows, places)[1], 0.99), np.quantile(spacings, 0.9, method="lower")
    )
    reach = max(REACH_FACTOR * float(np.sqrt(usual)), 1e-150)
    grouped = view.of(grouped)
    lonely = grouped[nearest_centre(grouped, places)[1] > reach**2]
    places = np.vstack([places, np.unique(lonely, axis=0)[:count]])
    # A row that leant on more landmarks than a cluster has would blur the clusters together.
    return Landmarks(view, places, reach, int(np.clip(len(places) // k, 1, NEAREST)))


def _principal_axes(rows: Floats) -> Floats:
    """Axes x columns. Long rows are shortened first, so that a wild one cannot claim an axis."""
    lengths = np.linalg.norm(rows, axis=1)
    rows = rows * np.minimum(np.quantile(lengths, 0.99, method="lower") / (lengths + 1e-300), 1)[:, None]
    rows -= rows.mean(axis=0)
    width = rows.shape[1]
    return scipy.linalg.eigh(rows.T @ rows, subset_by_index=[width - MOST_DIMENSIONS, width - 1])[1].T.copy()


@vector_kernel
def project(rows: Floats, axes: Floats) -> Floats:
    """rows @ axes.T, with a result for each row that does not depend on its batch."""
    projected = np.empty((len(rows), len(axes)))
    for row in range(len(rows)):
        for axis in range(len(axes)):
            total = 0.0
            for column in range(rows.shape[1]):
                total += rows[row, column] * axes[axis, column]
            projected[row, axis] = total
    return projected


@vector_kernel
def _soften(squares: Floats, widest: float) -> Floats:
    """The gap between the first and third squared distances sets how fast the weights fall."""
    weights, count = np.empty_like(squares), squares.shape[1]
    for row in range(len(squares)):
        first, total = squares[row, 0], 0.0
        width = squares[row, min(2, count - 1)] - first + 1e-9 * (squares[row, count - 1] - first) + 1e-300
        width = min(width, widest)
        for rank in range(count):
            weights[row, rank] = np.exp(max((first - squares[row, rank]) / width, -700.0))
            total += weights[row, rank]
        for rank in range(count):
            weights[row, rank] /= total
    return weights
