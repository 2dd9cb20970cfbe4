"""An --overwrite job is killed, JVM and all, at twenty moments."""

import json
import os
import signal
import subprocess
import sys

import pytest

from cluster_lib.cli.main import main
from tests.operations.conftest import labels_of

# Dies a moment after a stage starts, or just before the nth rename, or just after it.
DOOMED = """
import logging, os, signal, sys, threading
from cluster_lib.cli.main import main
moment, delay, renames = sys.argv[1], float(sys.argv[2]), []

def die():
    threading.Timer(delay, os.killpg, (0, signal.SIGKILL)).start() if delay else os.killpg(0, signal.SIGKILL)

def on_event(event, arguments):
    if event == "os.rename" and "run" in os.path.basename(arguments[0]):
        renames.append(arguments)
        moment == f"rename {len(renames)}" and die()

def on_line(line):
    line.getMessage() == f"Stage: {moment}" and die()
    return True

sys.addaudithook(on_event)
logging.getLogger("cluster_lib").addFilter(on_line)
main(sys.argv[3:])
signal.pause()
"""
MOMENTS = [(stage, 0) for stage in ("read input", "check ids", "sample rows", "train members", "save model")]
MOMENTS += [("write labels", delay) for delay in (0, 0.2, 0.5, 0.8, 1.2)] + [
    ("save model", 0.01),
    ("report", 0.3),
]
MOMENTS += [("rename 1", 0), ("rename 1", 0.002), ("rename 2", 0), ("rename 2", 0.002), ("rename 2", 0.02)]
MOMENTS += [("rename 3", 0), ("rename 3", 0.002), ("rename 3", 0.01)]


@pytest.mark.parametrize(("moment", "delay"), MOMENTS)
def test_a_killed_job_leaves_a_whole_run_and_the_retry_succeeds(spark, points, tmp_path, moment, delay):
    run = tmp_path / "run"
    job = ["ensemble", points[0], "--id", "id", "--out", str(run), "--overwrite", "--k"]
    assert main([*job, "2", "--report", "none"]) == 0
    whole = {2: labels_of(run).prediction.tolist(), 4: points[1]}

    alone = {name: value for name, value in os.environ.items() if "GATEWAY" not in name}
    command = [sys.executable, "-c", DOOMED, moment, str(delay), *job, "4"]
    assert (
        subprocess.run(command, start_new_session=True, env=alone, timeout=300).returncode == -signal.SIGKILL
    )

    if not run.exists():
        assert moment.startswith("rename")
        assert main(["assign", str(run), points[0], "--out", str(tmp_path / "other/labels")]) == 0
    k = len(json.loads((run / "run.json").read_text())["clusters"])
    assert labels_of(run).prediction.tolist() == whole[k] and (run / "report.html").exists() == (k == 4)

    assert main([*job, "4", "--previous", str(run), "--report", "none"]) == 0
    assert labels_of(run).prediction.nunique() == 4 and not list(tmp_path.glob(".*"))
