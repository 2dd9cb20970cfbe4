"""The compose cluster gives a local run's labels, even when containers are killed."""

import json
import os
import time
from contextlib import chdir

import pandas as pd
import pytest

from benchmarks.generated import gaussians, random_groupings, write_points
from benchmarks.planted import planted_counts
from benchmarks.stack import WORKERS, Stack, docker, running_stack
from cluster_lib.cli.main import main
from tests.helpers import ROOT
from tests.operations.conftest import labels_of, run

# Each job, and a stage of its fit in which the executors are busy.
JOBS = {
    "ensemble": ("points --id id --k 6", "sample rows"),
    "tree": ("points --id id --k 6", "grow and shrink trees"),
    "guided": ("points --id id --k 6 --groupings answers.csv", "sample rows"),
    "cocluster": ("triples.parquet --row id --column item --k 4", "iterate over all rows"),
}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("compose") / "data") as started:
        points, truth = gaussians(520_000, 2, 6)
        write_points(points, started.data / "points")
        answers = pd.DataFrame(random_groupings(truth, 8, 0), columns=["subset", "group", "id"])
        answers.to_csv(started.data / "answers.csv", index=False)
        cells = planted_counts((20_000, 500), 40, (4, 4)).matrix.tocoo()
        pd.DataFrame({"id": cells.row, "item": cells.col}).to_parquet(started.data / "triples.parquet")
        yield started


def job(stack, method, out):
    arguments = f"{method} {JOBS[method][0]} --out {out} --overwrite".split()
    return ["run", "--rm", "-T", "--name", f"{stack.name}-driver", "job", *arguments]


def kill_during(stack, arguments, stage, container):
    """The job's exit status and output."""
    process, lines = stack.start(*arguments), []
    for line in process.stdout:
        lines.append(line)
        if line.endswith(f"Stage: {stage}\n"):
            time.sleep(0.3)
            docker("kill", container)
    return process.wait(), "".join(lines)


def tasks_in_latest_job(stack, worker):
    count = 'grep -c "Finished task" "$(ls -d /tmp/work/app-* | tail -n 1)"/*/stderr'
    return int(docker("exec", stack.container(worker), "sh", "-c", count))


@pytest.mark.parametrize("method", JOBS)
def test_the_labels_of_a_local_run_with_two_workers_and_with_one_killed(spark, stack, method):
    with chdir(stack.data):
        local = [
            str(stack.data / word) if os.path.lexists(word) else word for word in JOBS[method][0].split()
        ]
    assert main([method, *local, "--out", str(stack.data / "local" / method)]) == 0
    expected = labels_of(stack.data / "local" / method)

    stack.compose(*job(stack, method, method))
    pd.testing.assert_frame_equal(labels_of(stack.data / method), expected, check_exact=True)
    assert all(tasks_in_latest_job(stack, worker) for worker in WORKERS)

    victim = stack.container(WORKERS[1])
    status, output = kill_during(stack, job(stack, method, f"{method}-killed"), JOBS[method][1], victim)
    docker("start", victim)
    assert status == 0 and "Lost executor" in output, output
    pd.testing.assert_frame_equal(labels_of(stack.data / f"{method}-killed"), expected, check_exact=True)


def test_a_killed_driver_spoils_nothing(stack):
    arguments, out = job(stack, "ensemble", "nightly/run"), stack.data / "nightly/run"
    stack.compose(*arguments)
    labels, record = labels_of(out), (out / "run.json").read_text()
    assert kill_during(stack, arguments, "write labels", f"{stack.name}-driver")[0] != 0
    assert (out / "run.json").read_text() == record and labels_of(out).equals(labels)
    stack.compose(*arguments)
    assert (out / "run.json").read_text() != record and labels_of(out).equals(labels)
    assert list(out.parent.iterdir()) == [out]


def test_containers_are_not_root_and_listen_on_loopback(stack):
    for service in ["master", *WORKERS]:
        (details,) = json.loads(docker("inspect", stack.container(service)))
        assert details["State"]["Health"]["Status"] == "healthy"
        assert docker("exec", details["Id"], "id", "-u") != "0"
        published = [
            one["HostIp"] for port in details["NetworkSettings"]["Ports"].values() for one in port or ()
        ]
        assert published == ["127.0.0.1"] * (service == "master")
    assert "PIP_" not in docker("history", "--no-trunc", details["Image"]) + json.dumps(
        details["Config"]["Env"]
    )


def test_the_demo_leaves_a_run_that_the_user_owns(tmp_path):
    demo = Stack(tmp_path / "data")
    run("make", "compose-demo", cwd=ROOT, env=demo.environment)
    record = demo.data / "demo/run/run.json"
    assert len(json.loads(record.read_text())["clusters"]) == 5
    assert record.stat().st_uid == (int(os.environ.get("SUDO_UID", os.getuid())) or 1000)
    assert not docker("ps", "--all", "--quiet", "--filter", f"name={demo.name}")
