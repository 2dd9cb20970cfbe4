"""The DAG, run by Airflow itself over nine dates and a backfill."""

import json
import os
from pathlib import Path

import pandas as pd
import pyspark

from tests.helpers import ROOT, blobs
from tests.operations.conftest import labels_of, run

MISSING_DAY, BACKFILLED_DAY = 4, 0


def test_nine_nights(tmp_path):
    def date(day):
        return str(pd.Timestamp("2026-03-01").date() + pd.Timedelta(days=day))

    def write_input(day):
        """The smallest blob grows to be the largest. Returns each row's blob."""
        points, truth = blobs([[0, 0], [30, 0], [0, 30]], [90, 60, 20 + 15 * day], seed=day)
        (folder := tmp_path / "input" / date(day)).mkdir(parents=True)
        pd.DataFrame(points + 0.2 * day, columns=["x", "y"]).rename_axis("id").to_parquet(
            folder / "rows.parquet", index=True
        )
        return truth.tolist()

    def airflow(*arguments, status=0, **changes):
        return run(os.environ["AIRFLOW"], *arguments, env=environment | changes, status=status, cwd=tmp_path)

    def night(day):
        truth = write_input(day)
        airflow("dags", "test", "cluster_lib", date(day))
        assert labels_of(tmp_path / "labels" / date(day)).prediction.tolist() == truth

    (tmp_path / "job.toml").write_text('id = "id"\nk = 3')
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "jobs"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local[2]"}),
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_SUBMIT_OPTS": "-Dspark.ui.enabled=false",
        "CLUSTER_LIB_ROOT": str(tmp_path),
        "CLUSTER_LIB_JOB_FILE": str(tmp_path / "job.toml"),
        "CLUSTER_LIB_RETRIES": "0",
    }
    airflow("db", "migrate")

    for day in range(1, 10):
        if day == MISSING_DAY:
            assert "does not exist" in airflow("dags", "test", "cluster_lib", date(day), status=1)
            assert [path.name for path in sorted((tmp_path / "labels").iterdir())] == list(
                map(date, range(1, day))
            )
        else:
            night(day)
    night(MISSING_DAY)
    night(BACKFILLED_DAY)
    airflow("dags", "test", "cluster_lib", date(8))  # a cleared night, run again

    assert sorted(path.name for path in (tmp_path / "fits").iterdir()) == [date(1), date(8)]
    refit = json.loads((tmp_path / "fits" / date(8) / "run.json").read_text())
    assert refit["settings"]["previous"].endswith(date(1)) and refit["changes"]["born"] == []
    assert json.loads((tmp_path / "labels" / date(9) / "run.json").read_text())["run"].endswith(date(8))
