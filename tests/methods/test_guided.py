import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.datasets import make_moons

from benchmarks.generated import random_groupings
from cluster_lib import GuidedClustering, InputError
from cluster_lib.methods.guided.factorisation import onto_simplex, rounds
from cluster_lib.methods.guided.groupings import placements_of
from cluster_lib.methods.guided.near_far import near_and_far_sets
from tests.helpers import assert_same_partition, blobs, labels_of, run_python, three_blobs


def guided_by(truth, subsets=6, **settings):
    return GuidedClustering(
        k=len(set(truth)), groupings=random_groupings(np.asarray(truth), subsets, 0), **settings
    )


def test_pull_and_push_are_the_distances_to_near_and_far_sets():
    guide = near_and_far_sets(
        placements_of(zip("sssss", "aabbc", range(5), strict=True)), {str(i): i for i in range(5)}
    )
    values = np.array([0.0, 2, 10, 14, 30])
    assert values @ guide.pull @ values == pytest.approx(2 * 2**2 + 2 * 4**2)
    far_means = [(12, 30), (12, 30), (1, 30), (1, 30), (1, 12)]
    assert values @ guide.push @ values == pytest.approx(
        ((values[:, None] - far_means) ** 2).mean(axis=1).sum()
    )


def test_simplex_projection_matches_scipy():
    for vector in np.random.default_rng(0).normal(size=(10, 4)):
        sums_to_one = {"type": "eq", "fun": lambda x: x.sum() - 1}
        best = minimize(
            lambda x, v=vector: ((x - v) ** 2).sum(),
            np.full(4, 0.25),
            bounds=[(0, 1)] * 4,
            constraints=sums_to_one,
            tol=1e-12,
        )
        np.testing.assert_allclose(onto_simplex(vector[None])[0], best.x, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_objective_never_rises(seed):
    rng = np.random.default_rng(seed)
    placements = placements_of((i // 6, rng.integers(3), rng.integers(15)) for i in range(42))
    guide = near_and_far_sets(placements, {str(i): i for i in range(15)})
    found = list(rounds(rng.normal(size=(65, 4)), rng.random(50), rng.dirichlet(np.ones(3), 65), guide))
    assert (np.diff([factors.objective for factors in found]) < 1e-9).all()
    assert found[-1].memberships.min() >= 0 and np.allclose(found[-1].memberships.sum(axis=1), 1)


def test_two_moons():
    points, truth = make_moons(175, noise=0.08, random_state=0)
    assert_same_partition(labels_of(guided_by(truth, 30), points), truth, at_least=0.97)


@pytest.mark.parametrize("side", [0, 1])
def test_the_groupings_choose_among_natural_clusterings(side):
    corners = np.indices((2, 2)).reshape(2, -1).T
    points, corner = blobs(9 * corners, 500)
    assert_same_partition(labels_of(guided_by(corners[corner, side]), points), corners[corner, side])


@pytest.mark.parametrize("recipe", ["default", "published"])
def test_memberships_follow_the_public_ids(recipe):
    points, truth = three_blobs()
    model = guided_by(2 - truth, recipe=recipe).fit(points)
    memberships = model.predictMembership(points)
    assert model.predict(points).tolist() == memberships.argmax(axis=1).tolist() == truth.tolist()
    np.testing.assert_allclose(memberships.sum(axis=1), 1)
    assert model.predictConfidence([[900, 900]]) < 0.01


def test_the_majority_wins_and_conflicts_and_unknown_ids_are_listed():
    points, _ = blobs([[0, 0], [10, 0]], 30)
    table = pd.DataFrame(
        {"id": ["a", "b", *(f"r{i}" for i in range(2, 60))], "x": points[:, 0], "y": points[:, 1]}
    )
    groupings = [
        (s, group, one) for s in range(3) for group, one in (("x", "a"), ("x", "b"), ("y", f"r{50 + s}"))
    ]
    groupings += [(3, "x", "a"), (3, "y", "b"), (4, "x", "a"), (4, "x", "nobody")]
    model = GuidedClustering(k=2, idCol="id", groupings=groupings).fit(table)
    assert_same_partition(model.predict(table), np.arange(60) >= 30)
    assert model.conflicts.values.tolist() == [["a", "b", 3, 1]] and model.unknownIds == ["nobody"]


def test_a_grouped_row_keeps_its_place_until_its_features_change():
    points, truth = blobs([[0, 0], [10, 0]], [200, 100])
    groupings = [
        (s, int(row >= 200 or row == 0), row)
        for s in range(6)
        for row in (0, 1 + s, 20 + s, 200 + s, 250 + s)
    ]
    model = GuidedClustering(k=2, groupings=groupings).fit(points)
    assert model.predict(points)[0] == 1 and (model.predict(points)[1:] == truth[1:]).mean() > 0.9
    assert model.predict([[-1.0, 1.0]]) == 0


PAIRS = np.pad([[0], [8], [1e6], [1e6 + 8]], ((0, 0), (0, 31)))
AWKWARD = {
    "two piles": (np.repeat([[0.0, 0], [10, 0]], 50, axis=0), np.repeat([0, 1], 50)),
    "three piles": (np.repeat(np.eye(3), 10, axis=0), np.repeat([0, 1, 2], 10)),
    "one category of six": (np.repeat(np.eye(6), 50, axis=0), np.repeat([0, 1], [50, 250])),
    "whole numbers": (lambda points, truth: (points.round(), truth))(
        *blobs([[0, 0], [8, 0], [0, 8]], 20_000)
    ),
    "two scales in 2-D": blobs(PAIRS[:, :2], 500),
    "two scales in 32-D": blobs(PAIRS, 500),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data(case):
    points, truth = AWKWARD[case]
    model = guided_by(truth).fit(points)
    assert_same_partition(model.predict(points), truth, at_least=0.99)
    assert np.isfinite(model.predictConfidence(points)).all()


def test_a_wild_row_and_a_dominant_pile():
    points, truth = blobs(10 * np.eye(3, 32), 300)
    assert_same_partition(labels_of(guided_by(truth), np.vstack([points, np.full(32, 1e9)]))[:-1], truth)
    points, truth = blobs([[0, 0], [10, 0], [0, 10]], 3000)
    points, truth = np.vstack([points, np.full((200_000, 2), 50.0)]), np.r_[truth, np.full(200_000, 3)]
    for seed in range(3):
        assert_same_partition(
            labels_of(guided_by(truth, seed=seed), points)[:9100], truth[:9100], at_least=0.99
        )


def test_very_few_rows():
    estimator = GuidedClustering(k=2, groupings=[(0, "a", 0), (0, "a", 1), (0, "b", 2)])
    assert labels_of(estimator, np.outer([0, 1, 10], np.eye(768)[0])).tolist() == [0, 0, 1]
    assert_same_partition(
        labels_of(estimator.setGroupings([(0, "a", 0), (0, "b", 5)]), 1e9 + np.c_[[0, 1, 2, 10, 11, 12]]),
        [0, 0, 0, 1, 1, 1],
    )
    assert labels_of(GuidedClustering(k=1, groupings=[(0, 0, 0)]), [[1.0, 2]]).tolist() == [0]
    with pytest.raises(InputError, match="k is 5, but there are only 3"):
        estimator.setK(5).fit(np.repeat(np.eye(3), 10, axis=0))


def test_labels_ignore_row_order_and_the_hash_seed():
    grid = (
        pd.DataFrame(np.indices((6, 6)).reshape(2, -1).T, columns=["x", "y"]).rename_axis("id").reset_index()
    )
    estimator = guided_by(grid.x // 2, subsets=2, idCol="id")
    expected = labels_of(estimator, grid)
    for shuffled in (grid.sample(frac=1, random_state=seed) for seed in range(10)):
        np.testing.assert_array_equal(labels_of(estimator, shuffled), expected[shuffled.id])
    code = """
import numpy as np, cluster_lib
points = np.random.default_rng(0).uniform(size=(300, 3))
groupings = [(f"s{i // 8}", f"g{i % 3}", i) for i in range(24)]
print(cluster_lib.GuidedClustering(k=3, groupings=groupings).fit(points).predict(points).tolist())
"""
    assert run_python(code, PYTHONHASHSEED="1") == run_python(code, PYTHONHASHSEED="2")


def test_groupings_from_a_file(tmp_path):
    (tmp_path / "answers.csv").write_text("\ufeffSubset;Group;ID\r\n1;x;007\r\n\r\n1;y;008\r\n")
    assert GuidedClustering(groupings=tmp_path / "answers.csv").getGroupings() == [
        ("1", "x", "007"),
        ("1", "y", "008"),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"groupings": [(0, 0, 0), (0, 1, 1)]}, "needs k"),
        ({"k": 2}, "needs groupings"),
        ({"k": 2, "groupings": [(0, 0, "x"), (0, 1, "y")]}, "No id in the groupings matches"),
        ({"k": 2, "groupings": [(0, 0)]}, r"must be \(subset, group, id\)"),
        ({"k": 2, "groupings": [(0, None, 1)]}, "empty part"),
    ],
)
def test_faults_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        GuidedClustering(**settings).fit(three_blobs(5)[0])
