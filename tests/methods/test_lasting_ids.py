import numpy as np
import pandas as pd
import pytest

from benchmarks.generated import random_groupings
from cluster_lib import CoClustering, EnsembleClustering, GuidedClustering, InputError, TreeClustering
from cluster_lib.journal import Journal, recording
from tests.helpers import POINT_METHODS, blobs

NO_CHANGES = {"born": [], "retired": [], "split": [], "merged": []}


def fit(method, centres, sizes, previous=None, seed=0, k=None):
    """The model, and the id that most of each blob's rows get."""
    points, truth = blobs(centres, sizes, seed=seed)
    given = {"groupings": random_groupings(truth, 6, 0)} if method is GuidedClustering else {}
    model = method(k=k or len(sizes), previous=previous, **given).fit(points)
    found = model.predict(points)
    return model, [np.bincount(found[truth == blob]).argmax() for blob in range(len(sizes))]


@pytest.mark.parametrize("method", [*POINT_METHODS, GuidedClustering])
def test_survivors_keep_their_ids_and_a_newcomer_gets_a_new_one(method):
    first, ids = fit(method, [[0, 0], [50, 0], [0, 50]], [30, 20, 10])
    assert (ids, first.changes) == ([0, 1, 2], None)
    second, ids = fit(method, [[0, 0], [0, 50], [90, 0]], [30, 60, 25], first, seed=1)
    assert ids == second.clusterIds == [0, 2, 3]
    assert second.changes == NO_CHANGES | {"born": [3], "retired": [1]}


@pytest.mark.parametrize("method", POINT_METHODS)
def test_a_newcomer_beside_a_dead_cluster_in_many_dimensions(method):
    centres = 6 * np.eye(32)[:3]
    first, _ = fit(method, centres, [300, 200, 100])
    centres[2] += 8 * np.eye(32)[9]
    second, ids = fit(method, centres, [300, 200, 100], first, seed=1)
    assert (ids, second.changes) == ([0, 1, 3], NO_CHANGES | {"born": [3], "retired": [2]})


@pytest.mark.parametrize("method", POINT_METHODS)
def test_splits_and_merges_are_told_and_a_retired_id_stays_retired(method):
    world = [[0, 0], [9, 0], [0, 60]], [300, 150, 200]
    joined, ids = fit(method, *world, k=2)
    assert ids == [0, 0, 1]
    parted, ids = fit(method, *world, joined, seed=1)
    assert (ids, parted.changes["split"]) == ([0, 2, 1], [{"from": 0, "into": 2}])
    joined, ids = fit(method, *world, parted, seed=2, k=2)
    assert joined.changes == NO_CHANGES | {"retired": [2], "merged": [{"from": 2, "into": 0}]}
    assert fit(method, *world, joined, seed=3)[1] == [0, 3, 1]


@pytest.mark.parametrize("width", [2, 16])
@pytest.mark.parametrize("method", POINT_METHODS)
def test_thirty_nights_of_drift_births_and_deaths(method, width):
    rng, model, id_of, used = np.random.default_rng(width), None, {}, set()
    sites = iter(rng.permutation(np.indices((6, 6)).reshape(2, -1).T * 25.0))
    alive = {}
    for night in range(30):
        if night and rng.random() < 0.3 and len(alive) > 2:
            del alive[rng.choice(list(alive))]
        for _ in range((rng.random() < 0.3) if night else 5):
            alive[len(id_of) + len(alive) + 100 * night] = np.r_[next(sites), np.zeros(width - 2)]
        alive = {blob: centre + rng.normal(0, 0.4, width) for blob, centre in alive.items()}
        model, ids = fit(method, list(alive.values()), rng.integers(40, 300, len(alive)), model, night)
        for blob, found in zip(alive, ids, strict=True):
            assert found == id_of[blob] if blob in id_of else found not in used
            id_of[blob] = found
            used.add(found)
    assert len(used) > 10 and len(alive) < len(used)


def test_a_rare_cluster_that_the_sample_misses_keeps_its_id():
    world = [[0, 0], [20, 0], [300, 300]]
    first, _ = fit(EnsembleClustering, world, [200_000, 100_000, 15])
    assert fit(EnsembleClustering, world, [100_000, 200_000, 15], first, seed=1)[1] == [0, 1, 2]


def ratings(users, items, seed):
    """Users and items by group. Each group of users likes its own items."""
    rng = np.random.default_rng(seed)
    lines = [
        (f"u{seed}-{group}-{user}", f"i{kind}-{item}", 1 + 4 * (group == kind) + rng.normal(0, 0.3))
        for group, count in users.items()
        for user in range(count)
        for kind, some in items.items()
        for item in some
    ]
    return pd.DataFrame(lines, columns=["user", "item", "stars"])


def test_row_and_column_clusters_last_when_the_columns_change():
    keys = {"k": 3, "rowCol": "user", "columnCol": "item", "valueCol": "stars", "absent": "unknown"}
    first = CoClustering(**keys).fit(
        ratings({0: 30, 1: 20, 2: 10}, {0: range(12), 1: range(8), 2: range(5)}, 0)
    )
    later = ratings({0: 10, 1: 20, 2: 30}, {0: range(8, 12), 1: range(2, 10), 2: range(14)}, 1)
    second = CoClustering(previous=first, **keys).fit(later)
    assert {(key[3], label) for key, label in second.predict(later).items()} == {("0", 0), ("1", 1), ("2", 2)}
    assert {(key[1], label) for key, label in second.columnLabels.items()} == {("0", 0), ("1", 1), ("2", 2)}
    np.testing.assert_allclose(second.blockCentres, 1 + 4 * np.eye(3), atol=0.3)
    assert second.changes == second.columnChanges == NO_CHANGES


def test_a_refit_keeps_the_choice_of_scale():
    table = pd.DataFrame(blobs([[0, 0], [20, 20]], [50, 50])[0], columns=["x", "y"])
    first = TreeClustering(k=2).fit(table * [21.5, 1])
    with recording(Journal()) as journal:
        TreeClustering(k=2, previous=first).fit(table * [19, 1])
    assert journal.choices["scale"] == "standard"


def test_a_saved_estimator_keeps_its_previous_model(tmp_path):
    first, _ = fit(TreeClustering, [[0, 0], [50, 0]], [30, 20])
    TreeClustering(k=2, previous=first).save(str(tmp_path / "estimator"))
    points = blobs([[0, 0], [50, 0]], [20, 60])[0]
    assert TreeClustering.load(str(tmp_path / "estimator")).fit(points).predict(points)[[0, -1]].tolist() == [
        0,
        1,
    ]


def test_a_previous_model_that_does_not_fit_is_refused():
    table = pd.DataFrame(blobs([[0, 0], [20, 20]], [50, 50])[0], columns=["x", "y"])
    first = TreeClustering(k=2).fit(table)
    with pytest.raises(InputError, match=r"features x, y .* this fit has x, z"):
        TreeClustering(previous=first).fit(table.rename(columns={"y": "z"}))
    with pytest.raises(InputError, match="on 2 features, but these rows have 3"):
        TreeClustering(previous=first).fit(np.eye(3))
    with pytest.raises(InputError, match="must be of type EnsembleClusteringModel"):
        EnsembleClustering(previous=first)


def test_ids_last_when_all_rows_shift_or_gaps_appear():
    points, _ = blobs(9 * np.eye(60)[:3], [300, 200, 100])
    table = pd.DataFrame(points).add_prefix("x")
    first = EnsembleClustering(k=3).fit(table.assign(year=2025))
    assert EnsembleClustering(k=3, previous=first).fit(table.assign(year=2045)).changes == NO_CHANGES
    gappy = table.mask(np.random.default_rng(0).random(table.shape) < 0.03).assign(year=2025)
    assert EnsembleClustering(k=3, previous=first, handleInvalid="impute").fit(gappy).changes == NO_CHANGES


def test_columns_that_have_gone_do_not_count_as_zeros():
    keys = {"k": 3, "rowCol": "user", "columnCol": "item", "valueCol": "stars", "absent": "zero"}
    users, items = {0: 30, 1: 20, 2: 10}, {0: range(8), 1: range(8), 2: range(8)}
    first = CoClustering(**keys).fit(ratings(users, items, 0))
    assert (
        CoClustering(previous=first, **keys).fit(ratings(users, items | {1: range(2, 10)}, 1)).changes
        == NO_CHANGES
    )


def test_another_cut_of_the_hierarchy_reuses_no_id():
    first, _ = fit(TreeClustering, [[90, 90], [0, 0], [9, 0]], [90, 60, 30])
    second, ids = fit(TreeClustering, [[0, 0], [9, 0], [-70, 0]], [60, 30, 40], first, seed=1)
    assert ids == [1, 2, 3] and second.withK(2).clusterIds == [1, 3]
