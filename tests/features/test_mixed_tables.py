"""Gaps, categories, flags and long tails give the right clusters under default settings."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.generated import customers, random_groupings
from cluster_lib import CoClustering, EnsembleClustering, GuidedClustering, InputError, TreeClustering
from cluster_lib.features.tails import is_long_tailed
from cluster_lib.journal import Journal, recording
from tests.helpers import POINT_METHODS, assert_same_partition, blobs, column_by_id, labels_of, three_blobs

COLUMNS = ["age", "income", "spend", "plan", "region", "newsletter"]


def blob_table(rows=100):
    points, truth = three_blobs(rows)
    return pd.DataFrame(points, columns=["x", "y"]), truth


@pytest.mark.parametrize("method", POINT_METHODS)
def test_customers_with_gaps_categories_and_long_tails(method):
    table, truth = customers(6000, seed=1)
    with recording(Journal()) as journal:
        found = labels_of(method(k=6, featuresCols=COLUMNS, handleInvalid="impute"), table)
    assert_same_partition(found, truth, 0.9)
    assert journal.choices["longTails"] == ["income", "spend"]
    assert [name for name, fate in journal.choices["categories"].items() if "shifts" in fate] == ["plan"]


def test_spark_and_a_saved_model_read_a_mixed_table_as_pandas_does(spark, tmp_path):
    table = customers(1500)[0].drop(columns="signed_up")
    table["region"] = table.region.replace({"north": " NÖRTH "})
    frame = spark.createDataFrame(pa.table(table)).repartition(3)
    estimator = EnsembleClustering(k=6, idCol="id", featuresCols=COLUMNS, handleInvalid="impute")
    model = estimator.fit(table)
    assert column_by_id(estimator.fit(frame).transform(frame), "confidence") == list(
        model.predictConfidence(table)
    )
    model.save(str(tmp_path / "model"))
    assert column_by_id(type(model).load(str(tmp_path / "model")).transform(frame)) == list(
        model.predict(table)
    )


def test_a_gap_takes_the_median_of_the_rows_not_of_the_distinct_values():
    rows = np.array([[0.0, 0]] * 30 + [[10, 0], [11, 0], [12, 0], [np.nan, 0], [np.inf, np.nan]])
    model = EnsembleClustering(k=2, handleInvalid="impute").fit(rows)
    assert model.predict(rows[-3:]).tolist() == [1, 0, -2]


def test_imputing_can_be_turned_on_after_the_fit():
    table, _ = blob_table()
    model, row = TreeClustering(k=3).fit(table), pd.DataFrame({"x": [20.0], "y": [None]})
    with pytest.raises(InputError, match="'impute'"):
        model.predict(row)
    assert model.setHandleInvalid("impute").predict(row).tolist() == [1]


def test_a_column_of_gaps_is_named():
    with pytest.raises(InputError, match="too few values to impute from: 'z'"):
        EnsembleClustering(handleInvalid="impute").fit(blob_table()[0].assign(z=np.nan))


@pytest.mark.parametrize("method", POINT_METHODS)
def test_meaningless_categories_and_flags_change_nothing(method):
    table, truth = blob_table()
    rng = np.random.default_rng(1)
    table = table.assign(colour=rng.choice(["red", "green", None], 600), flag=rng.integers(2, size=600))
    assert_same_partition(labels_of(method(), table.assign(yes=rng.random(600) < 0.5)), truth)


def test_a_telling_category_sharpens_the_border_and_an_unseen_level_adds_nothing():
    points, truth = blobs([[0, 0], [3, 0]], [2000, 2000])
    table = pd.DataFrame(points, columns=["x", "y"])
    labelled = table.assign(kind=np.array(["a", "b"])[truth])
    model = EnsembleClustering(k=2).fit(labelled)

    def mistakes(found):
        return min((found != truth).sum(), (found == truth).sum())

    assert mistakes(model.predict(labelled)) < 0.6 * mistakes(labels_of(EnsembleClustering(k=2), table))
    assert mistakes(model.predict(table.assign(kind="new"))) < 0.08 * 4000
    assert list(model.predict(table.assign(kind=labelled.kind.str.upper()))) == list(model.predict(labelled))


@pytest.mark.parametrize("method", POINT_METHODS)
def test_categories_alone_go_one_hot(method):
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2], 200)
    answers = np.where(rng.random((600, 10)) < 0.85, truth[:, None], rng.integers(3, size=(600, 10)))
    table = pd.DataFrame(np.array(["no", "yes", "maybe"])[answers]).add_prefix("q")
    assert_same_partition(labels_of(method(k=3), table), truth, 0.95)


def test_groupings_can_ask_for_a_category():
    table, _ = blob_table()
    wanted = np.random.default_rng(0).integers(2, size=600)
    table["kind"] = np.array(["cat", "dog"])[wanted]
    assert_same_partition(
        labels_of(GuidedClustering(k=2, groupings=random_groupings(wanted, 8, 0)), table), wanted
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"name {i}" for i in range(600)], "'z' is text with too many"),
        (["1", "2", "3", "oops"] * 150, "'z' holds numbers as text"),
        (pd.date_range("2020", periods=600), "numbers or categories: 'z'"),
    ],
)
def test_other_columns_are_refused_by_name(cells, message):
    with pytest.raises(InputError, match=message):
        EnsembleClustering().fit(blob_table()[0].assign(z=cells))


def test_a_column_must_keep_its_kind():
    table = blob_table()[0].assign(z=["a", "b"] * 300)
    model = EnsembleClustering(k=3).fit(table)
    with pytest.raises(InputError, match=r"were categories in the fit.*'z'"):
        model.predict(table.assign(z=1.0))
    with pytest.raises(InputError, match="numbers only: 'x'"):
        model.predict(table.assign(x="a"))
    with pytest.raises(InputError, match="numbers only: 'z'"):
        CoClustering(k=2).fit(table)


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (RNG.lognormal(10, 1, 5000), True),
        (RNG.lognormal(3, 0.8, 5000) * (RNG.random(5000) < 0.4), True),
        (RNG.normal(50, 10, 5000), False),
        (RNG.uniform(0, 100, 5000), False),
        (RNG.poisson(3, 5000), False),
        (RNG.normal(RNG.choice([5, 1000], 5000, p=[0.9, 0.1])), False),
        (RNG.standard_cauchy(5000), False),
    ],
    ids=["log-normal", "with zeros", "normal", "uniform", "counts", "a far group", "two tails"],
)
def test_which_tails_are_long(cells, expected):
    assert is_long_tailed(cells) is expected


@pytest.mark.parametrize("method", POINT_METHODS)
def test_gaps_make_no_cluster_of_their_own(method):
    table, _ = blob_table(300)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.03)
    assert method(handleInvalid="impute").fit(table).numClusters == 3


def test_a_segment_that_always_lacks_a_column_is_found():
    points, truth = blobs([[0, 0], [20, 10], [40, 20], [60, 0]], [300, 300, 300, 150])
    points[truth == 3, 1] = np.nan
    assert_same_partition(labels_of(EnsembleClustering(k=4, handleInvalid="impute"), points), truth)


def test_flags_that_go_together_outweigh_a_number():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2], 200)
    flags = (truth[:, None] == np.arange(6) % 3) ^ (rng.random((600, 6)) < 0.03)
    table = pd.DataFrame(flags.astype(int)).add_prefix("f").assign(noise=rng.normal(size=600))
    assert_same_partition(labels_of(TreeClustering(k=3), table), truth, 0.9)


@pytest.mark.parametrize(
    "extra",
    [
        lambda rng: {"sex": rng.integers(1, 3, 600)},
        lambda rng: {"flag": np.r_[9, rng.integers(2, size=599)]},
        lambda rng: {"size": 2 * rng.integers(1, 6, 600)},
        lambda rng: {"band": pd.cut(rng.random(600), 3), "grade": pd.Categorical(rng.integers(3, size=600))},
        lambda rng: pd.get_dummies(rng.integers(6, size=600), prefix="is", dtype=int).to_dict("series"),
    ],
    ids=["1 and 2", "a stray cell", "even steps", "declared categories", "dummies"],
)
def test_meaningless_coarse_columns_split_no_cluster(extra):
    table, truth = blob_table()
    table = (table * [1000, 1]).assign(**extra(np.random.default_rng(0)))
    assert_same_partition(labels_of(EnsembleClustering(), table), truth)
