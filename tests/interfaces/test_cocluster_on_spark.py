import numpy as np
import pandas as pd
import pytest
from chispa import assert_df_equality
from pyspark.ml.linalg import Vectors

from benchmarks.planted import planted_counts
from cluster_lib import CoClustering, CoClusteringModel, InputError
from tests.helpers import column_by_id, frame_of, labels_of, run_python

SETTINGS = {"rowCol": "user", "columnCol": "item", "valueCol": "stars", "absent": "unknown"}
RATINGS = [
    (f"u{u}", i, 5.0 - 4 * ((u < 6) != (i < 4)) + (u * i % 3) / 10) for u in range(10) for i in range(6)
]
SCHEMA = "user string, item int, stars double"


@pytest.mark.parametrize(("rows", "partitions"), [(300, 1), (300, 16), (10, 64)])
def test_labels_ignore_partitioning_and_equal_those_of_arrays(spark, rows, partitions):
    matrix = np.random.default_rng(0).normal(size=(rows, 12))
    frame, in_memory = frame_of(spark, matrix, partitions), CoClustering(k=2).fit(matrix)
    model = CoClustering(k=2).fit(frame)
    assert column_by_id(model.transform(frame)) == in_memory.predict(matrix).tolist()
    np.testing.assert_array_equal(model.blockCentres, in_memory.blockCentres)


def test_sparse_vectors_and_an_empty_row(spark):
    matrix = np.vstack(
        [planted_counts((200, 300), per_row=60, blocks=(3, 3)).matrix.toarray(), np.zeros(300)]
    )
    vectors = [Vectors.sparse(300, np.flatnonzero(row), row[row != 0]) for row in matrix[1:]]
    frame = spark.createDataFrame(list(enumerate([Vectors.dense(matrix[0]), *vectors])), ["id", "features"])
    result = CoClustering(k=3).fit(frame).transform(frame)
    assert column_by_id(result) == [*labels_of(CoClustering(k=3), matrix)[:-1], None]
    assert column_by_id(result, "reason")[-2:] == [None, "no values"]


def test_triples_with_faults_and_a_saved_model(spark, tmp_path):
    faulty = [("a", 1, None), ("b", 1, float("inf")), ("c", None, 3.0), (None, 1, 3.0)]
    frame = spark.createDataFrame(RATINGS + faulty, SCHEMA)
    with pytest.raises(InputError, match=r"4 of 14 rows are unusable.*2 with null row or column key"):
        CoClustering(k=2, **SETTINGS).fit(frame)

    CoClustering(k=2, seed=3, handleInvalid="keep", **SETTINGS).fit(frame).save(str(tmp_path / "model"))
    model = CoClusteringModel.load(str(tmp_path / "model"))
    assert model.columnLabels.to_dict() == {0: 0, 1: 0, 2: 0, 3: 0, 4: 1, 5: 1}
    result = model.transform(frame.union(spark.createDataFrame([("u0", 77, 1.0), ("d", 77, 1.0)], SCHEMA)))
    rows = [(f"u{u}", int(u >= 6), None, int(u == 0)) for u in range(10)]
    rows += [("a", None, "missing or NaN value", 0), ("b", None, "infinite or unreadable value", 0)]
    rows += [(key, None, "null row or column key", 0) for key in ("c", None)] + [("d", None, "no values", 1)]
    expected = spark.createDataFrame(rows, "user string, prediction int, reason string, unseenColumns int")
    assert_df_equality(result.select(expected.columns), expected, ignore_row_order=True, ignore_nullable=True)

    pd.DataFrame(RATINGS, columns=["user", "item", "stars"]).to_parquet(tmp_path / "ratings.parquet")
    code = """
import pandas as pd, cluster_lib
print(cluster_lib.CoClusteringModel.load("model").predict(pd.read_parquet("ratings.parquet")).tolist())
"""
    assert run_python(code, cwd=tmp_path) == str([0] * 6 + [1] * 4)
