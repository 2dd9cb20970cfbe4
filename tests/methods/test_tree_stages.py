import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.kernels.spanning_tree import Edges
from cluster_lib.methods.tree.cutting import cut_tree
from cluster_lib.methods.tree.hierarchy import clusters_of_pieces
from cluster_lib.methods.tree.hyperspheres import sized_spheres
from cluster_lib.methods.tree.joining import join_spheres
from cluster_lib.methods.tree.plan import Plan
from cluster_lib.methods.tree.published_mcut import published_log_values
from cluster_lib.methods.tree.shuffles import shrink_all_spheres
from tests.helpers import assert_same_partition, blobs


def graph_of(points, spheres=1, node_share=1.0, exact_rows=np.inf):
    points = np.random.default_rng(0).permutation(points)
    plan = Plan(sized_spheres(points, spheres, 0), node_share, exact_rows, unit=1.0, seed=0)
    return join_spheres(shrink_all_spheres(MemoryBlocks(np.array_split(points, 3)), plan), 1.0)


@pytest.mark.parametrize(
    ("width", "spheres", "exact_rows"), [(2, 10, np.inf), (32, 10, np.inf), (32, 2, 500)]
)
def test_bridged_tree_is_close_to_the_exact_one(width, spheres, exact_rows):
    points, _ = blobs(np.random.default_rng(0).normal(size=(5, width)) * 20, 500)
    tree = graph_of(points, spheres, exact_rows=exact_rows)[1].tree
    exact = minimum_spanning_tree(cdist(points, points)).sum()
    assert len(tree.lengths) == len(points) - 1
    assert exact * (1 - 1e-6) <= tree.lengths.sum() <= 1.005 * exact


@pytest.mark.parametrize("width", [2, 32])
@pytest.mark.parametrize("skew", ["one spot", "heavy tails"])
def test_skewed_rows_make_no_giant_sphere(width, skew):
    rng = np.random.default_rng(0)
    spreads = (
        np.where(rng.random(60_000) < 0.9, 1e-4, 1) if skew == "one spot" else rng.lognormal(0, 3, 60_000)
    )
    points = rng.normal(size=(60_000, width)) * spreads[:, None]
    _, members = sized_spheres(points[:6000], 30, 0).members(points)
    assert max(map(len, members)) < 4 * len(points) / 30


def test_cuts_match_a_dense_textbook_version():
    nodes, graph = graph_of(blobs([[0, 0], [4, 0], [0, 5]], [50, 35, 20])[0])
    count, k = 105, 4
    distances = cdist(nodes.means, nodes.means)
    nearest = np.argsort(distances)[:, 1:16]
    to_nearest = np.take_along_axis(distances, nearest, axis=1)
    sparsity, radius = np.log(to_nearest[:, :5].mean(axis=1)), to_nearest[:, -1]
    listed = np.zeros((count, count), bool)
    np.put_along_axis(listed, nearest, True, axis=1)
    strength = listed / (1 + 1.5 * distances**2 / np.outer(radius, radius)) ** 3
    strength = (strength + strength.T) / strength[listed].mean()
    sparser = np.maximum.outer(sparsity, sparsity)

    def parts(edges):
        return connected_components(
            coo_array((np.ones(len(edges)), tuple(np.array(edges).T)), (count, count))
        )[1]

    def value(edge, edges):
        sides = parts([other for other in edges if other != edge])
        left, right = sides == sides[edge[0]], sides == sides[edge[1]]
        a, b, across = left.sum(), right.sum(), np.ix_(left, right)
        cut, usual = 1 + strength[across].sum(), max(sparsity[left].mean(), sparsity[right].mean())
        along = (max(np.log(distances[edge]), sparser[edge]) + (strength * sparser)[across].sum()) / cut
        mcut = np.exp(along - usual)
        gap = max(1, distances[edge] / (2 * np.exp(usual))) ** 6 if min(a, b) >= 30 else 1
        return np.log(a * b / (a + b) / cut * mcut**2 * gap) - 1000 * (
            min(a, b) < count / (4 * k) and mcut < 1.1
        )

    edges, expected = list(zip(*minimum_spanning_tree(distances).nonzero(), strict=True)), []
    for _ in range(k - 1):
        best, edge = max((value(edge, edges), edge) for edge in edges)
        expected.append(best)
        edges.remove(edge)
    splits = cut_tree(graph, k, k)
    np.testing.assert_allclose(splits.log_values, expected)
    assert_same_partition(splits.pieces, parts(edges))


def test_shrinking_keeps_the_mass_and_the_clusters():
    points, _ = blobs([[0, 0], [12, 0]], [4000, 2000])
    nodes, graph = graph_of(np.vstack([points, points[:500]]), spheres=6, node_share=0.02)
    splits = cut_tree(graph, 5, k=2)
    clusters = clusters_of_pieces(splits.parents, 2)[splits.pieces]
    assert 120 <= len(nodes.masses) <= 130
    assert sorted(np.bincount(clusters, nodes.masses)) == [2000, 4500]


def test_published_mcut_of_a_worked_example():
    lengths = np.r_[np.full(20, 1.0), 6, np.full(20, 2.0)]
    values = published_log_values(Edges(np.arange(41), np.arange(1, 42), lengths))
    assert values[20] == pytest.approx(np.log(6 / 1 + 6 / 2))
    assert values[12] == pytest.approx(np.log(2)) and values[11] < -100
