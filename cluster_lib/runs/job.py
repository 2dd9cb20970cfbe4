"""One job: read the input, fit, and publish labels, model and record."""

import json
import platform
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from cluster_lib import __version__
from cluster_lib.errors import InputError, UnusableRowsError
from cluster_lib.features.names import quoted
from cluster_lib.journal import Journal, recording, stage
from cluster_lib.methods.cocluster.settings import CoclusterSettings
from cluster_lib.methods.labels import NOISE
from cluster_lib.ml.base import Clustering, ClusteringModel
from cluster_lib.ml.frames import check_outputs_are_new
from cluster_lib.ml.saving import FORMAT_VERSION
from cluster_lib.runs.columns import Table, check_ids, choose_features, choose_triples
from cluster_lib.runs.files import HadoopPath, without_password
from cluster_lib.runs.publishing import publishing
from cluster_lib.runs.reading import read_input
from cluster_lib.runs.settings import JobSettings
from cluster_lib.settings import Settings, as_flags, as_params

JOB_STAGES = 3


def run_job(
    spark: SparkSession,
    estimator: Clustering,
    settings: Settings,
    job: JobSettings,
    source: str,
    out: str,
    journal: Journal,
    groupings: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns what it wrote to run.json."""
    started = datetime.now(UTC)
    with recording(journal), publishing(HadoopPath(spark, out)) as run, ExitStack() as cleanup:
        with stage("read input"):
            table, settings = _table(read_input(spark, source, job), settings, job)
            frame = _needed_columns(table.frame, settings)
            if table.text_features:  # parsing text again in every pass would cost more than the fit
                cleanup.callback(frame.persist().unpersist)
            check_outputs_are_new(frame, settings.output_cols)
            if settings.id_col:
                check_ids(frame, settings.id_col)

        model = _fit(estimator.setParams(**as_params(settings)), frame, table)

        with stage("write labels"):
            labels = model.transform(frame)
            if settings.id_col:
                labels = labels.select(*map(quoted, [settings.id_col, *settings.output_cols]))
            labels.write.parquet(str(run / "labels"))
            counts = _count_labels(spark.read.parquet((run / "labels").literal), settings, model.numClusters)

        with stage("save model"):
            model.write().session(spark).save(str(run / "model"))
            for name, side_table in model._side_tables().items():
                spark.createDataFrame(side_table).coalesce(1).write.parquet(str(run / name))

        record = {
            "formatVersion": FORMAT_VERSION,
            "method": estimator.method,
            "input": without_password(source),
            **({"groupings": list(map(without_password, groupings))} if groupings else {}),
            "settings": as_flags(settings) | as_flags(replace(job, master=None)),
            "choices": journal.choices,
            **counts,
            "started": started.isoformat(timespec="seconds"),
            "seconds": journal.seconds,
            "versions": _versions(spark),
        }
        (run / "run.json").write(json.dumps(record, indent=2) + "\n")
    return record


def _table(frame: DataFrame, settings: Settings, job: JobSettings) -> tuple[Table, Settings]:
    if isinstance(settings, CoclusterSettings) and settings.row_col:
        return choose_triples(frame, settings, job.decimal), settings
    return choose_features(frame, settings, job.decimal)


def _needed_columns(frame: DataFrame, settings: Settings) -> DataFrame:
    if not settings.id_col:
        return frame
    return frame.select(*map(quoted, [settings.id_col, *(settings.features_cols or [settings.features_col])]))


def _fit(estimator: Clustering, frame: DataFrame, table: Table) -> ClusteringModel:
    try:
        return estimator.fit(frame)
    except UnusableRowsError as error:
        if table.text_features and (odd_cell := table.describe_odd_cell()):
            raise InputError(f"{odd_cell} {error}") from error
        raise


def _count_labels(labels: DataFrame, settings: Settings, clusters: int) -> dict[str, Any]:
    prediction, confidence = F.col(quoted(settings.prediction_col)), F.col(quoted(settings.confidence_col))
    found = labels.groupBy(prediction).agg(F.count("*"), F.round(F.avg(confidence), 4)).collect()
    rows = {label: count for label, count, _ in found}
    means = {label: mean for label, _, mean in found}
    return {
        "rows": sum(rows.values()),
        "noiseRows": rows.get(NOISE, 0),
        "unusableRows": rows.get(None, 0),
        "clusters": [
            {"id": i, "rows": rows.get(i, 0), "meanConfidence": means.get(i)} for i in range(clusters)
        ],
    }


def _versions(spark: SparkSession) -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "pyarrow")}
    return {
        "cluster-lib": __version__,
        "spark": spark.version,
        "python": platform.python_version(),
        **libraries,
    }
