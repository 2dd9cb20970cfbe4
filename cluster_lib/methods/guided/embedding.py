"""Stage 2: the landmark embedding: smooth functions on the landmarks' graph, in which to fit the answers."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy.spatial.distance import cdist

from cluster_lib.engine.sampling import Sample
from cluster_lib.features.scaling import robust_spreads
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.guided.landmarks import Landmarks, place_landmarks
from cluster_lib.methods.guided.near_far import Guide

FEWEST_FUNCTIONS, FUNCTIONS_PER_CLUSTER, MOST_SPARE_FUNCTIONS = 100, 3, 200
# Rough functions of the graph are damped by this much; Gaussian bumps, which can cross gaps, weigh this much.
ROUGHNESS, BUMP_WEIGHT = 60.0, 0.9
# The more flexible the functions, the more closely the fit follows the answers, wrong ones included.
FLEXIBILITY = 0.75
# Each column starts as if from this many answers in which it told nothing.
PRIOR_ANSWERS = 4
# A column that the answers never speak for keeps this much say.
LEAST_RELEVANCE = 0.1


@dataclass(frozen=True)
class Embedding:
    landmarks: Landmarks
    masses: Floats
    eigenvectors: Floats
    roughness: Floats
    features: Floats
    """Landmarks x functions."""


def embed(sample: Sample, grouped: Floats, factors: Floats, k: int, seed: int) -> Embedding:
    landmarks = place_landmarks(sample, grouped, factors, k, seed)
    count = len(landmarks.places)
    weights, _ = landmarks.weights(np.vstack([sample.rows, grouped]))
    shared = (weights.T @ weights.multiply(np.r_[sample.weights, np.ones(len(grouped))][:, None])).toarray()
    masses = shared.sum(axis=1) + 1e-9
    masses /= masses.sum()
    squares = cdist(landmarks.places, landmarks.places, "sqeuclidean")

    np.fill_diagonal(shared, 0)
    typical = (
        np.quantile(squares[shared > 0], 0.6, weights=shared[shared > 0], method="inverted_cdf")
        if shared.any()
        else 1
    )
    graph = shared / (squares + 0.1 * typical + 1e-300)
    graph /= graph.sum() + 1e-300
    # A faint complete graph is added, so that the parts of a disconnected one have an order too.
    laplacian = np.diag(graph.sum(axis=1) + 1e-5 * masses) - graph - 1e-5 * np.outer(masses, masses)
    functions = max(FEWEST_FUNCTIONS, min(FUNCTIONS_PER_CLUSTER * k, k + MOST_SPARE_FUNCTIONS))
    roots = np.sqrt(masses)
    values, vectors = scipy.linalg.eigh(
        laplacian / np.outer(roots, roots), subset_by_index=[0, min(functions, count - 1)]
    )
    vectors /= roots[:, None]
    roughness = values.clip(0) / max(values[min(2 * k + 5, len(values) - 1)], 1e-12)

    smooth = vectors / np.sqrt(ROUGHNESS * roughness**2 + 0.01)
    bumps = _bumps(squares[:, :functions], neighbour=min(max(count // (2 * k), 3), count - 1))
    return Embedding(landmarks, masses, vectors, roughness, FLEXIBILITY * np.c_[smooth, BUMP_WEIGHT * bumps])


def _bumps(squares: Floats, neighbour: int) -> Floats:
    """Nystrom features of a Gaussian kernel about half a cluster wide."""
    reaches = np.partition(squares, neighbour, axis=0)[neighbour]
    kernel = np.exp(-squares / (2 * np.minimum(reaches, 20 * np.median(reaches)).mean() + 1e-200))
    values, vectors = np.linalg.eigh(kernel[: squares.shape[1]])
    kept = values > 1e-4 * values[-1]
    return kernel @ vectors[:, kept] / np.sqrt(values[kept])


def learn_column_factors(sample: Sample, grouped: Floats, guide: Guide) -> Floats:
    """Stretch the columns that vary more between people's groups than within them."""
    spreads = robust_spreads(sample.rows)
    inverse = 1 / np.where(spreads > 0, spreads, np.inf)
    within = between = np.full(len(spreads), float(PRIOR_ANSWERS))
    within_freedom = between_freedom = PRIOR_ANSWERS
    for placements, groups in guide.subsets:
        rows, sizes = grouped[guide.rows[placements]] * inverse, np.bincount(groups)
        means = (np.eye(len(sizes))[groups].T @ rows / sizes[:, None])[groups]
        within, between = within + ((rows - means) ** 2).sum(axis=0), between + len(rows) * means.var(axis=0)
        within_freedom, between_freedom = (
            within_freedom + len(rows) - len(sizes),
            between_freedom + len(sizes) - 1,
        )
    within, between = within / within_freedom, between / between_freedom
    return inverse * np.sqrt((np.maximum(between / within - 1, 0) + LEAST_RELEVANCE) / within)
