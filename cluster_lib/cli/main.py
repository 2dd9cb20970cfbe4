"""The entry point of `cluster-lib` and of the spark-submit job."""

import sys
from collections.abc import Sequence

import cluster_lib
from cluster_lib.cli.arguments import parse
from cluster_lib.errors import InputError
from cluster_lib.journal import recording
from cluster_lib.runs.commands import COMMANDS, Request


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 on success, 2 for a fault in the user's input or settings, 1 otherwise."""
    try:
        _run(parse(arguments))
    except InputError as error:
        print(f"cluster-lib: {error}", file=sys.stderr)
        return 2
    return 0


def _run(request: Request) -> None:
    # Imported late, so that --help and a mistyped flag answer at once.
    from cluster_lib.cli.display import show_clusters, showing_progress
    from cluster_lib.cli.session import spark_session
    from cluster_lib.runs.asking import ASK_STAGES, write_page
    from cluster_lib.runs.executors import check_executors
    from cluster_lib.runs.files import without_credentials
    from cluster_lib.runs.job import JOB_STAGES, assign_job, fit_job

    estimator, out = COMMANDS[request.command].estimator, without_credentials(request.out)
    stages = ASK_STAGES if request.command == "ask" else JOB_STAGES
    stages += getattr(cluster_lib, estimator).stages if estimator else 0
    with spark_session(request.job.master) as spark, showing_progress(stages) as journal, recording(journal):
        check_executors(spark)
        if request.command == "ask":
            print(f"{write_page(spark, request)} subsets to sort. Open {out} in a browser.")
            return
        record = (assign_job if request.command == "assign" else fit_job)(spark, request, journal)
    show_clusters(record, out)
