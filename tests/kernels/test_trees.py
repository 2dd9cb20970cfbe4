import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from cluster_lib.kernels.neighbours import search_among
from cluster_lib.kernels.rooted_tree import common_ancestors, rooted
from cluster_lib.kernels.spanning_tree import Edges, kruskal
from cluster_lib.methods.tree.sphere_trees import exact_tree


@st.composite
def distinct_points(draw):
    """Clumps, for lists that run out, or a grid, for ties. Both kinds of search are met."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(2, 500)), draw(st.sampled_from([1, 2, 5, 20]))
    points = rng.normal(size=shape) + rng.normal(size=(6, shape[1]))[rng.integers(6, size=shape[0])] * 30
    return rng.permutation(np.unique(points.round() if draw(st.booleans()) else points, axis=0))


def scipy_weight(points):
    return minimum_spanning_tree(coo_array(cdist(points, points))).sum()


@given(distinct_points(), st.sampled_from([1, 16]))
def test_neighbours_are_exact(points, count):
    count, queries = min(count, len(points)), np.vstack([points, points[:20] * 1.5])
    search = search_among(points)
    nearest, squared = search.nearest(queries, count)
    distances = cdist(queries, points, "sqeuclidean")
    np.testing.assert_allclose(squared, np.sort(distances)[:, :count])
    np.testing.assert_allclose(np.take_along_axis(distances, search.order[nearest], axis=1), squared)
    assert all(len(set(row)) == count for row in nearest)


@given(distinct_points(), st.sampled_from([1.0, 0.5]))
def test_spanning_tree_of_the_home_rows_matches_scipy(points, home_share):
    at_home = np.arange(len(points)) < max(1, home_share * len(points))
    tree = exact_tree(points, at_home)
    starts, ends = tree.rows[tree.edges.starts], tree.rows[tree.edges.ends]
    assert np.linalg.norm(points[starts] - points[ends], axis=1).sum() == pytest.approx(
        scipy_weight(points[at_home])
    )
    graph = coo_array((np.ones(len(starts)), (starts, ends)), (at_home.sum(),) * 2)
    assert connected_components(graph)[0] == 1


def test_kruskal_matches_scipy():
    rng = np.random.default_rng(0)
    starts, ends = np.nonzero(np.triu(rng.random((80, 80)) < 0.03, 1))
    lengths = rng.random(len(starts))
    graph = coo_array((lengths, (starts, ends)), (80, 80))
    chosen, components = kruskal(80, Edges(starts, ends, lengths))
    assert lengths[chosen].sum() == pytest.approx(minimum_spanning_tree(graph).sum())
    assert len(set(components)) == connected_components(graph)[0] > 1


def test_common_ancestors_match_a_walk_to_the_root():
    rng = np.random.default_rng(0)
    tree = rooted(
        np.arange(1, 200), np.array([rng.integers(max(0, node - 9), node) for node in range(1, 200)])
    )

    def lineage(place):
        return {place} | (lineage(tree.parents[place]) if place else set())

    ones, others = rng.integers(200, size=(2, 300))
    expected = [max(lineage(one) & lineage(other)) for one, other in zip(ones, others, strict=True)]
    assert common_ancestors(tree, ones, others).tolist() == expected
