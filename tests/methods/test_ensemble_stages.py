"""Each stage against a dense textbook version."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.metrics import fowlkes_mallows_score, normalized_mutual_info_score

from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.engine.sampling import Sample
from cluster_lib.methods.ensemble.agreement import measure_agreement
from cluster_lib.methods.ensemble.coassociation import BANDWIDTH, LEAST_STABILITY, weigh_clusters
from cluster_lib.methods.ensemble.members import train_pool
from cluster_lib.methods.ensemble.mixture import fit_mixture
from cluster_lib.methods.ensemble.ncut import bisect, consensus, total_ncut
from cluster_lib.methods.ensemble.selection import rank_members, select_members
from cluster_lib.methods.ensemble.settings import RECIPES
from tests.helpers import assert_same_partition, blobs


def small_pool(recipe):
    """A pool on 60 distinct rows with copies, and the distinct row behind each of all the rows."""
    rng = np.random.default_rng(0)
    sample = Sample(rng.normal(size=(60, 2)), rng.integers(1, 4, 60).astype(float))
    return train_pool(MemoryBlocks([]), sample, 3, recipe, 0), np.repeat(
        range(60), sample.weights.astype(int)
    )


@pytest.mark.parametrize("name", RECIPES)
def test_graph_is_the_dense_coassociation_matrix_summed_over_atoms(name):
    recipe = replace(RECIPES[name], pool_size=6)
    pool, origin = small_pool(recipe)
    rows = pool.sample.rows[origin]
    labellings = [member.labels[origin] for member in pool.members]
    together = [(labels[:, None] == labels) & ~np.eye(len(rows), dtype=bool) for labels in labellings]

    clusters = []
    for own, labels in enumerate(labellings):
        for inside in (np.flatnonzero(labels == cluster) for cluster in np.unique(labels)):
            block = np.ix_(inside, inside)
            kept = sum(other[block].sum() for index, other in enumerate(together) if index != own)
            clusters.append((inside, kept / (5 * max(len(inside) * (len(inside) - 1), 1))))
    low, high = min(s for _, s in clusters), max(s for _, s in clusters)
    dense = np.zeros((len(rows), len(rows)))
    for inside, stability in clusters:
        distances = cdist(rows[inside], rows[inside])
        if name == "default":
            width = BANDWIDTH**2 * rows[inside].var(axis=0).sum() + 1e-300
            term = (stability + LEAST_STABILITY) / len(inside) * np.exp(-(distances**2) / width)
        else:
            term = ((stability - low) / (high - low) + LEAST_STABILITY) * (1 - distances / distances.max())
        dense[np.ix_(inside, inside)] += term
    np.fill_diagonal(dense, 0)
    atoms = np.eye(60)[pool.atoms.labels[origin]]

    graph = weigh_clusters(pool, measure_agreement(pool, recipe).stability, recipe).graph(range(6))
    np.testing.assert_allclose(graph, atoms.T @ dense @ atoms, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("default", fowlkes_mallows_score),
        ("published", lambda a, b: normalized_mutual_info_score(a, b, average_method="geometric")),
    ],
)
def test_similarity_matches_scikit_learn(name, score):
    recipe = replace(RECIPES[name], pool_size=4)
    pool, origin = small_pool(recipe)
    expected = [[score(a.labels[origin], b.labels[origin]) for b in pool.members] for a in pool.members]
    np.testing.assert_allclose(measure_agreement(pool, recipe).similarity, expected)


def test_published_selection_starts_from_the_least_sse_and_never_raises_it():
    recipe = RECIPES["published"]
    pool, origin = small_pool(recipe)
    rows, agreement = pool.sample.rows[origin], measure_agreement(pool, recipe)
    coassociation = weigh_clusters(pool, agreement.stability, recipe)

    def sse(labels):
        return sum(rows[labels == one].var(axis=0).sum() * (labels == one).sum() for one in set(labels))

    first, *others = rank_members(pool, agreement.similarity)
    errors = [sse(member.labels[origin]) for member in pool.members]
    assert errors[first] == pytest.approx(min(errors))
    assert (np.diff(agreement.similarity.sum(axis=1)[others]) > -1e-12).all()
    kept, groups = select_members(coassociation, agreement.similarity, 3, recipe)
    alone = consensus(coassociation.graph([first]), coassociation.atoms, 3, recipe)
    assert kept[0] == first
    assert sse(groups[pool.atoms.labels[origin]]) <= sse(alone[pool.atoms.labels[origin]]) + 1e-9


def gaussian_graph(points):
    return np.exp(-cdist(points, points, "sqeuclidean") / 4) - np.eye(len(points))


def test_bisection_finds_the_least_ncut_of_all_cuts():
    graph = gaussian_graph(blobs([[0, 0], [4, 0]], [6, 5])[0])
    cuts = (np.array([0, *sides]) for sides in itertools.product([0, 1], repeat=10) if any(sides))
    least = min(total_ncut(graph, groups) for groups in cuts)
    assert bisect(graph, np.ones(11), 0, eigenvectors=3).ncut == pytest.approx(least, abs=1e-5)


def test_total_ncut_of_a_worked_example():
    path = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0.0]])
    assert total_ncut(path, np.array([0, 0, 1])) == pytest.approx(1 / 5 + 1 / 1)


def test_consensus_recovers_planted_groups_of_a_large_graph():
    points, truth = blobs([[0, 0], [9, 0], [0, 9], [9, 9]], [80, 60, 40, 20])
    assert_same_partition(
        consensus(gaussian_graph(points), Sample(points, np.ones(200)), 4, RECIPES["default"]), truth
    )


@pytest.mark.parametrize("spherical", [True, False])
def test_mixture_posteriors_match_scipy(spherical):
    points, truth = blobs([[0, 0, 0], [3, 0, 0]], [3000, 1000])
    mixture, _, _ = fit_mixture(Sample(points, np.ones(4000)), truth, spherical, steps=40)
    np.testing.assert_allclose(mixture.means, [[0, 0, 0], [3, 0, 0]], atol=0.12)
    whitening = [np.eye(3) * mixture.whitening.item()] * 2 if spherical else mixture.whitening
    densities = np.column_stack(
        [
            np.exp(factor)
            / np.linalg.det(white)
            * multivariate_normal(mean, np.linalg.inv(white.T @ white)).pdf(points)
            for mean, white, factor in zip(mixture.means, whitening, mixture.log_factors, strict=True)
        ]
    )
    np.testing.assert_allclose(
        mixture.evaluate(points)[1], densities / densities.sum(axis=1)[:, None], atol=1e-8
    )
