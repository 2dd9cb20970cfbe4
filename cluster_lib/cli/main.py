"""The entry point of `cluster-lib` and of the spark-submit job."""

import sys
from collections.abc import Sequence

import cluster_lib
from cluster_lib.cli.arguments import Request, parse
from cluster_lib.errors import InputError
from cluster_lib.journal import recording
from cluster_lib.runs.settings import AskSettings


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
    from cluster_lib.runs.asking import write_page
    from cluster_lib.runs.files import without_password
    from cluster_lib.runs.groupings import read_groupings
    from cluster_lib.runs.job import JOB_STAGES, run_job

    estimator = getattr(cluster_lib, request.method.estimator)()
    settings, job, source, out = request.settings, request.job, request.source, request.out
    with spark_session(job.master) as spark, showing_progress(JOB_STAGES + estimator.stages) as journal:
        answers = read_groupings(spark, request.groupings, job)
        if isinstance(settings, AskSettings):
            with recording(journal):
                subsets = write_page(spark, settings, job, source, out, answers)
            print(f"{subsets} subsets to sort. Open {without_password(out)} in a browser.")
            return
        if request.groupings:
            estimator.setGroupings(answers)
        record = run_job(spark, estimator, settings, job, source, out, journal, request.groupings)
    show_clusters(record, without_password(out))
