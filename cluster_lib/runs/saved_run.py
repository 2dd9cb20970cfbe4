"""A run's model and small tables, moved by the driver itself. That is quicker than a Spark job for each."""

import io
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import cluster_lib
from cluster_lib.errors import InputError
from cluster_lib.ml.base import ClusteringModel
from cluster_lib.ml.saving import load_stage, save_stage
from cluster_lib.runs.commands import METHODS
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.publishing import restore
from cluster_lib.runs.record import Record, read_record


class SavedRun(NamedTuple):
    record: Record
    model: ClusteringModel


def open_run(run: HadoopPath) -> SavedRun:
    restore(run)
    record = read_record(run)
    if record["method"] not in METHODS:
        raise InputError(
            f"{run.shown} holds labels but no model. Name the run that fitted it: {record.get('run')}."
        )
    model_type = getattr(cluster_lib, f"{METHODS[record['method']].estimator}Model")
    return SavedRun(record, load_stage(model_type, _Folder(run / "model"), (run / "model").shown))


def save_model(model: ClusteringModel, run: HadoopPath) -> None:
    save_stage(model, _Folder(run / "model"), "")
    for name, table in model._side_tables().items():
        _write_table(table, run / name)


def _write_table(table: pa.Table, folder: HadoopPath) -> None:
    pq.write_table(table, buffer := io.BytesIO())
    (folder / "part-00000.parquet").write(buffer.getvalue())


class _Folder:
    """A `Storage` for one path."""

    def __init__(self, folder: HadoopPath) -> None:
        self._folder = folder

    def write(self, path: str, metadata: str, arrays: pa.Table | None, overwrite: bool) -> None:
        _write_table(arrays, self._folder / "data")
        (self._folder / "metadata/part-00000").write(metadata + "\n")

    def read_metadata(self, path: str) -> str:
        return b"".join(self._parts("metadata")).decode()

    def read_arrays(self, path: str) -> pa.Table:
        return pa.concat_tables(pq.read_table(pa.BufferReader(part)) for part in self._parts("data"))

    def _parts(self, name: str) -> list[bytes]:
        return [file.read() for file in (self._folder / name / "part-").continuations()]
