"""The entry point of `cluster-lib` and of the spark-submit job."""

import sys
from collections.abc import Sequence

import cluster_lib
from cluster_lib.cli.arguments import Request, parse
from cluster_lib.errors import InputError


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
    from cluster_lib.runs.files import without_password
    from cluster_lib.runs.job import JOB_STAGES, run_job

    estimator = getattr(cluster_lib, request.method.estimator)
    with (
        spark_session(request.job.master) as spark,
        showing_progress(JOB_STAGES + estimator.stages) as journal,
    ):
        record = run_job(
            spark, estimator, request.settings, request.job, request.source, request.out, journal
        )
    show_clusters(record, without_password(request.out))
