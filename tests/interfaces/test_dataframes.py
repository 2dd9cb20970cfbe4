import numpy as np
import pytest
from chispa import assert_df_equality
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.functions import array_to_vector
from pyspark.ml.tuning import ParamGridBuilder
from pyspark.sql import functions as F

from cluster_lib import EnsembleClustering, InputError
from tests.helpers import (
    POINT_METHODS,
    assert_same_partition,
    blobs,
    column_by_id,
    frame_of,
    labels_of,
    three_blobs,
)

each_method = pytest.mark.parametrize("method", POINT_METHODS)


def spark_labels(estimator, frame):
    return column_by_id(estimator.fit(frame).transform(frame))


@each_method
def test_labels_ignore_partitioning_and_equal_those_of_arrays(spark, method):
    points = np.random.default_rng(0).uniform(size=(300, 3))
    expected = labels_of(method(k=4), points).tolist()
    for partitions in (1, 3, 16):
        assert spark_labels(method(k=4), frame_of(spark, points, partitions)) == expected


@each_method
def test_mostly_empty_partitions(spark, method):
    points, _ = blobs([[0, 0], [30, 0]], [6, 4])
    assert spark_labels(method(k=2), frame_of(spark, points, 64)) == [0] * 6 + [1] * 4


@each_method
def test_unusable_rows(spark, method):
    points, _ = blobs([[0, 0], [30, 0]], 20)
    frame = frame_of(spark, [*points, [np.nan, 0], [0, np.inf], None, [1, 2, 3]], 8)
    with pytest.raises(InputError, match=r"4 of 44 rows are unusable.*ids: 40, 41, 42, 43"):
        method(k=2, idCol="id").fit(frame)

    result = method(k=2, handleInvalid="keep").fit(frame).transform(frame)
    reasons = [
        "missing or NaN value",
        "infinite or unreadable value",
        "null features",
        "wrong number of features",
    ]
    rows = [(i, int(label), None) for i, label in enumerate(labels_of(method(k=2), points))]
    rows += [(40 + i, None, reason) for i, reason in enumerate(reasons)]
    expected = spark.createDataFrame(rows, "id long, prediction int, reason string")
    assert_df_equality(result.select(expected.columns), expected, ignore_row_order=True, ignore_nullable=True)


@each_method
def test_kinds_of_features_column(spark, method):
    points, truth = three_blobs(10)
    points = np.c_[points.round(2) * (truth > 0)[:, None], np.outer(truth > 0, np.ones(4))]
    names = [f"c{i}" for i in range(6)]
    table = spark.createDataFrame([(i, *row) for i, row in enumerate(points.tolist())], ["id", *names])
    mixed = VectorAssembler(inputCols=names, outputCol="features").transform(table)
    assert len({type(row.features) for row in mixed.collect()}) == 2
    floats = table.select("id", F.array(*names).cast("array<float>").alias("my.features"))
    dotted = table.withColumnRenamed("c0", "c.0")

    assert spark_labels(method(k=3, scale="none"), mixed) == truth.tolist()
    assert spark_labels(method(k=3, featuresCol="my.features"), floats) == truth.tolist()
    assert spark_labels(method(k=3, scale="none", featuresCols=["c.0", *names[1:]]), dotted) == truth.tolist()


@each_method
def test_pipeline_scales_assembled_columns_and_survives_saving(spark, method, tmp_path):
    points, truth = blobs([[0, 0], [12, 0]], 200)
    table = spark.createDataFrame(
        [(i, a, 5000 * b) for i, (a, b) in enumerate(points.tolist())], ["id", "a", "b"]
    )
    stages = [VectorAssembler(inputCols=["a", "b"], outputCol="features"), method(k=2, predictionCol="group")]
    Pipeline(stages=stages).save(str(tmp_path / "pipeline"))
    model = Pipeline.load(str(tmp_path / "pipeline")).fit(table)
    model.save(str(tmp_path / "model"))

    result = PipelineModel.load(str(tmp_path / "model")).transform(table)
    assert result.columns == ["id", "a", "b", "features", "group", "confidence"]
    assert_df_equality(result, model.transform(table), ignore_row_order=True)
    assert_same_partition(column_by_id(result, "group"), truth)


@each_method
def test_input_that_differs_in_each_pass(spark, method):
    points, truth = three_blobs(300)
    fickle = F.udf(lambda: __import__("random").random() < 0.5, "boolean").asNondeterministic()
    model = method(k=3).fit(frame_of(spark, points).where(fickle()))
    assert_same_partition(model.predict(points), truth)


def test_vectors_straight_from_parquet(spark, tmp_path):
    points, truth = three_blobs(10)
    frame_of(spark, points).withColumn("features", array_to_vector("features")).write.parquet(
        str(tmp_path / "in")
    )
    frame = spark.read.parquet(str(tmp_path / "in"))
    result = EnsembleClustering(k=3).fit(points).transform(frame)
    assert result.columns == ["id", "features", "prediction", "confidence"]
    assert [row.prediction for row in sorted(result.collect())] == truth.tolist()


def test_param_grid(spark):
    estimator = EnsembleClustering()
    grid = ParamGridBuilder().addGrid(estimator.k, [2, 3]).build()
    assert [model.numClusters for model in estimator.fit(frame_of(spark, three_blobs(10)[0]), grid)] == [2, 3]


def test_faults_are_named(spark):
    frame = frame_of(spark, three_blobs(5)[0])
    with pytest.raises(InputError, match="Did you mean 'features'"):
        EnsembleClustering(featuresCol="feature").fit(frame)
    with pytest.raises(InputError, match="must hold vectors or arrays"):
        EnsembleClustering(featuresCol="id").fit(frame)
    with pytest.raises(InputError, match="no rows"):
        EnsembleClustering().fit(frame.limit(0))
    model = EnsembleClustering(k=2).fit(three_blobs(5)[0])
    with pytest.raises(InputError, match="already has a column 'prediction'"):
        model.transform(model.transform(frame))
    with pytest.raises(Exception, match="1 with missing or NaN value"):
        model.transform(frame_of(spark, [[np.nan, 0]])).collect()
