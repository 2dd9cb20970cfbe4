"""A Gaussian mixture, and its fit by expectation-maximisation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.distances import squared_distance

EM_STEPS = 40
# EM stops when the mean log-likelihood per dimension moves by less.
EM_TOLERANCE = 5e-5
# Below this log-odds a component has no say in a row.
NEGLIGIBLE = -20.0
# Rows are scored in tiles of one fixed size, so that each row sees the same instructions in any batch.
TILE_ROWS = 64


@dataclass(frozen=True)
class Mixture:
    means: Floats
    whitening: Floats
    """Components x d x d lower-triangular matrices, or one 1 x 1 matrix when all share a spherical shape."""
    log_factors: Floats

    @property
    def spherical(self) -> bool:
        return self.whitening.shape == (1, 1, 1)

    def assign(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        winners, posteriors, _, mahalanobis = self.evaluate(points)
        reach = 1.5 * np.sqrt(chdtri(points.shape[1], 0.01))
        confidence = posteriors[np.arange(len(points)), winners]
        return winners, confidence, np.sqrt(mahalanobis) / reach

    def evaluate(self, points: Floats) -> tuple[Ints, Floats, Floats, Floats]:
        """Per point: the likeliest component, all posteriors, the log density, the squared Mahalanobis."""
        return _evaluate(points, self.means, self.whitening, self.log_factors, self.spherical)


def fit_mixture(sample: Sample, groups: Ints, spherical: bool, steps: int) -> tuple[Mixture, Ints, float]:
    """EM from the given groups. Returns the mixture, its groups, and its mean log-likelihood less AIC."""
    k, width = int(groups.max()) + 1, sample.rows.shape[1]
    posteriors: Floats = np.eye(k)[groups]
    origin = sample.rows.mean(axis=0)
    centred = sample.rows - origin
    likelihood = -np.inf
    for _ in range(steps):
        mixture = _maximise(centred, posteriors * sample.weights[:, None], spherical)
        groups, posteriors, densities, _ = mixture.evaluate(centred)
        previous, likelihood = likelihood, float(np.average(densities, weights=sample.weights))
        if abs(likelihood - previous) < EM_TOLERANCE * width:
            break
    shape_parameters = 1 if spherical else k * width * (width + 1) / 2
    mixture = Mixture(mixture.means + origin, mixture.whitening, mixture.log_factors)
    return mixture, groups, likelihood - shape_parameters / sample.weights.sum()


def _maximise(rows: Floats, shares: Floats, spherical: bool) -> Mixture:
    width, masses = rows.shape[1], shares.sum(axis=0) + 1e-9
    means = shares.T @ rows / masses[:, None]
    log_priors = np.log(masses / masses.sum())
    # Keeps a cluster with no spread in some direction from an infinite density.
    ridge = 1e-18 * np.einsum("ij,ij->", rows, rows) / rows.size
    if spherical:
        deviation = np.sqrt(_spherical_scatter(rows, shares, means) / (masses.sum() * width) + ridge)
        return Mixture(means, np.full((1, 1, 1), 1 / deviation), log_priors - width * np.log(deviation))
    scatters = np.empty((len(means), width, width))
    for component, mean in enumerate(means):
        own = np.flatnonzero(shares[:, component] > 1e-4)
        offsets = rows[own] - mean
        scatters[component] = (offsets.T * shares[own, component]) @ offsets
    # Each covariance is shrunk towards the pooled one, as if by this many rows.
    prior_rows, pooled = width**2 / 4, scatters.sum(axis=0) / masses.sum()
    covariances = (scatters + prior_rows * pooled) / (masses + prior_rows)[:, None, None]
    factors = np.linalg.cholesky(covariances + np.diag(1e-5 * pooled.diagonal() + ridge))
    log_volumes = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    return Mixture(means, np.linalg.inv(factors), log_priors - log_volumes)


@kernel
def _spherical_scatter(rows: Floats, shares: Floats, means: Floats) -> float:
    total = 0.0
    for row in range(len(rows)):
        for component in range(len(means)):
            if shares[row, component] > 0:
                total += shares[row, component] * squared_distance(rows, row, means, component)
    return total


@kernel
def _evaluate(
    points: Floats, means: Floats, whitening: Floats, log_factors: Floats, spherical: bool
) -> tuple[Ints, Floats, Floats, Floats]:
    count, k = len(points), len(means)
    winners, posteriors = np.empty(count, np.int64), np.zeros((count, k))
    densities, mahalanobis = np.empty(count), np.empty(count)
    tile, squares = np.zeros((points.shape[1], TILE_ROWS)), np.empty((k, TILE_ROWS))
    for start in range(0, count, TILE_ROWS):
        filled = min(TILE_ROWS, count - start)
        for lane in range(filled):
            for column in range(points.shape[1]):
                tile[column, lane] = points[start + lane, column]
        if spherical:
            _spherical_squares(tile, means, whitening[0, 0, 0], squares)
        else:
            _full_squares(tile, means, whitening, squares)
        for lane in range(filled):
            row, best, winner = start + lane, -np.inf, 0
            for component in range(k):
                score = log_factors[component] - 0.5 * squares[component, lane]
                if score > best:
                    best, winner = score, component
            total = 1.0
            for component in range(k):
                odds = log_factors[component] - 0.5 * squares[component, lane] - best
                if odds > NEGLIGIBLE and component != winner:
                    posteriors[row, component] = np.exp(odds)
                    total += posteriors[row, component]
            posteriors[row, winner] = 1.0
            share = 1 / total
            for component in range(k):
                posteriors[row, component] *= share
            winners[row], densities[row], mahalanobis[row] = (
                winner,
                best + np.log(total),
                squares[winner, lane],
            )
    return winners, posteriors, densities, mahalanobis


@kernel
def _spherical_squares(tile: Floats, means: Floats, whitening: float, squares: Floats) -> None:
    squares[:] = 0
    for component in range(len(means)):
        for column in range(len(tile)):
            mean = means[component, column]
            for lane in range(tile.shape[1]):
                squares[component, lane] += ((tile[column, lane] - mean) * whitening) ** 2


@kernel
def _full_squares(tile: Floats, means: Floats, whitening: Floats, squares: Floats) -> None:
    offsets, whitened = np.empty_like(tile), np.empty_like(tile)
    squares[:] = 0
    for component in range(len(means)):
        for column in range(len(tile)):
            for lane in range(tile.shape[1]):
                offsets[column, lane] = tile[column, lane] - means[component, column]
        np.dot(whitening[component], offsets, whitened)
        for column in range(len(tile)):
            for lane in range(tile.shape[1]):
                squares[component, lane] += whitened[column, lane] ** 2
