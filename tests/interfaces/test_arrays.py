"""Kinds of in-memory input, scaling, unusable rows and settings."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

from cluster_lib import EnsembleClustering, InputError
from cluster_lib.features.scaling import robust_spreads
from tests.helpers import assert_same_partition, blobs, labels_of, three_blobs

POINTS, TRUTH = three_blobs(20)


@pytest.mark.parametrize(
    "data",
    [
        POINTS.tolist(),
        POINTS.astype(np.float32),
        np.asfortranarray(POINTS),
        scipy.sparse.coo_matrix(POINTS),
        pd.DataFrame(POINTS),
        pd.DataFrame(POINTS, columns=["a.b", "c"]).convert_dtypes(),
        pd.DataFrame({"features": list(POINTS), "note": "text"}),
        pa.table({"x": POINTS[:, 0], "y": POINTS[:, 1]}),
        pa.chunked_array([list(POINTS[:50]), list(POINTS[50:])]),
    ],
    ids=lambda data: type(data).__name__,
)
def test_kinds_of_input(data):
    np.testing.assert_array_equal(labels_of(EnsembleClustering(k=3), data), TRUTH)


def test_named_columns_are_found_by_name_and_the_id_stays_out():
    table = pd.DataFrame({"who": np.arange(120) % 7 * 1e6, "x": POINTS[:, 0], "y": POINTS[:, 1]})
    model = EnsembleClustering(k=3, idCol="who").fit(table)
    np.testing.assert_array_equal(model.predict(table[["y", "x"]]), TRUTH)
    with pytest.raises(InputError, match="no column 'y'"):
        model.predict(table[["x"]])


def test_auto_scale_evens_out_named_columns_only():
    points, truth = blobs([[0, 0], [12, 0]], 300)
    points[:, 1] *= 5000
    table = pd.DataFrame(points, columns=["age", "income"])
    assert_same_partition(labels_of(EnsembleClustering(k=2), table), truth)
    assert_same_partition(labels_of(EnsembleClustering(k=2, scale="standard"), points), truth)
    assert EnsembleClustering(k=2).fit(points).fitted.features.divisors is None
    assert EnsembleClustering(k=2, scale="none").fit(table).fitted.features.divisors is None


def test_one_wild_cell_does_not_move_a_spread():
    column = np.random.default_rng(0).normal(size=(60, 1))
    assert robust_spreads(np.vstack([column, [[1e12]]])) == pytest.approx(column.std(), rel=0.1)


def test_unusable_rows():
    points = np.vstack([POINTS, [[np.nan, 0], [np.inf, 0]]])
    with pytest.raises(InputError, match=r"2 of 122 rows are unusable.*ids: 120, 121"):
        EnsembleClustering(k=3).fit(points)
    model = EnsembleClustering(k=3, handleInvalid="keep").fit(points)
    assert model.predict(points).tolist() == [*TRUTH, -2, -2]
    assert model.predict(points[-1:]).tolist() == [-2]
    with pytest.raises(InputError, match=r"wrong number of features \(not 2\)"):
        model.setHandleInvalid("error").predict(np.ones((4, 3)))


def test_a_zero_vector_has_no_cosine():
    with pytest.raises(InputError, match="1 with all zeros"):
        EnsembleClustering(k=2, metric="cosine").fit(np.vstack([POINTS, [[0, 0]]]))


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({"k": 0}, POINTS, "k must be from 1 to 1,000, but is 0"),
        ({"k": 2.5}, POINTS, "k must be a whole number"),
        ({"metric": "cosin"}, POINTS, "Did you mean 'cosine'"),
        ({"sead": 1}, POINTS, "Did you mean 'seed'"),
        ({"featuresCols": "x"}, POINTS, "must be a list of column names"),
        ({"featuresCols": ["x"]}, POINTS, "need a table"),
        ({"featuresCols": ["x"], "idCol": "x"}, POINTS, "cannot be a feature too"),
        ({}, POINTS[:, 0], r"reshape\(-1, 1\)"),
        ({}, [["a", "b"]], "matrix of numbers"),
        ({}, np.ones((2, 9000)), "8,192 features"),
        ({}, pd.DataFrame({"x": [1.0, 2], "town": ["a", "b"]}), "'town'"),
    ],
)
def test_faults_are_named(settings, data, message):
    with pytest.raises(InputError, match=message):
        EnsembleClustering(**settings).fit(data)


def test_a_model_refuses_settings_of_the_fit():
    with pytest.raises(InputError, match="cannot set 'k'"):
        EnsembleClustering(k=3).fit(POINTS).setParams(k=2)
