import os
import sys

import pytest
from hypothesis import settings
from pyspark.sql import SparkSession

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
# The tests' JVMs are short-lived, and would spend half their time optimising code.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Classic local Spark, or local Spark Connect if TEST_SPARK_CONNECT is set."""
    builder = SparkSession.builder.config(
        map={
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.memory": "2g",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.sql.execution.arrow.pyspark.validateSchema.enabled": "true",
            "spark.connect.grpc.binding.address": "127.0.0.1",
        }
    )
    connect = os.environ.get("TEST_SPARK_CONNECT")
    session = (builder.remote("local[2]") if connect else builder.master("local[2]")).getOrCreate()
    yield session
    session.stop()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker("spark")
