import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.metrics import roc_auc_score

from benchmarks.planted import planted_counts, planted_levels
from cluster_lib import CoClustering, InputError
from tests.helpers import assert_same_partition, labels_of, run_python

TRIPLES = {"rowCol": "user", "columnCol": "item", "valueCol": "value"}


def triples_of(matrix):
    users, items = np.nonzero(~np.isnan(matrix))
    return pd.DataFrame(
        {"user": users, "item": [f"i{item:04}" for item in items], "value": matrix[users, items]}
    )


def test_noise_is_found_and_does_not_spoil_the_blocks():
    matrix, rows, columns = planted_levels((600, 400), signal=0.7, known=0.3, noise=0.2, seed=1)
    model = CoClustering(k=5, columnK=4).fit(matrix)
    assert_same_partition(model.predict(matrix)[rows >= 0], rows[rows >= 0], at_least=0.97)
    assert_same_partition(model.columnLabels[columns >= 0], columns[columns >= 0], at_least=0.97)
    assert roc_auc_score(rows < 0, model.predictNoise(matrix)) > 0.99
    assert roc_auc_score(columns < 0, model.columnNoise) > 0.99
    confidence = model.predictConfidence(matrix)
    assert confidence[rows < 0].mean() < 0.5 < confidence[rows >= 0].mean()


@pytest.mark.parametrize("recipe", ["default", "published"])
def test_block_centres_are_in_the_users_units(recipe):
    levels = np.array([[10.0, 50], [40, 20], [70, 70]])
    rows, columns = np.repeat(range(3), [90, 60, 30]), np.repeat(range(2), [40, 20])
    matrix = levels[rows][:, columns] + np.random.default_rng(0).normal(size=(180, 60))
    model = CoClustering(k=3, columnK=2, recipe=recipe).fit(matrix)
    assert (model.predict(matrix).tolist(), model.columnLabels.tolist()) == (rows.tolist(), columns.tolist())
    np.testing.assert_allclose(model.blockCentres, levels, atol=0.2)


@pytest.mark.parametrize(("recipe", "row_ari"), [("default", 0.85), ("published", 0.45)])
def test_sparse_counts(recipe, row_ari):
    matrix, rows, columns = planted_counts((3000, 800), per_row=100, blocks=(5, 4))
    model = CoClustering(k=5, columnK=4, recipe=recipe).fit(matrix)
    assert_same_partition(model.predict(matrix), rows, at_least=row_ari)
    assert_same_partition(model.columnLabels, columns, at_least=0.85)
    np.testing.assert_array_equal(
        labels_of(CoClustering(k=5, columnK=4, recipe=recipe), matrix.toarray()), model.predict(matrix)
    )


def test_k_is_chosen_for_levels_only():
    model = CoClustering().fit(planted_levels((300, 200), signal=0.5, known=1, noise=0.1, seed=2).matrix)
    assert model.blockCentres.shape == (5, 4)
    assert CoClustering().fit(np.random.default_rng(0).normal(size=(200, 60))).blockCentres.shape == (1, 1)
    with pytest.raises(InputError, match="Give k"):
        CoClustering().fit(scipy.sparse.eye_array(50))


@pytest.mark.parametrize("empty_lines", [0, 1])
def test_two_blocks_of_ones(empty_lines):
    matrix = np.pad(np.kron(np.eye(2), np.ones((3, 3))), (0, empty_lines))
    model = CoClustering(k=2).fit(scipy.sparse.csr_array(matrix))
    for found in (model.predict(matrix), model.columnLabels):
        assert_same_partition(found[:6], [0, 0, 0, 1, 1, 1])
        assert found[6:].tolist() == [-2] * empty_lines
    assert np.isfinite(model.predictNoise(matrix)[:6]).all() and np.isfinite(model.columnNoise[:6]).all()
    assert model.columnTable()["reason"].to_pylist() == [None] * 6 + ["no values"] * empty_lines


def test_raters_with_personal_offsets():
    matrix, rows, _ = planted_levels((1200, 600), signal=0.7, known=0.15, noise=0, seed=3, blocks=(4, 4))
    matrix += np.random.default_rng(0).normal(size=(1200, 1))
    assert_same_partition(labels_of(CoClustering(k=4), matrix), rows, at_least=0.95)


@pytest.mark.parametrize("personal_offset", [0, 0.3])
def test_groups_that_differ_only_in_level(personal_offset):
    rng, rows = np.random.default_rng(0), np.arange(800) % 4
    matrix = (2.5 * rows + personal_offset * rng.normal(size=800))[:, None] + rng.normal(size=(800, 600))
    matrix[rng.random(matrix.shape) > 0.15] = np.nan
    assert_same_partition(labels_of(CoClustering(k=4), matrix), rows, at_least=0.95)


def test_repeated_pairs_add_for_counts_and_average_for_ratings():
    matrix = planted_levels((60, 40), signal=1, known=0.9, noise=0, seed=0).matrix.round()
    once = triples_of(matrix)
    for absent, parts in (("zero", [once.value - 1, 1.0]), ("unknown", [once.value - 1, once.value + 1])):
        twice = pd.concat([once.assign(value=part) for part in parts])
        estimator = CoClustering(k=3, absent=absent, **TRIPLES)
        np.testing.assert_array_equal(estimator.fit(twice).blockCentres, estimator.fit(once).blockCentres)


def test_triples_keep_their_keys_and_unseen_columns_are_counted(caplog):
    matrix, rows, columns = planted_levels((200, 100), signal=1, known=0.5, noise=0, seed=0)
    table = triples_of(matrix)
    model = CoClustering(k=5, columnK=4, absent="unknown", **TRIPLES).fit(
        table.sample(frac=1, random_state=0)
    )
    assert_same_partition(model.columnLabels[[f"i{item:04}" for item in range(100)]], columns)
    news = pd.DataFrame({"user": [0, 999], "item": ["new", "newer"], "value": 99.0})
    found = model.predict(pd.concat([table, news]))
    assert_same_partition(found[np.arange(200)], rows)
    assert found[999] == -2 and "Ignored 2 columns" in caplog.text


def test_labels_ignore_row_order_and_the_hash_seed():
    matrix, order = np.random.default_rng(0).normal(size=(300, 20)), np.random.default_rng(1).permutation(300)
    expected = labels_of(CoClustering(k=4), matrix)
    np.testing.assert_array_equal(labels_of(CoClustering(k=4), matrix[order]), expected[order])
    code = """
import os, numpy as np, cluster_lib
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]) if hasattr(os, "sched_setaffinity") else 0
matrix = np.random.default_rng(0).normal(size=(300, 20))
print(cluster_lib.CoClustering(k=4).fit(matrix).predict(matrix).tolist())
"""
    assert {run_python(code, PYTHONHASHSEED=seed) for seed in "12"} == {str(expected.tolist())}


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        (TRIPLES, None, "Say what an absent cell means"),
        ({"rowCol": "user"}, None, "both rowCol and columnCol"),
        ({"k": 2}, scipy.sparse.csr_array((5, 3_000_000)), "limit is 2,000,000"),
        ({"k": 2}, np.zeros((5, 5)), "no values"),
        ({"k": 5}, np.repeat(np.eye(3, 9), 10, axis=0), "k is 5, but there are only 3"),
        ({"k": 2, "columnK": 4}, np.random.default_rng(0).random((9, 3)), "columnK is 4, but only 3"),
        ({"k": 2}, np.array([[1, 2], [3, np.inf], [5, 6]]), "1 with infinite"),
    ],
)
def test_faults_are_named(settings, data, message):
    with pytest.raises(InputError, match=message):
        CoClustering(**settings).fit(data)


def test_keys_that_spell_numbers_give_the_labels_of_numbers():
    cells = planted_counts((300, 40), 10, (3, 3)).matrix.tocoo()
    triples = pd.DataFrame({"user": cells.row, "item": cells.col})
    estimator = CoClustering(k=3, rowCol="user", columnCol="item")
    numbers, texts = (
        estimator.fit(one).predictNoise(one) for one in (triples, triples.astype({"item": str}))
    )
    assert numbers.equals(texts)


def test_whole_stars_from_generous_and_strict_raters_split_no_group():
    matrix, rows, _ = planted_levels((1500, 300), signal=0.7, known=0.2, noise=0, seed=4, blocks=(4, 4))
    stars = (3 + 0.7 * matrix + np.random.default_rng(0).normal(0, 0.4, (1500, 1))).round().clip(1, 5)
    assert_same_partition(CoClustering().fit(stars).predict(stars), rows, 0.85)
