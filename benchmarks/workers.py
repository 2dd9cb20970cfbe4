"""One worker against two, on the compose cluster. Each worker has one core."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.generated import gaussians, random_groupings, write_points
from benchmarks.jobs import ROWS, K
from benchmarks.reporting import Rows, print_table
from benchmarks.stack import WORKERS, Stack, docker, running_stack

METHODS = ["ensemble", "guided", "tree", "cocluster"]


def one_against_two(scratch: Path) -> None:
    with running_stack(scratch / "data") as stack:
        points, truth = gaussians(ROWS, 32)
        write_points(points, stack.data / "points")
        write_points(points[:30_000], stack.data / "few")
        del points
        answers = pd.DataFrame(random_groupings(truth[:30_000], 30, 0), columns=["subset", "group", "id"])
        answers.to_csv(stack.data / "answers.csv", index=False)
        for core, worker in enumerate(WORKERS):
            docker("update", f"--cpuset-cpus={core}", stack.container(worker))

        def rows() -> Rows:
            for method in METHODS:
                _job(stack, method, "few", 2)  # compiles the kernels
                (one, _), (two, idle) = (_job(stack, method, "points", workers) for workers in (1, 2))
                yield [method, f"{one:.0f}", f"{two:.0f}", f"{one / two:.1f}x", f"{idle / two:.0%}"]

        headings = ["Method", "One worker, s", "Two, s", "Speed-up", "Driver's share, with two"]
        print_table(f"{ROWS:,} x 32 on the compose cluster", headings, rows())


def _job(stack: Stack, method: str, source: str, workers: int) -> tuple[float, float]:
    """Seconds from the session's start to its end, and those of them in which no task ran."""
    name = f"{method}-{source}-{workers}"
    (events := stack.data / f"{name}-events").mkdir()
    events.chmod(0o777)
    log = {"enabled": "true", "dir": f"/data/{events.name}", "compress": "false", "rolling.enabled": "false"}
    submit = "--master spark://master:7077 --driver-memory 2g --executor-memory 3g"
    submit += f" --total-executor-cores {workers}"
    submit += "".join(f" --conf spark.eventLog.{key}={value}" for key, value in log.items())
    job = f"{method} {source} --id id --k {K} --out {name}" + " --groupings answers.csv" * (
        method == "guided"
    )
    command = f"{submit} --conf spark.sql.shuffle.partitions=16 /opt/cluster-lib/jobs/cluster.py {job}"
    stack.compose("run", "--rm", "-T", "--entrypoint", "spark-submit", "job", *command.split())

    lines = [json.loads(line) for line in next(events.glob("app-*")).read_text().splitlines()]
    start, end = (line["Timestamp"] for line in lines if line["Event"].startswith("SparkListenerApplication"))
    busy = np.zeros(end - start, bool)
    for task in (line["Task Info"] for line in lines if line["Event"] == "SparkListenerTaskEnd"):
        busy[task["Launch Time"] - start : task["Finish Time"] - start] = True
    return len(busy) / 1000, (~busy).sum() / 1000
