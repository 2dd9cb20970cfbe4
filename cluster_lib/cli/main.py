"""The entry point of `cluster-lib` and of the spark-submit job."""

import sys
from collections.abc import Sequence
from importlib import import_module
from threading import Thread

from cluster_lib.cli.arguments import parse
from cluster_lib.errors import InputError
from cluster_lib.runs.commands import Request

# None imports pyspark, whose circular imports are not safe in two threads at once.
_SLOW_IMPORTS = ["pandas", "cluster_lib.methods.points", "scipy.optimize", "jinja2", "rich.progress"]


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
    from cluster_lib.cli.session import spark_session

    # The libraries load while this thread waits for the JVM.
    loading = Thread(target=lambda: list(map(import_module, _SLOW_IMPORTS)))
    loading.start()
    with spark_session(request.job.master, request.source) as spark:
        loading.join()
        from cluster_lib.cli.dispatch import carry_out

        carry_out(spark, request)
