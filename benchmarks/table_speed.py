"""Tables as people have them: mixed columns with gaps, and a big CSV file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from pyspark.sql import DataFrame
from sklearn.metrics import adjusted_rand_score

from benchmarks.generated import customers, gaussians, read_labels
from benchmarks.jobs import cold_command, warm_session
from benchmarks.reporting import Rows, print_table, seconds
from cluster_lib.cli.session import spark_session
from cluster_lib.runs.columns import choose_features
from cluster_lib.runs.reading import read_input
from cluster_lib.runs.settings import JobSettings
from cluster_lib.settings import PointSettings

CSV_ROWS, CSV_WIDTH = 6_200_000, 16


def mixed_table(scratch: Path) -> None:
    table, truth = customers(1_000_000)
    table.to_parquet(source := scratch / "customers.parquet", row_group_size=100_000)

    def rows() -> Rows:
        for method in ("ensemble", "tree"):
            flags = ["--id", "id", "--k", "6", "--handle-invalid", "impute", "--out", str(scratch / method)]
            cold = cold_command([method, str(source), *flags])
            ari = adjusted_rand_score(truth, read_labels(scratch / method / "labels"))
            yield [method, f"{cold.seconds:.0f}", ari]

    print_table("1M customers by the command line from cold", ["Method", "Seconds", "ARI"], rows())


def big_csv(scratch: Path) -> None:
    cells = {f"x{i}": column for i, column in enumerate(gaussians(CSV_ROWS, CSV_WIDTH)[0].round(7).T)}
    source = scratch / "points.csv"
    pyarrow.csv.write_csv(pa.table({"id": np.arange(CSV_ROWS), **cells}), source)
    del cells

    def ours() -> DataFrame:
        frame = read_input(spark, str(source), JobSettings())
        return choose_features(frame, PointSettings(id_col="id"), None)[0].frame

    def plain() -> DataFrame:
        return spark.read.csv(str(source), header=True, inferSchema=True)

    def row(name: str, read: object) -> list[object]:
        frames = []
        elapsed = seconds(lambda: frames.append(read()) or frames[0].write.save(format="noop", mode="append"))
        return [name, f"{elapsed:.0f}", frames[0].rdd.getNumPartitions()]

    with warm_session() as spark, spark_session(None):
        results = (row(*one) for one in (("Spark's, inferring types", plain), ("cluster-lib", ours)))
        print_table(
            f"A CSV file of {source.stat().st_size / 1e9:.2f} GB", ["Reader", "Seconds", "Tasks"], results
        )
