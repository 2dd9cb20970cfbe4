"""Label each day's rows, and refit once a week with lasting cluster ids.

ROOT/input/DATE is read; ROOT/fits/DATE and ROOT/labels/DATE are written. See docs/operations.md.
"""

import os
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG, Connection, ObjectStoragePath, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

ROOT = os.environ.get("CLUSTER_LIB_ROOT", "/data").rstrip("/")
METHOD = os.environ.get("CLUSTER_LIB_METHOD", "ensemble")
JOB_FILE = os.environ.get("CLUSTER_LIB_JOB_FILE", "/data/job.toml")
APPLICATION = os.environ.get("CLUSTER_LIB_APPLICATION", str(Path(__file__).with_name("cluster.py")))
RETRIES = int(os.environ.get("CLUSTER_LIB_RETRIES", "2"))
CONNECTION = "spark_default"
REFIT_AFTER = timedelta(days=7)


def day_of_run() -> date:
    run = get_current_context()["dag_run"]
    return (run.logical_date or run.run_after).date()  # a run started by hand may have no logical date


def finished_fits() -> list[date]:
    fits = ObjectStoragePath(ROOT) / "fits"
    return sorted(date.fromisoformat(record.parent.name) for record in fits.glob("????-??-??/run.json"))


@task
def refit_arguments() -> list[str]:
    """Only the end of the chain grows. A fit in its middle would hand out ids that later fits have used."""
    Connection.get(CONNECTION)  # without one, the operator would silently submit to YARN
    day, fits = day_of_run(), finished_fits()
    if fits and day < fits[-1] + REFIT_AFTER:
        raise AirflowSkipException(f"No refit is due: the latest is of {fits[-1]}.")
    previous = ["--previous", f"{ROOT}/fits/{fits[-1]}"] if fits else []
    return [METHOD, f"{ROOT}/input/{day}", "--config", JOB_FILE, "--out", f"{ROOT}/fits/{day}", *previous]


@task(trigger_rule="none_failed")
def assign_arguments() -> list[str]:
    """By the latest fit up to that day. A day before the first fit is labelled by that one."""
    day, fits = day_of_run(), finished_fits()
    fit = max((one for one in fits if one <= day), default=fits[0])
    return [
        "assign",
        f"{ROOT}/fits/{fit}",
        f"{ROOT}/input/{day}",
        "--out",
        f"{ROOT}/labels/{day}",
        "--overwrite",
    ]


def submit(name: str, arguments: object) -> SparkSubmitOperator:
    return SparkSubmitOperator(
        task_id=name,
        name=f"cluster-lib {name}",
        conn_id=CONNECTION,
        application=APPLICATION,
        application_args=arguments,
    )


with DAG(
    "cluster_lib",
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": RETRIES},
):
    refit, for_assign = submit("refit", refit_arguments()), assign_arguments()
    refit >> for_assign
    submit("assign", for_assign)
