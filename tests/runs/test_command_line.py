import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.generated import customers, read_labels
from cluster_lib import CoClusteringModel, EnsembleClusteringModel
from cluster_lib.cli.main import main
from cluster_lib.cli.session import is_small
from tests.helpers import ROOT, assert_same_partition, three_blobs

POINTS, TRUTH = three_blobs(20)
BIN = Path(sys.executable).parent


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "points.parquet"
    pd.DataFrame({"id": range(120), "x": POINTS[:, 0], "y": POINTS[:, 1], "note": "text"}).to_parquet(path)
    return path


def test_a_run_holds_labels_model_and_record(spark, table, tmp_path, capsys):
    assert main(["ensemble", str(table), "--id", "ID", "--out", str(tmp_path / "run")]) == 0

    labels = pd.read_parquet(tmp_path / "run/labels").sort_values("id")
    assert list(labels) == ["id", "prediction", "confidence"]
    np.testing.assert_array_equal(labels.prediction, TRUTH)
    np.testing.assert_array_equal(
        EnsembleClusteringModel.load(str(tmp_path / "run/model")).predict(POINTS), TRUTH
    )
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert (record["rows"], record["choices"]["k"], record["settings"]["features"]) == (120, 3, ["x", "y"])
    assert [cluster["rows"] for cluster in record["clusters"]] == [60, 40, 20]
    screen = capsys.readouterr()
    assert "50.0%" in screen.out and "note (text)" in screen.err and "\x1b" not in screen.out + screen.err


def test_without_an_id_every_column_is_kept(spark, table, tmp_path):
    assert main(["ensemble", str(table), "--k", "3", "--out", str(tmp_path / "run")]) == 0
    labels = pd.read_parquet(tmp_path / "run/labels").sort_values("id")
    assert list(labels) == ["id", "x", "y", "note", "prediction", "confidence"]
    np.testing.assert_array_equal(labels.prediction, TRUTH)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere.csv", "nowhere.csv does not exist"),
        ("nosuch://bucket/x.csv", "Cannot reach"),
        ("{table} --k 0", "k must be from 1"),
        ("{table} --k 500", "only 120 distinct rows"),
        ("{table} --kk 3", "--kk"),
        ("{table} --features x,notes", "Did you mean 'note'"),
        ("{table} --id note", "holds 'text' in 120 rows"),
    ],
)
def test_user_faults_exit_with_2_and_leave_nothing(spark, table, tmp_path, capsys, arguments, message):
    assert main(["ensemble", *arguments.format(table=table).split(), "--out", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [table]


def test_terminal_and_spark_submit_give_equal_labels(tmp_path):
    source = tmp_path / "noise.csv"
    pd.DataFrame(np.random.default_rng(0).uniform(size=(300, 2)), columns=["x", "y"]).rename_axis(
        "id"
    ).to_csv(source)
    arguments = ["ensemble", source, "--id", "id", "--k", "4", "--out"]

    screen, terminal = pty.openpty()
    command = [BIN / "cluster-lib", *arguments, tmp_path / "one", "--master", "local[1]"]
    process = subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert process.wait() == 0, shown
    assert "━" in shown.decode() and b"WARN" not in shown and b"INFO" not in shown

    submit = [BIN / "spark-submit", "--master", "local-cluster[2,1,1024]", "--conf", "spark.ui.enabled=false"]
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        [*submit, ROOT / "jobs/cluster.py", *arguments, tmp_path / "two"], check=True, env=environment
    )
    one, two = (
        pd.read_parquet(tmp_path / run / "labels").set_index("id").sort_index() for run in ("one", "two")
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_cocluster_writes_the_column_side(spark, tmp_path):
    lines = [f"u{u};0{i};{1 + 3 * ((u < 6) == (i < 4))},{u * i % 3}" for u in range(10) for i in range(6)]
    (tmp_path / "ratings.csv").write_text("\n".join(["User;Item;Stars", *lines]))
    flags = ["--row", "user", "--column", "item", "--value", "stars", "--absent", "unknown", "--k", "2"]
    assert main(["cocluster", str(tmp_path / "ratings.csv"), *flags, "--out", str(tmp_path / "run")]) == 0
    labels = pd.read_parquet(tmp_path / "run/labels").sort_values("User")
    assert labels.prediction.tolist() == [0] * 6 + [1] * 4
    columns = pd.read_parquet(tmp_path / "run/columns").set_index("item").prediction
    assert columns.to_dict() == {f"0{i}": int(i >= 4) for i in range(6)}
    assert CoClusteringModel.load(str(tmp_path / "run/model")).columnLabels.to_dict() == columns.to_dict()


def test_a_customer_table_needs_no_more_than_id_k_and_impute(spark, tmp_path):
    table, truth = customers(3000)
    table.to_csv(tmp_path / "in.csv", index=False, sep=";", decimal=",", na_rep="NA")
    flags = ["--id", "id", "--k", "6", "--handle-invalid", "impute", "--out", str(tmp_path / "run")]
    assert main(["ensemble", str(tmp_path / "in.csv"), *flags]) == 0
    assert_same_partition(read_labels(tmp_path / "run/labels"), truth, 0.9)
    choices = json.loads((tmp_path / "run/run.json").read_text())["choices"]
    assert choices["leftOut"] == {"signed_up": "a date or time"}
    assert list(choices["categories"]) == ["plan", "region", "newsletter"]


def test_only_a_small_local_input_gets_the_quick_start(tmp_path):
    (tmp_path / "day=1").mkdir()
    (tmp_path / "day=1/a.csv").write_bytes(bytes(5 * 2**20))
    assert is_small(tmp_path) and is_small(tmp_path / "day=1/a.csv")
    (tmp_path / "b.csv").write_bytes(bytes(5 * 2**20))
    assert not is_small(tmp_path)
    assert not is_small(tmp_path / "*.csv") and not is_small(Path("s3a://bucket/rows"))
