"""What every point method must get right on arrays."""

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_moons

from cluster_lib import InputError
from tests.helpers import POINT_METHODS, assert_same_partition, blobs, labels_of, run_python, three_blobs

pytestmark = pytest.mark.parametrize("method", POINT_METHODS)


def test_shapes_that_are_not_round(method):
    moons = make_moons(3000, noise=0.05, random_state=0)
    rings = make_circles(3000, noise=0.04, factor=0.5, random_state=0)
    for points, truth in (moons, rings):
        assert_same_partition(labels_of(method(k=2), points), truth, at_least=0.99)


@pytest.mark.parametrize("recipe", ["default", "published"])
def test_ids_go_by_falling_size(method, recipe):
    points, truth = three_blobs()
    np.testing.assert_array_equal(labels_of(method(k=3, recipe=recipe), points), truth)


def test_k_is_chosen(method):
    points, truth = blobs([[0, 0], [12, 0], [0, 12], [12, 12], [30, 6]], 400)
    assert_same_partition(labels_of(method(), points), truth)


@pytest.mark.parametrize(("rows", "width"), [(200, 2), (5000, 1), (5000, 2), (30_000, 3), (3000, 32)])
def test_one_blob_is_one_cluster(method, rows, width):
    points = np.random.default_rng(rows).normal(size=(rows, width)) * np.linspace(1, 2, width)
    assert method().fit(points).numClusters == 1


@pytest.mark.parametrize("width", [2, 32])
def test_a_rare_far_group_gets_its_own_cluster(method, width):
    centres = np.zeros((4, width))
    centres[:, :2] = [[0, 0], [14, 0], [0, 14], [50, 50]]
    points, truth = blobs(centres, [40_000, 30_000, 20_000, 40])
    np.testing.assert_array_equal(labels_of(method(k=4), points), truth)


def test_confidence_falls_at_borders_and_far_away(method):
    model = method(k=2).fit(blobs([[0, 0], [6, 0]], 3000)[0])
    core, far = model.predictConfidence([[0, 0], [-500, 0]])
    border = model.predictConfidence(np.c_[np.linspace(2, 4, 200), np.zeros(200)]).min()
    assert core > 0.95 and 0 <= border < 0.8 and 0 <= far < 0.01


def test_cosine_ignores_length(method):
    points, truth = blobs(5 * np.eye(3, 16), 200, spread=0.5)
    lengths = np.random.default_rng(0).lognormal(0, 3, (600, 1))
    assert_same_partition(labels_of(method(k=3, metric="cosine"), points * lengths), truth)


def test_a_label_does_not_depend_on_the_batch(method):
    points = np.random.default_rng(0).normal(size=(700, 5))
    model = method(k=4).fit(points)
    for output in (model.predict, model.predictConfidence):
        np.testing.assert_array_equal(
            np.concatenate([output(one[None]) for one in points[:50]]), output(points)[:50]
        )


def test_two_piles(method):
    points = np.repeat([[0.0, 0], [10, 0]], 50, axis=0)
    model = method(k=2).fit(points)
    assert_same_partition(model.predict(points), points[:, 0] > 0)
    assert np.isfinite(model.predictConfidence(points)).all()
    assert method().fit(points).numClusters == 2


def test_k_above_the_distinct_rows(method):
    with pytest.raises(InputError, match="k is 5, but there are only 3 distinct rows"):
        method(k=5).fit(np.repeat(np.eye(3), 10, axis=0))


def test_very_few_rows(method):
    points = np.outer([0, 1, 10], np.eye(768)[0])
    assert labels_of(method(k=2), points).tolist() == [0, 0, 1]
    assert sorted(labels_of(method(k=3), points)) == [0, 1, 2]
    assert labels_of(method(k=1), points[:1]).tolist() == labels_of(method(), points[:1]).tolist() == [0]
    with pytest.raises(InputError, match="no rows"):
        method(k=1).fit(points[:0])


def test_tied_distances_in_any_order(method):
    grid = np.indices((6, 6)).reshape(2, -1).T
    expected = labels_of(method(k=3), grid)
    assert len(set(expected)) == 3
    for seed in range(10):
        order = np.random.default_rng(seed).permutation(36)
        np.testing.assert_array_equal(labels_of(method(k=3), grid[order]), expected[order])


def test_more_rows_than_the_sample_in_any_order(method):
    rng = np.random.default_rng(0)
    points, order = rng.uniform(size=(150_000, 2)), rng.permutation(150_000)
    np.testing.assert_array_equal(
        labels_of(method(k=5), points[order]), labels_of(method(k=5), points)[order]
    )


def test_labels_ignore_the_hash_seed_and_the_core_count(method):
    code = """
import os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])]) if sys.platform == "linux" else 0
import numpy as np, cluster_lib
points = np.random.default_rng(0).uniform(size=(300, 3))
print(getattr(cluster_lib, sys.argv[1])(k=4).fit(points).predict(points).tolist())
"""
    outputs = {run_python(code, method.__name__, count, PYTHONHASHSEED=count) for count in "12"}
    assert outputs == {str(labels_of(method(k=4), np.random.default_rng(0).uniform(size=(300, 3))).tolist())}


def test_a_large_offset(method):
    values = np.array([[0.0], [1], [2], [10], [11], [12]])
    for offset in (0, 1e9):
        assert_same_partition(labels_of(method(k=2), values + offset), [0, 0, 0, 1, 1, 1])


def test_far_blobs_are_never_split(method):
    points, truth = blobs([[0, 0], [100, 0], [0, 300]], 200)
    assert_same_partition(labels_of(method(k=3), points), truth)
    found = labels_of(method(k=2), points)
    assert len(set(found)) == 2 and len(set(zip(truth, found, strict=True))) == 3


def test_small_blobs_beside_a_large_one(method):
    points, truth = blobs([[0, 0], [10, 0], [0, 10]], [1000, 20, 20], spread=0.1)
    assert_same_partition(labels_of(method(k=3), points), truth)


def test_whole_number_features(method):
    points, truth = blobs([[0, 0], [8, 0], [0, 8]], 20_000)
    assert_same_partition(labels_of(method(k=3), points.round()), truth, at_least=0.995)


def test_one_wild_row(method):
    points, truth = blobs(10 * np.eye(3, 32), 300)
    assert_same_partition(labels_of(method(k=3), np.vstack([points, np.full(32, 1e9)]))[:-1], truth)


@pytest.mark.parametrize("width", [2, 32])
def test_two_scales(method, width):
    centres = np.zeros((4, width))
    centres[:, 0] = [0, 8, 1e6, 1e6 + 8]
    points, truth = blobs(centres, 500)
    assert_same_partition(labels_of(method(k=4), points), truth, at_least=0.99)


@pytest.mark.parametrize("seed", range(3))
def test_a_dominant_pile(method, seed):
    points, truth = blobs([[0, 0], [10, 0], [0, 10]], 3000, seed=seed)
    points, truth = np.vstack([points, np.full((200_000, 2), 50.0)]), np.r_[truth, np.full(200_000, 3)]
    found = labels_of(method(k=4, seed=seed), points)
    assert_same_partition(found[:9100], truth[:9100], at_least=0.99)
    assert set(found[9000:]) == {0}
