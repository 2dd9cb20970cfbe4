"""The job's input as a DataFrame: files, folders, patterns or a catalog table."""

import itertools
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from cluster_lib.errors import InputError, listing
from cluster_lib.runs.csv_reader import read_csv
from cluster_lib.runs.files import HadoopPath, java_cause
from cluster_lib.runs.settings import JobSettings

_FORMAT_OF_SUFFIX = {
    "parquet": "parquet", "pq": "parquet", "orc": "orc",
    "csv": "csv", "tsv": "csv", "txt": "csv",
    "json": "json", "jsonl": "json", "ndjson": "json",
}  # fmt: skip
_CORRUPT = "_corrupt_record"


def read_input(spark: SparkSession, location: str, job: JobSettings) -> DataFrame:
    try:
        path = HadoopPath(spark, location)
        roots = [path] if path.exists() else path.matches()
        if not roots:
            return _read_table(spark, location, path)
        return _read_files(spark, path, roots, job)
    except (Py4JJavaError, PySparkException) as error:
        raise InputError(f"Cannot read the input: {java_cause(error)}") from error


def folders_of(frame: DataFrame) -> list[HadoopPath]:
    """A file from each folder that really holds some of its rows, whatever links or patterns led there."""
    files = (
        f"file:{Path(unquote(urlsplit(uri).path)).resolve()}" if uri.startswith("file:") else unquote(uri)
        for uri in frame.inputFiles()
    )
    one_per_folder = {file.rpartition("/")[0]: file for file in files}
    return [HadoopPath(frame.sparkSession, file) for file in one_per_folder.values()]


def _read_table(spark: SparkSession, name: str, path: HadoopPath) -> DataFrame:
    with suppress(PySparkException):
        if re.fullmatch(r"[\w.`]+", name) and spark.catalog.tableExists(name):
            return spark.table(name)
    raise InputError(
        f"The input {path.shown} does not exist, as a path or as a table. "
        "A Hive metastore needs the Spark setting spark.sql.catalogImplementation=hive."
    )


def _read_files(
    spark: SparkSession, path: HadoopPath, roots: list[HadoopPath], job: JobSettings
) -> DataFrame:
    files = itertools.chain.from_iterable(root.data_files() for root in roots)
    first = next(files, None)
    if first is None:
        raise InputError(f"There are no rows to cluster: {path.shown} holds no data files.")
    if first.is_hidden:
        raise InputError(f"Spark skips files whose names start with '_' or '.'. Rename {first.shown}.")
    paths = [root.literal for root in roots]
    nested = any(root.has_plain_subfolders() for root in roots)
    kind = job.format or _format_of(first)

    def reader() -> DataFrameReader:
        return spark.read.option("recursiveFileLookup", nested)

    if kind == "csv":
        return read_csv(reader, paths, [first, *files], job.encoding)
    if kind == "json":
        return _checked_json(reader().json(paths, encoding=job.encoding, lineSep="\n"))
    return reader().load(paths, kind, mergeSchema=True)


def _format_of(file: HadoopPath) -> str:
    for suffix in reversed(file.name.lower().split(".")[1:]):
        if suffix in _FORMAT_OF_SUFFIX:
            return _FORMAT_OF_SUFFIX[suffix]
    formats = listing(sorted(set(_FORMAT_OF_SUFFIX.values())))
    raise InputError(f"The name of {file.shown} does not tell its format. Give --format, one of {formats}.")


def _checked_json(frame: DataFrame) -> DataFrame:
    if _CORRUPT not in frame.columns:
        return frame
    line = frame.where(F.col(_CORRUPT).isNotNull()).head() if len(frame.columns) > 1 else None
    example = f": {line[_CORRUPT][:200]!r}" if line else ""
    raise InputError(f"The input must have one JSON object on each line, but a line is not one{example}.")
