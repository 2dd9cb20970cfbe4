import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import VectorAssembler

from cluster_lib import GuidedClustering, InputError
from tests.helpers import blobs, column_by_id, frame_of, labels_of

GROUPINGS = [(i // 5, i % 3, i) for i in range(10)]


@pytest.mark.parametrize(("rows", "partitions"), [(300, 3), (10, 64)])
def test_labels_ignore_partitioning_and_equal_those_of_arrays(spark, rows, partitions):
    points = np.random.default_rng(0).uniform(size=(rows, 3))
    frame, answers = (
        frame_of(spark, points, partitions),
        spark.createDataFrame(GROUPINGS, ["Subset", "Group", "id"]),
    )
    model = GuidedClustering(k=3, idCol="id", groupings=answers).fit(frame)
    assert (
        column_by_id(model.transform(frame))
        == labels_of(GuidedClustering(k=3, groupings=GROUPINGS), points).tolist()
    )


def test_unusable_rows_and_memberships(spark):
    points, truth = blobs([[0, 0], [30, 0]], [25, 15])
    frame = frame_of(spark, [*points, [np.nan, 0], [0, np.inf], None, [1, 2, 3]])
    estimator = GuidedClustering(
        k=2, groupings=[(0, "a", 0), (0, "b", 39), (0, "b", 40)], membershipCol="shares"
    )
    with pytest.raises(InputError, match="4 of 44 rows are unusable"):
        estimator.setIdCol("id").fit(frame)
    model = estimator.setHandleInvalid("keep").fit(frame)
    assert column_by_id(model.transform(frame)) == [*truth, *[None] * 4] and model.unknownIds == ["40"]
    shares = column_by_id(model.transform(frame), "shares")
    assert np.argmax(shares[:40], axis=1).tolist() == truth.tolist() and shares[40] is None


def test_a_saved_pipeline_keeps_groupings_and_grouped_rows(spark, tmp_path):
    points, _ = blobs([[0, 0], [10, 0]], [200, 100])
    table = spark.createDataFrame([(i, *row) for i, row in enumerate(points.tolist())], ["id", "a", "b"])
    groupings = [
        (s, int(row >= 200 or row == 0), row)
        for s in range(6)
        for row in (0, 1 + s, 20 + s, 200 + s, 250 + s)
    ]
    stages = [
        VectorAssembler(inputCols=["a", "b"], outputCol="features"),
        GuidedClustering(k=2, idCol="id", seed=4, groupings=groupings),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "pipeline"))
    Pipeline.load(str(tmp_path / "pipeline")).fit(table).save(str(tmp_path / "model"))
    found = column_by_id(PipelineModel.load(str(tmp_path / "model")).transform(table))
    assert found == labels_of(GuidedClustering(k=2, seed=4, groupings=groupings), points).tolist()
    assert found[:2] == [1, 0]
