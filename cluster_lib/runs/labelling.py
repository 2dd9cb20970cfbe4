"""A run's labels: writing them, counting them, and drawing examples for the report."""

import numpy as np
import pandas as pd
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from cluster_lib.errors import UnusableRowsError
from cluster_lib.features.names import quoted
from cluster_lib.features.unusable import count_faults, unusable_rows_error
from cluster_lib.methods.labels import NOISE, UNUSABLE
from cluster_lib.ml.base import ClusteringModel
from cluster_lib.ml.examples import Examples, cluster_of, draw_examples
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.job_input import Input
from cluster_lib.runs.record import Record
from cluster_lib.runs.report.page import LISTED_ROWS

_REMOTENESS = "__cluster_lib_remoteness"


def write_labels(model: ClusteringModel, given: Input, run: HadoopPath) -> Record:
    """Returns their counts."""
    settings, seen = given.settings, Observation()
    remoteness = settings.remoteness_col or _REMOTENESS
    labels = model.copy().setParams(remotenessCol=remoteness).transform(given.frame)
    kept = [settings.id_col, *settings.output_cols] if settings.id_col else labels.drop(_REMOTENESS).columns
    labels = labels.observe(seen, F.count_if(F.col(quoted(remoteness)) > 1).alias("rows")).select(
        *map(quoted, kept)
    )
    try:
        labels.write.parquet(str(run / "labels"))
    except (Py4JJavaError, PySparkException) as error:
        if UnusableRowsError.__name__ in str(error):
            raise count_unusable_rows(model, given.frame) from error
        raise
    confidence = F.round(F.avg(quoted(settings.confidence_col)), 4)
    found = _written(given, run, labels).groupBy(cluster_of(model)).agg(F.count("*"), confidence).collect()
    rows, means = {label: count for label, count, _ in found}, {label: mean for label, _, mean in found}
    return {
        "rows": sum(rows.values()),
        "noiseRows": rows.get(NOISE, 0),
        "unusableRows": rows.get(UNUSABLE, 0),
        "unfamiliarRows": seen.get["rows"],
        "clusters": [
            {"id": i, "rows": rows.get(i, 0), "meanConfidence": means.get(i)} for i in model.clusterIds
        ],
    }


def count_unusable_rows(model: ClusteringModel, frame: DataFrame) -> UnusableRowsError:
    """A task can only tell of its own batch, so this takes a pass."""
    source, reader = model._frame_source(frame), model._reader()
    counts = source.columns.summarise(
        lambda column: count_faults(reader.decode(column)[1]), lambda parts: np.sum(parts, axis=0)
    )
    if not np.asarray(counts)[1:].any():
        return UnusableRowsError("No row has a value in any column that the model knows.")
    return unusable_rows_error(np.asarray(counts), reader, source)


def examples_of_run(model: ClusteringModel, given: Input, run: HadoopPath, counts: Record) -> Examples:
    sizes = {one["id"]: one["rows"] for one in counts["clusters"]}
    sizes |= {NOISE: counts["noiseRows"], UNUSABLE: counts["unusableRows"]}
    sizes = {cluster: rows for cluster, rows in sizes.items() if rows}
    return draw_examples(model, _written(given, run), sizes, given.frame if model._key_col() else None)


def noisiest_rows(model: ClusteringModel, given: Input, run: HadoopPath) -> pd.DataFrame:
    """Of all rows, not of the examples."""
    labels, settings = _written(given, run), given.settings
    key = (
        labels.columns[:1]
        if model._key_col() or labels.schema[0].dataType.typeName() in ("string", "long")
        else []
    )
    shown = labels.select(*map(quoted, [*key, settings.prediction_col, settings.noise_col])).dropna()
    return shown.orderBy(F.col(quoted(settings.noise_col)).desc()).limit(LISTED_ROWS).toArrow().to_pandas()


def _written(given: Input, run: HadoopPath, like: DataFrame | None = None) -> DataFrame:
    reader = given.frame.sparkSession.read
    return (reader.schema(like.schema) if like else reader).parquet((run / "labels").literal)
