import json

import numpy as np
import pytest

from cluster_lib import EnsembleClustering, EnsembleClusteringModel, InputError
from tests.helpers import POINT_METHODS, run_python, three_blobs

POINTS = np.random.default_rng(0).uniform(1, 2, size=(300, 3)) * [1, 10, 100]


@pytest.mark.parametrize("method", POINT_METHODS)
def test_saved_through_spark_and_without_it_in_a_new_process(spark, method, tmp_path):
    model = method(k=4, seed=7, metric="cosine", scale="standard", handleInvalid="keep").fit(POINTS)
    model.save(str(tmp_path / "by-spark"))
    np.save(tmp_path / "points.npy", POINTS)
    code = """
import sys, numpy as np, pyspark, cluster_lib
model = getattr(cluster_lib, sys.argv[1]).load("by-spark")
model.save("locally")
assert pyspark.SparkContext._gateway is None
print(model.getSeed(), model.predict(np.load("points.npy")).tolist())
"""
    assert run_python(code, type(model).__name__, cwd=tmp_path) == f"7 {model.predict(POINTS).tolist()}"
    again = type(model).load(str(tmp_path / "locally"))
    np.testing.assert_array_equal(again.predictConfidence(POINTS), model.predictConfidence(POINTS))


def test_saving_replaces_only_when_told_to(spark, tmp_path):
    path, points = str(tmp_path / "model"), three_blobs(5)[0]
    EnsembleClustering(k=2).fit(points).save(path)
    other = EnsembleClustering(k=3).fit(points)
    with pytest.raises(InputError, match="already exists"):
        other.save(path)
    assert EnsembleClusteringModel.load(path).numClusters == 2
    other.write().overwrite().save(path)
    assert EnsembleClusteringModel.load(path).numClusters == 3


def test_newer_damaged_and_missing_models_are_named(spark, tmp_path):
    EnsembleClustering(k=2).fit(three_blobs(5)[0]).save(str(tmp_path / "model"))
    for checksum in tmp_path.rglob("*.crc"):
        checksum.unlink()
    next(tmp_path.glob("model/data/*.parquet")).write_bytes(b"damaged")
    with pytest.raises(InputError, match="not a whole saved"):
        EnsembleClusteringModel.load(str(tmp_path / "model"))
    metadata = next(tmp_path.glob("model/metadata/part-*"))
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"formatVersion": 99}))
    with pytest.raises(InputError, match="in format 99"):
        EnsembleClusteringModel.load(str(tmp_path / "model"))
    with pytest.raises(InputError, match="nowhere"):
        EnsembleClusteringModel.load(str(tmp_path / "nowhere"))
