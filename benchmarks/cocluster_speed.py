"""Co-clustering's parts of the speed benchmark."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.clustering import LDA, KMeans
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import LongType, StructType
from scipy.sparse import csr_array
from sklearn.cluster import SpectralCoclustering
from sklearn.metrics import adjusted_rand_score

from benchmarks.generated import read_labels
from benchmarks.jobs import (
    HEADINGS,
    SEPARATE_EXECUTORS,
    beside_fastest_peer,
    by_estimator,
    by_mllib,
    cold_command,
    timed_in_memory,
    timed_job,
    warm_session,
)
from benchmarks.planted import Planted, planted_counts, planted_levels
from benchmarks.reporting import Rows, print_table
from cluster_lib import CoClustering

K, FILES = 10, 8


def counts(columns: int = 20_000) -> Planted:
    return planted_counts((500_000, columns), per_row=50, blocks=(K, K))


def in_memory(_scratch: Path) -> None:
    def rows() -> Rows:
        dense = planted_levels((20_000, 500), 0.3, known=1, noise=0, seed=0, blocks=(K, K))
        positive = dense._replace(matrix=dense.matrix - dense.matrix.min())  # as the peer needs
        for name, (matrix, truth, _) in (
            ("500k x 20k, 25M counts", counts()),
            ("20,000 x 500, dense", positive),
        ):
            ours = timed_in_memory(lambda cells: CoClustering(k=K).fit(cells).predict(cells), matrix, truth)
            peer = timed_in_memory(_spectral, matrix, truth)
            yield from beside_fastest_peer(name, {"cocluster": ours}, {"SpectralCoclustering": peer})

    print_table(f"Co-clustering in memory, {K} x {K} blocks", HEADINGS, rows())


def _spectral(cells: csr_array | np.ndarray) -> np.ndarray:
    in_use = cells.sum(axis=0) > 0  # it cannot take an empty column
    return (
        SpectralCoclustering(K, random_state=0).fit(cells if in_use.all() else cells[:, in_use]).row_labels_
    )


def against_mllib(scratch: Path) -> None:
    def by_lda(frame: DataFrame) -> DataFrame:
        topics = vector_to_array("topicDistribution")
        labelled = by_mllib(LDA(k=K, seed=0), cache=True)(frame)
        return labelled.withColumn("prediction", F.array_position(topics, F.array_max(topics)))

    def rows() -> Rows:
        matrix, truth, _ = counts()
        source = _write_vectors(matrix, scratch / "vectors")
        ours = {"cocluster": timed_job(spark, source, truth, by_estimator(CoClustering(k=K)), 2)}
        peers = {
            f"MLlib KMeans{', cached' * cache}": timed_job(
                spark, source, truth, by_mllib(KMeans(k=K, seed=0), cache)
            )
            for cache in (False, True)
        }
        yield from beside_fastest_peer(
            "sparse vectors", ours, peers | {"MLlib LDA": timed_job(spark, source, truth, by_lda)}
        )

    with warm_session() as spark:
        print_table("Co-clustering on Spark: 500k x 20k, 25M counts", HEADINGS, rows())


def _write_vectors(matrix: csr_array, folder: Path) -> str:
    """Parquet files that Spark reads as `id` and a Vector column."""
    folder.mkdir()
    schema = StructType().add("id", LongType()).add("features", VectorUDT())
    for part, ids in enumerate(np.array_split(np.arange(matrix.shape[0]), FILES)):
        cells = matrix[ids]
        lists = [
            pa.ListArray.from_arrays(cells.indptr, one)
            for one in (cells.indices.astype(np.int32), cells.data)
        ]
        kinds, sizes = np.zeros(len(ids), np.int8), np.full(len(ids), matrix.shape[1], np.int32)
        vectors = pa.StructArray.from_arrays([kinds, sizes, *lists], ["type", "size", "indices", "values"])
        metadata = {"org.apache.spark.sql.parquet.row.metadata": schema.json()}
        pq.write_table(
            pa.table({"id": ids, "features": vectors}, metadata=metadata), folder / f"{part}.parquet"
        )
    return str(folder)


def from_triples(scratch: Path) -> None:
    def rows() -> Rows:
        for columns in (20_000, 1_000_000):
            matrix, truth, _ = counts(columns)
            cells, source, out = matrix.tocoo(), scratch / f"{columns}.parquet", scratch / f"run{columns}"
            pq.write_table(pa.table({"id": cells.row, "item": cells.col, "count": cells.data}), source)
            flags = ["--row", "id", "--column", "item", "--value", "count", "--absent", "zero", "--k", str(K)]
            cold = cold_command(["cocluster", str(source), *flags, "--out", str(out)], SEPARATE_EXECUTORS)
            ari = adjusted_rand_score(truth[np.diff(matrix.indptr) > 0], read_labels(out / "labels"))
            yield [f"{columns:,}", f"{cold.seconds:.0f}", ari, cold.driver_python_mb, cold.driver_jvm_mb]

    headings = ["Columns", "Seconds", "Row ARI", "Driver's Python, MB", "Driver's JVM, MB"]
    print_table("25M triples by spark-submit from cold: a 2 GB driver and two executors", headings, rows())
