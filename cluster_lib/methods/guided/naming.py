"""Naming the groups: deciding which cluster each group of each subset is, by regression on the embedding."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import best_kmeans, unit_rows
from cluster_lib.methods.guided.embedding import Embedding
from cluster_lib.methods.guided.near_far import Guide

# The starting clusters count as this many placements each.
PRIOR = 0.7
SWEEPS, NATURAL_TRIES, GUIDED_TRIES = 8, 10, 3
# Over many clusters the luck of a try evens out, so all tries together make at most this many.
MOST_TRIED_CLUSTERS = 1000
# The guided start prefers smooth directions by this much.
SMOOTHNESS = 100


@dataclass(frozen=True)
class Naming:
    loss: float
    """How badly each subset's groups are foretold from the other subsets."""
    embedding: Embedding
    landmark_scores: Floats
    names: Floats
    """Placements x clusters, one-hot."""


def natural_start(embedding: Embedding, k: int, seed: int) -> Ints:
    return _clusters_of(embedding.eigenvectors[:, :k], embedding, k, NATURAL_TRIES, seed)


def guided_start(embedding: Embedding, placed: csr_array, guide: Guide, k: int, seed: int) -> Ints:
    """K-means in the smooth directions along which far sets lie apart and near sets together."""
    vectors = embedding.eigenvectors[:, 1:]
    seen = placed @ vectors
    apart = seen.T @ (guide.push @ seen) + 2 * k * np.eye(vectors.shape[1])
    together = seen.T @ (guide.pull @ seen) + np.diag(SMOOTHNESS * (embedding.roughness[1:] + 1e-3))
    directions = vectors @ scipy.linalg.eigh(apart, together)[1][:, ::-1][:, : k - 1]
    directions = np.c_[np.ones(len(directions)), directions / np.sqrt(embedding.masses @ directions**2)]
    return _clusters_of(directions, embedding, k, GUIDED_TRIES, seed)


def _clusters_of(directions: Floats, embedding: Embedding, k: int, tries: int, seed: int) -> Ints:
    tries = min(tries, max(MOST_TRIED_CLUSTERS // k, 1))
    return best_kmeans(unit_rows(directions), embedding.masses, k, tries, np.random.default_rng(seed))


def uncertainty(embedding: Embedding, seen: Floats, k: int) -> Floats:
    """The covariance of the regression's coefficients, given the features of the placements."""
    prior = PRIOR * k * (embedding.features.T * embedding.masses) @ embedding.features
    return np.linalg.inv(seen.T @ seen + prior + np.eye(len(prior)))


def name_groups(embedding: Embedding, grouped: Floats, guide: Guide, k: int, seed: int) -> Naming:
    """The better of two starts. Each subset is renamed in turn from a fit that leaves it out."""
    placed = embedding.landmarks.weights(grouped[guide.rows])[0]
    seen = placed @ embedding.features
    covariance = uncertainty(embedding, seen, k)
    influence = seen @ covariance
    without_own = [
        np.linalg.solve(np.eye(len(groups)) - influence[own] @ seen[own].T, influence[own])
        for own, groups in guide.subsets
    ]

    def from_start(start: Ints) -> Naming:
        clusters = np.eye(k)[start]
        first_scores = placed @ clusters
        names = np.vstack([_match(first_scores[own], groups) for own, groups in guide.subsets])
        evidence = seen.T @ names + PRIOR * k * (embedding.features.T * embedding.masses) @ clusters
        for _ in range(SWEEPS):
            loss, before = 1.0, names.copy()
            for (own, groups), foretell in zip(guide.subsets, without_own, strict=True):
                scores = foretell @ evidence - foretell @ seen[own].T @ names[own]
                if (change := _match(scores, groups) - names[own]).any():
                    names[own] += change
                    evidence += seen[own].T @ change
                shares = sharpen(scores)
                loss += (np.triu(shares @ shares.T - (groups[:, None] == groups), 1) ** 2).sum()
            if np.array_equal(names, before):
                break
        return Naming(loss, embedding, embedding.features @ (covariance @ evidence), names)

    starts = natural_start(embedding, k, seed), guided_start(embedding, placed, guide, k, seed)
    return min(map(from_start, starts), key=lambda naming: naming.loss)


def sharpen(scores: Floats) -> Floats:
    squared = np.maximum(scores, 0) ** 2 + 1e-9
    return squared / squared.sum(axis=1, keepdims=True)


def _match(scores: Floats, groups: Ints) -> Floats:
    """Different groups get different clusters. Groups beyond the k-th take their best."""
    totals = np.eye(groups.max() + 1)[groups].T @ scores
    names = totals.argmax(axis=1)
    matched, clusters = linear_sum_assignment(totals, maximize=True)
    names[matched] = clusters
    return (names[groups, None] == np.arange(scores.shape[1])).astype(float)
