"""From a request to its job, with progress and the result on the screen."""

from pyspark.sql import SparkSession

import cluster_lib
from cluster_lib.cli.display import show_clusters, showing_progress
from cluster_lib.journal import recording
from cluster_lib.runs.asking import ASK_STAGES, write_page
from cluster_lib.runs.commands import COMMANDS, Request
from cluster_lib.runs.executors import check_executors, start_workers
from cluster_lib.runs.files import without_credentials
from cluster_lib.runs.job import JOB_STAGES, assign_job, fit_job


def carry_out(spark: SparkSession, request: Request) -> None:
    check_executors(spark)
    start_workers(spark)
    estimator, out = COMMANDS[request.command].estimator, without_credentials(request.out)
    stages = ASK_STAGES if request.command == "ask" else JOB_STAGES
    stages += getattr(cluster_lib, estimator).stages if estimator else 0
    with showing_progress(stages) as journal, recording(journal):
        if request.command == "ask":
            print(f"{write_page(spark, request)} subsets to sort. Open {out} in a browser.")
            return
        record = (assign_job if request.command == "assign" else fit_job)(spark, request, journal)
    show_clusters(record, out)
