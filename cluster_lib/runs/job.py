"""The jobs that publish a run: a fit, and `assign`."""

from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime

from pyspark.sql import SparkSession

import cluster_lib
from cluster_lib.errors import InputError
from cluster_lib.journal import Journal, stage
from cluster_lib.methods.guided.groupings import Placement
from cluster_lib.ml.base import ClusteringModel
from cluster_lib.ml.cocluster import CoClusteringModel
from cluster_lib.runs.commands import METHODS, Request
from cluster_lib.runs.drift import measure_drift
from cluster_lib.runs.files import HadoopPath, absolute
from cluster_lib.runs.groupings import read_groupings
from cluster_lib.runs.job_input import Input, opened_input
from cluster_lib.runs.labelling import (
    count_unusable_rows,
    examples_of_run,
    noisiest_rows,
    write_labels,
)
from cluster_lib.runs.publishing import check_apart, publishing
from cluster_lib.runs.record import Record, write_record
from cluster_lib.runs.report.page import report_page
from cluster_lib.runs.saved_run import open_run, save_model
from cluster_lib.settings import Settings, as_flags, as_params

JOB_STAGES = 5


def fit_job(spark: SparkSession, request: Request, journal: Journal) -> Record:
    record = _described(spark, request)
    estimator, settings = getattr(cluster_lib, METHODS[request.command].estimator)(), request.settings
    with _publishing(spark, request) as run:
        placements = read_groupings(spark, request.groupings, request.job)
        if request.groupings:
            estimator.setGroupings(placements)
        previous = _previous_model(spark, request)
        if previous and not settings.features_cols and settings.features_col == Settings.features_col:
            earlier = previous._settings()
            settings = replace(
                settings, features_col=earlier.features_col, features_cols=earlier.features_cols
            )

        with opened_input(spark, request, settings, previous.fitted.features if previous else None) as given:
            with given.naming_odd_cells():
                model = (
                    estimator.setParams(**as_params(given.settings)).setPrevious(previous).fit(given.frame)
                )
            with stage("write labels"):
                counts = write_labels(model, given, run)
            with stage("save model"):
                save_model(model, run)
            record["settings"] = as_flags(given.settings) | record["settings"]
            record |= {"choices": journal.choices, **counts, **_changes(model), "seconds": journal.seconds}
            _finish(run, record, request, model, given, placements)
    return record


def assign_job(spark: SparkSession, request: Request, journal: Journal) -> Record:
    record = _described(spark, request)
    fit, model = open_run(HadoopPath(spark, str(request.run)))
    model.setParams(**{name: value for name, value in as_params(request.settings).items() if value})
    with (
        _publishing(spark, request) as run,
        opened_input(spark, request, model._settings(), model.fitted.features) as given,
    ):
        model.setParams(idCol=given.settings.id_col, featuresCol=given.settings.features_col)
        with stage("write labels"), given.naming_odd_cells():
            counts = write_labels(model, given, run)
            if not counts["rows"]:
                raise InputError("There are no rows to label.")
            if counts["unusableRows"] == counts["rows"] and not request.settings.handle_invalid:
                raise count_unusable_rows(model, given.frame)
        record["settings"] = as_flags(request.settings) | record["settings"]
        record |= {**counts, "drift": measure_drift(fit, counts), "seconds": journal.seconds}
        _finish(run, record, request, model, given, [])
    return record


def _publishing(spark: SparkSession, request: Request) -> AbstractContextManager[HadoopPath]:
    out, inputs = HadoopPath(spark, request.out), [request.source, *request.groupings, request.run]
    check_apart(out, (HadoopPath(spark, one) for one in inputs if one))
    return publishing(out, request.job.overwrite)


def _previous_model(spark: SparkSession, request: Request) -> ClusteringModel | None:
    if not request.job.previous:
        return None
    record, model = open_run(path := HadoopPath(spark, request.job.previous))
    if record["method"] != request.command:
        raise InputError(f"The previous run {path.shown} is of {record['method']}, not of {request.command}.")
    return model


def _described(spark: SparkSession, request: Request) -> Record:
    """What was asked for, without credentials."""
    settings = as_flags(replace(request.job, master=None, overwrite=None))
    if "previous" in settings:
        settings["previous"] = absolute(spark, settings["previous"])
    return {
        "method": request.command,
        **({"run": absolute(spark, request.run)} if request.run else {}),
        "input": absolute(spark, request.source),
        **({"groupings": [absolute(spark, one) for one in request.groupings]} if request.groupings else {}),
        "settings": settings,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _changes(model: ClusteringModel) -> Record:
    columns = model.columnChanges if isinstance(model, CoClusteringModel) else None
    return {key: value for key, value in (("changes", model.changes), ("columnChanges", columns)) if value}


def _finish(
    run: HadoopPath,
    record: Record,
    request: Request,
    model: ClusteringModel,
    given: Input,
    placements: list[Placement],
) -> None:
    if request.job.report != "none":
        with stage("report"):
            examples = examples_of_run(model, given, run, record)
            with_rows = request.job.report == "full"
            noisiest = (
                noisiest_rows(model, given, run) if with_rows and record["method"] == "cocluster" else None
            )
            (run / "report.html").write(report_page(record, model, examples, placements, noisiest, with_rows))
    write_record(run, record, given.frame.sparkSession.version)
