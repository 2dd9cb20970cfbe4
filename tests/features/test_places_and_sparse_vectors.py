import numpy as np
import pandas as pd
import pytest
from pyspark.ml.feature import IDF, HashingTF
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import haversine_distances

from benchmarks.generated import random_groupings
from cluster_lib import EnsembleClustering, GuidedClustering, InputError, TreeClustering
from cluster_lib.features.globe import EARTH_RADIUS_KM, in_space
from tests.helpers import POINT_METHODS, assert_same_partition, blobs, column_by_id, labels_of


def towns():
    degrees, truth = blobs([[-16.8, 180], [-17.5, 178.5]], [300, 200], spread=0.05)
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    return degrees, truth


def test_straight_distances_are_chords_of_great_circles():
    degrees = np.random.default_rng(0).uniform([-90, -180], [90, 360], (50, 2))
    chords = np.linalg.norm(in_space(degrees)[:, None] - in_space(degrees), axis=2)
    arcs = haversine_distances(np.radians(degrees))
    np.testing.assert_allclose(chords, 2 * EARTH_RADIUS_KM * np.sin(arcs / 2), atol=1e-6)


@pytest.mark.parametrize("method", POINT_METHODS)
def test_a_town_astride_the_date_line_is_one_cluster(method):
    degrees, truth = towns()
    assert_same_partition(labels_of(method(metric="haversine"), degrees), truth)
    backwards = pd.DataFrame(degrees[:, ::-1], columns=["pickup_lng", "pickup_lat"])
    assert_same_partition(labels_of(method(metric="haversine"), backwards), truth)


@pytest.mark.parametrize("method", POINT_METHODS)
def test_a_camp_around_the_pole_is_one_cluster(method):
    flat, truth = blobs([[0, 0], [2, 0]], [300, 200], spread=0.1)
    degrees = np.c_[90 - np.hypot(*flat.T), np.degrees(np.arctan2(*flat.T))]
    assert_same_partition(labels_of(method(metric="haversine"), degrees), truth)


def test_what_is_no_place_is_refused():
    degrees, _ = towns()
    with pytest.raises(InputError, match="500 with latitude or longitude out of range"):
        TreeClustering(metric="haversine").fit(degrees[:, ::-1])
    with pytest.raises(InputError, match="latitude and longitude, not 3"):
        TreeClustering(metric="haversine").fit(np.ones((9, 3)))
    with pytest.raises(InputError, match="cannot be standardised"):
        TreeClustering(metric="haversine", scale="standard").fit(degrees)


def documents(count=600):
    """Each topic has 300 words of its own, which make up half of a document."""
    rng, truth = np.random.default_rng(0), np.arange(count) % 3
    own = rng.random((count, 40)) < 0.5
    return np.where(
        own, 300 * truth[:, None] + rng.integers(300, size=own.shape), rng.integers(900, 3000, own.shape)
    ), truth


def as_vectors(words, width=2**20):
    return csr_array(
        (np.ones(words.size), words.ravel() * 331 % width, np.arange(0, words.size + 1, 40)),
        (len(words), width),
    )


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_wide_sparse_vectors_are_reduced(metric):
    words, truth = documents()
    groupings = random_groupings(truth, 4, 0)
    for estimator in (EnsembleClustering(), TreeClustering(), GuidedClustering(groupings=groupings)):
        assert_same_partition(labels_of(estimator.setParams(k=3, metric=metric), as_vectors(words)), truth)


def test_unusable_and_unknown_sparse_rows():
    words, _ = documents()
    model = EnsembleClustering(k=3, metric="cosine", handleInvalid="keep").fit(as_vectors(words))
    odd = csr_array(([np.nan, 1.0], ([0, 2], [0, 5])), (3, 2**20))
    assert model.predict(odd)[:2].tolist() == [-2, -2]
    assert model.predictConfidence(odd)[2] < 0.5


def test_hashed_text_on_spark(spark, tmp_path):
    words, truth = documents(300)
    frame = spark.createDataFrame([(i, list(map(str, row))) for i, row in enumerate(words)], ["id", "words"])
    counts = HashingTF(inputCol="words", outputCol="counts").transform(frame)
    frame = IDF(inputCol="counts", outputCol="features").fit(counts).transform(counts)
    model = EnsembleClustering(k=3, metric="cosine").fit(frame)
    model.save(str(tmp_path / "model"))
    assert_same_partition(column_by_id(type(model).load(str(tmp_path / "model")).transform(frame)), truth)


def test_limits_on_width():
    with pytest.raises(InputError, match="limit is 8,192 features"):
        EnsembleClustering().fit(np.ones((3, 9000)))
    with pytest.raises(InputError, match="limit is 4,194,304 features"):
        EnsembleClustering().fit(as_vectors(documents()[0], 2**23))
