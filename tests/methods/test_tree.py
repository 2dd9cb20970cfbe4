import numpy as np
import pytest
from scipy.cluster.hierarchy import dendrogram, is_monotonic, is_valid_linkage
from sklearn.datasets import make_moons

from cluster_lib import InputError, TreeClustering
from cluster_lib.methods.tree import stored_rows
from tests.helpers import assert_same_partition, blobs, column_by_id, frame_of, labels_of, three_blobs


def test_levels_nest_and_follow_the_structure():
    points, truth = blobs([[0, 0], [9, 0], [100, 0], [109, 0]], 300)
    model = TreeClustering(k=3).fit(points)
    assert_same_partition(model.withK(2).predict(points), truth // 2)
    assert_same_partition(model.withK(4).predict(points), truth)
    for k in (1, 2, 3, 10, 40, model.maxK - 1):
        coarse, fine = model.withK(k).predict(points), model.withK(k + 1).predict(points)
        assert len(set(coarse)) == k and len(set(zip(coarse, fine, strict=True))) == k + 1
    assert (model.numClusters, model.withK(7).getK()) == (3, 7)
    with pytest.raises(InputError, match=f"goes down to {model.maxK} clusters"):
        model.withK(model.maxK + 1)


def test_scipy_draws_the_hierarchy():
    points = np.random.default_rng(0).uniform(size=(600, 2))
    model = TreeClustering(k=5).fit(points)
    assert is_valid_linkage(model.hierarchy) and is_monotonic(model.hierarchy)
    drawn = model.leaves.cluster[dendrogram(model.hierarchy, no_plot=True)["leaves"]]
    assert (np.diff(drawn) != 0).sum() == 4
    assert model.leaves.groupby("cluster").rows.sum().tolist() == np.bincount(model.predict(points)).tolist()


def test_noise_differs_from_unusable_rows(spark):
    points, truth = blobs([[0, 0], [30, 0]], [1200, 800])
    scattered = np.random.default_rng(0).uniform([-20, 10], [50, 40], (40, 2))
    rows = np.vstack([points, scattered, [[np.nan, 0]]])
    model = TreeClustering(k=2, noise=True, handleInvalid="keep").fit(rows)
    found = model.predict(rows)
    assert (found[2000:-1] == -1).all() and (found[:2000] == truth).mean() > 0.75
    assert column_by_id(model.transform(frame_of(spark, [[0, 0], [-900, 0], None]))) == [0, -1, None]
    assert TreeClustering(k=2).fit(rows[:-1]).predict(rows[:-1]).min() == 0


def test_radii():
    points, truth = three_blobs()
    np.testing.assert_array_equal(labels_of(TreeClustering(k=3, t1=2.5, t2=1.5), points), truth)
    with pytest.raises(InputError, match=r"each row in \d+ hyperspheres"):
        TreeClustering(t1=50, t2=1).fit(points)
    with pytest.raises(InputError, match="Give both radii"):
        TreeClustering(t1=50).fit(points)


def test_a_small_budget_keeps_borders_and_rare_groups(monkeypatch):
    monkeypatch.setattr(stored_rows, "STORED_BYTES", 16 * 1500)
    points, truth = make_moons(40_000, noise=0.07, random_state=0)
    points, truth = np.vstack([points, blobs([[5, 5]], 35, 0.02)[0]]), np.r_[truth, [2] * 35]
    model = TreeClustering(k=3).fit(points)
    assert model.fitted.clusters.stored.rows.nbytes <= 16 * 1500
    assert_same_partition(model.predict(points), truth, at_least=0.99)
    assert (model.predict(points) == 2).sum() == 35


@pytest.mark.parametrize("width", [2, 12])
def test_several_spheres_on_spark_give_the_labels_of_arrays(spark, width):
    points = np.random.default_rng(0).uniform(size=(26_000, width))
    points[:3000] = points[3000:6000]
    frame = frame_of(spark, points, 5)
    model = TreeClustering(k=6).fit(frame)
    assert column_by_id(model.transform(frame)) == labels_of(TreeClustering(k=6), points).tolist()
