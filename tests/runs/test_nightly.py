"""--previous, assign, job files and the report, by the command line."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pyspark.ml.linalg import Vectors

from cluster_lib import InputError
from cluster_lib.cli.arguments import parse
from tests.helpers import ROOT, blobs, frame_of, three_blobs

RUNS = ROOT / "tests/saved/format-1/runs"
MARKUP = "<script>alert(1)</script>"


def test_a_night_of_fit_assign_and_refit(desk):
    desk.run("tree @points.parquet --id id --k 3 --out @run")
    desk.run("assign @run @points.parquet --out @again --report none")
    pd.testing.assert_frame_equal(desk.labels("again"), desk.labels("run"), check_exact=True)
    assert desk.record("again")["drift"]["shift"] == 0

    later = pd.DataFrame(blobs([[0, 0], [0, 20], [60, 0]], [20, 60, 20], seed=1)[0], columns=["X", "Y"])
    later.assign(id=range(100), extra=7.5)[["extra", "Y", "X", "id"]].to_csv(
        desk.folder / "later.csv", index=False
    )
    desk.run("assign @run @later.csv --out @later")
    drift = desk.record("later")["drift"]
    assert [one["share"] for one in drift["clusters"]] == [0.2, 0.2, 0.6]
    assert drift["shift"] == pytest.approx(0.6 - 1 / 6, abs=1e-5) and 0.2 <= drift["unfamiliarShare"] < 0.25
    assert "Drift since the fit" in (desk.folder / "later/report.html").read_text()

    desk.run("tree @later.csv --id id --k 3 --previous @run --out @run --overwrite")
    labels = desk.labels("run").astype({"id": int}).sort_values("id")
    assert labels.prediction.tolist() == [0] * 20 + [2] * 60 + [3] * 20
    assert desk.record("run")["changes"] == {"born": [3], "retired": [1], "split": [], "merged": []}
    assert "Changes since the previous run" in (desk.folder / "run/report.html").read_text()
    assert "holds labels but no model" in desk.refusal("assign @later @later.csv --out @third")


def test_assign_refuses_input_that_does_not_fit(desk):
    vectors = pd.DataFrame({"id": range(120), "features": list(desk.points[["x", "y"]].to_numpy())})
    vectors.to_parquet(desk.folder / "vectors.parquet")
    vectors.assign(features=list(np.ones((120, 3)))).to_parquet(desk.folder / "wider.parquet")
    desk.run("ensemble @vectors.parquet --id id --out @run")
    assert "120 with wrong number of features (not 2)" in desk.refusal(
        "assign @run @wider.parquet --out @new"
    )
    assert "no column 'age'" in desk.refusal(f"assign {RUNS}/ensemble @points.parquet --out @new")
    assert "holds, the input" in desk.refusal("assign @run @vectors.parquet --out @run --overwrite")
    assert not (desk.folder / "new").exists()


@pytest.mark.parametrize("method", ["ensemble", "tree", "cocluster", "guided"])
def test_a_released_run_labels_as_it_did(desk, method):
    source = RUNS / ("triples.csv" if method == "cocluster" else "customers.csv")
    desk.run(f"assign {RUNS / method} {source} --out @new --report none")
    pd.testing.assert_frame_equal(desk.labels("new"), desk.labels(RUNS / method), atol=0.002)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("run.json", lambda old: old.replace(b'"formatVersion": 1', b'"formatVersion": 9'), "in format 9"),
        ("run.json", lambda old: old[:100], "run.json is damaged"),
        ("model/data/part-00000.parquet", lambda old: old[:100], "is not a whole saved"),
    ],
)
def test_a_newer_or_damaged_run_is_named(desk, file, damage, message):
    damaged = shutil.copytree(RUNS / "tree", desk.folder / "run") / file
    damaged.write_bytes(damage(damaged.read_bytes()))
    assert message in desk.refusal("assign @run @points.parquet --out @new")


def test_a_record_repeats_its_run(desk):
    desk.run("ensemble @points.parquet --id id --k 5 --seed 7 --scale standard --report none --out @run")
    desk.run("ensemble --config @run/run.json --out @again")
    pd.testing.assert_frame_equal(desk.labels("again"), desk.labels("run"), check_exact=True)


def test_flags_override_a_job_file(tmp_path):
    (job := tmp_path / "job.toml").write_text(
        'input = "a"\nout = "b"\nk = 4\nhandle_invalid = "keep"\noverwrite = true'
    )
    request = parse(["tree", "--config", str(job), "--k", "5", "--no-overwrite", "other"])
    assert (request.source, request.out, request.job.overwrite) == ("other", "b", False)
    assert (request.settings.k, request.settings.handle_invalid) == (5, "keep")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead = 1", "unknown key 'sead'. Did you mean 'seed'"),
        ("k = 'three'", "k must be a whole number"),
        ("k = ", "Cannot read the job file"),
        ("[tree]\nk = 3", "in no table"),
        ("method = 'guided'", "a job for guided"),
    ],
)
def test_faults_in_a_job_file_are_named(tmp_path, text, message):
    (job := tmp_path / "job.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        parse(["tree", "in", "--out", "out", "--config", str(job)])


def test_markup_stays_text_and_rows_can_be_left_out(desk):
    table = desk.points.rename(columns={"x": MARKUP}).assign(id=lambda some: "secret" + some.id.astype(str))
    table.assign(kind=np.where(table.y > 10, MARKUP, "b"), y=table.y.mask(table.index == 5)).to_parquet(
        desk.folder / "odd.parquet"
    )
    for report in ("full", "no-rows"):
        desk.run(
            f"ensemble @odd.parquet --id id --k 3 --handle-invalid keep --report {report} --out @{report}"
        )
        page = (desk.folder / report / "report.html").read_text()
        assert "<script" not in page and "&lt;script&gt;" in page and "1 unusable" in page
        assert ("secret5<td>" in page, "secret" in page, "holds some rows" in page) == (report == "full",) * 3
    assert json.dumps(desk.record("full")).count("secret") == 0


@pytest.mark.parametrize("method", ["ensemble", "cocluster"])
def test_a_report_on_spark_vectors_with_a_null_among_them(spark, desk, method):
    vectors = [Vectors.sparse(2000, {row % 2 * 10 + row % 5: 1, row % 2 * 10 + 9: 2}) for row in range(40)]
    frame = spark.createDataFrame(list(enumerate([*vectors, None])), ["id", "words"])
    frame.write.parquet(str(desk.folder / "vectors"))
    desk.run(f"{method} @vectors --id id --k 2 --handle-invalid keep --out @run")
    page = (desk.folder / "run/report.html").read_text()
    assert "<b>[19]</b> ↑ 2" in page and "null features" in page


def test_assign_refuses_a_file_without_rows(spark, desk):
    frame = frame_of(spark, three_blobs(20)[0])
    for name, rows in (("full", frame), ("empty", frame.limit(0))):
        rows.write.parquet(str(desk.folder / name))
    desk.run("tree @full --id id --k 3 --report none --out @run")
    assert "no rows" in desk.refusal("assign @run @empty --out @out")
    assert not (desk.folder / "out").exists()
