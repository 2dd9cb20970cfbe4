"""No failure loses the last good run, and nothing is deleted that a run did not write."""

import shutil

import pytest

from cluster_lib import InputError
from cluster_lib.runs.files import HadoopPath, without_credentials
from cluster_lib.runs.publishing import publishing
from tests.helpers import ROOT

FIT = "ensemble @points.parquet --id id --report none"


@pytest.fixture
def run(desk):
    return shutil.copytree(ROOT / "tests/saved/format-1/runs/ensemble", desk.folder / "run")


def test_overwrite_replaces_a_run_only_when_asked_and_only_when_whole(desk, run):
    before = desk.files()
    assert "Give --overwrite" in desk.refusal(f"{FIT} --out @run")
    assert "distinct rows" in desk.refusal(f"{FIT} --out @run --overwrite --k 500")
    assert "does not exist" in desk.refusal("ensemble @missing.csv --out @run --overwrite")
    assert desk.files() == before
    desk.run(f"{FIT} --out @run --overwrite --k 2")
    assert len(desk.record("run")["clusters"]) == 2
    assert sorted(path.name for path in desk.folder.iterdir()) == ["points.parquet", "run"]


def test_what_a_kill_between_the_renames_leaves_is_restored_and_cleared(desk, run):
    before = desk.record("run")
    run.rename(desk.folder / ".run.old-0123456789ab")
    (desk.folder / ".run.draft-0123456789ab/labels").mkdir(parents=True)
    (desk.folder / ".run.draft-mine").mkdir()
    assert "already exists" in desk.refusal(f"{FIT} --out @run")
    assert desk.record("run") == before
    desk.run(f"{FIT} --out @run --overwrite")
    assert sorted(path.name for path in desk.folder.iterdir()) == [".run.draft-mine", "points.parquet", "run"]


@pytest.mark.parametrize(
    ("source", "out", "message"),
    [
        ("@points.parquet", "@points.parquet", "is, or holds, the input"),
        ("@points.parquet", "@", "is, or holds, the input"),
        ("@points.parquet", "@linked_files", "which no run wrote"),
        ("@points.parquet", "@other", "holds run.json, which no run wrote"),
        ("@points.parquet", "@annotated", "holds labels/part-notes.txt"),
        ("@run/labels", "@run", "holds, the input"),
        ("@link/labels", "file://@other/../run/", "holds, the input"),
        ("'@r?n/labels/*'", "@link", "holds, the input"),
        ("@linked_files", "@run", "holds, the input"),
        ("@run/labels", "@run/labels/new/inner", "lies within the input"),
    ],
)
def test_what_is_not_ours_to_replace_is_refused(desk, run, source, out, message):
    folder = desk.folder
    (folder / "link").symlink_to(run)
    (folder / "other").mkdir()
    (folder / "other/run.json").write_text("{}")
    (shutil.copytree(run, folder / "annotated") / "labels/part-notes.txt").write_text("mine")
    (folder / "linked_files").mkdir()
    (folder / "linked_files/a.parquet").symlink_to(next(run.glob("labels/part-*")))
    before = desk.files()
    assert message in desk.refusal(f"ensemble {source} --out {out} --overwrite")
    assert desk.files() == before and not (run / "labels/new").exists()


def test_of_two_jobs_on_one_out_only_one_publishes(spark, tmp_path):
    out = HadoopPath(spark, str(tmp_path / "run"))
    with pytest.raises(InputError, match="Another job has published"), publishing(out, True) as slow:
        (slow / "labels/part-slow-0").write("")
        with publishing(out, True) as quick:
            (quick / "labels/part-quick").write("")
        (slow / "labels/part-slow-1").write("")
    assert [path.name for path in tmp_path.rglob("*")] == ["run", "labels", "part-quick"]


@pytest.mark.parametrize(
    ("location", "shown"),
    [
        ("s3a://KEY:se/cr+et@bucket/a", "s3a://bucket/a"),
        ("wasbs://box@account/a?sv=1&sig=secret", "wasbs://box@account/a"),
        ("hdfs://node:8020/user/ann@home/a", "hdfs://node:8020/user/ann@home/a"),
        ("/data/day?=1", "/data/day?=1"),
    ],
)
def test_credentials_are_never_shown(location, shown):
    assert without_credentials(location) == shown
