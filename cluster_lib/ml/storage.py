"""Where stages are saved: through Spark if a session is active, else to a local folder in the same layout."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import AnalysisException, PySparkRuntimeError
from pyspark.sql import SparkSession

from cluster_lib.errors import InputError


class Storage(Protocol):
    def write(self, path: str, metadata: str, arrays: pa.Table | None, overwrite: bool) -> None: ...
    def read_metadata(self, path: str) -> str: ...
    def read_arrays(self, path: str) -> pa.Table: ...


def storage_for(session: SparkSession | None) -> Storage:
    with suppress(PySparkRuntimeError):
        return SparkStorage(session or SparkSession.active())
    return LocalStorage()


def _already_exists(path: str) -> InputError:
    return InputError(f"{path} already exists. To replace it, use write().overwrite().save(path).")


class SparkStorage:
    def __init__(self, session: SparkSession) -> None:
        self._session = session

    def write(self, path: str, metadata: str, arrays: pa.Table | None, overwrite: bool) -> None:
        if not overwrite and self._holds_files(path):
            raise _already_exists(path)
        if arrays is not None:
            self._session.createDataFrame(arrays).coalesce(1).write.mode("overwrite").parquet(f"{path}/data")
        lines = self._session.createDataFrame(pa.table({"value": [metadata]}))
        lines.coalesce(1).write.mode("overwrite").text(f"{path}/metadata")

    def read_metadata(self, path: str) -> str:
        return "".join(row.value for row in self._session.read.text(f"{path}/metadata").collect())

    def read_arrays(self, path: str) -> pa.Table:
        return self._session.read.parquet(f"{path}/data").toArrow()

    def _holds_files(self, path: str) -> bool:
        with suppress(AnalysisException):
            return bool(
                self._session.read.format("binaryFile")
                .load(f"{path}/*", recursiveFileLookup=True)
                .inputFiles()
            )
        return False


class LocalStorage:
    def write(self, path: str, metadata: str, arrays: pa.Table | None, overwrite: bool) -> None:
        target = self._local(path).resolve()
        if target.exists() and (target.is_file() or any(target.iterdir())):
            if not overwrite:
                raise _already_exists(path)
            if not (target / "metadata").is_dir() or {p.name for p in target.iterdir()} - {
                "metadata",
                "data",
            }:
                raise InputError(f"{path} holds something other than a saved model, so it is not replaced.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-") as scratch:
            fresh = Path(scratch, "new")
            (fresh / "metadata").mkdir(parents=True)
            (fresh / "metadata" / "part-00000").write_text(metadata + "\n", "utf-8")
            if arrays is not None:
                (fresh / "data").mkdir()
                pq.write_table(arrays, fresh / "data" / "part-00000.parquet")
            if target.exists():
                target.rename(Path(scratch, "old"))
            fresh.rename(target)

    def read_metadata(self, path: str) -> str:
        return "".join(part.read_text("utf-8") for part in (self._local(path) / "metadata").glob("part-*"))

    def read_arrays(self, path: str) -> pa.Table:
        return pq.read_table(self._local(path) / "data")

    def _local(self, path: str) -> Path:
        if "://" in path.removeprefix("file://"):
            raise InputError(f"{path} is not a local path. Start a Spark session to reach it.")
        return Path(path.removeprefix("file://"))
