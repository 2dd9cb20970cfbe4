"""Paths on any Hadoop file system, through the JVM of a classic Spark session."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from cluster_lib.errors import InputError


def without_password(location: str) -> str:
    return re.sub(r"//[^/@]*:[^@]*@", "//", location)


def java_cause(error: Exception) -> str:
    """The first line of the innermost message of an error from the JVM."""
    if not isinstance(error, Py4JJavaError):
        return str(error).partition("\n")[0]
    cause = error.java_exception
    while cause.getCause():
        cause = cause.getCause()
    return str(cause.getMessage() or cause.toString()).partition("\n")[0]


class HadoopPath:
    def __init__(self, spark: SparkSession, location: str) -> None:
        self._spark = spark
        self._hadoop = spark._jvm.org.apache.hadoop  # type: ignore[union-attr]
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        try:
            path = self._hadoop.fs.Path(location)
            self._fs = path.getFileSystem(self._conf)
        except (Py4JJavaError, PySparkException) as error:
            raise InputError(f"Cannot reach {without_password(location)}: {java_cause(error)}") from error
        self._path = self._fs.makeQualified(path)

    def __str__(self) -> str:
        return self._path.toString()

    def __truediv__(self, name: str) -> HadoopPath:
        return self._at(self._hadoop.fs.Path(f"{self}/{name}"))

    def _at(self, path: Any) -> HadoopPath:
        other = copy.copy(self)
        other._path = path
        return other

    @property
    def shown(self) -> str:
        """As users write it, and without any password."""
        return without_password(str(self).removeprefix("file:"))

    @property
    def literal(self) -> str:
        """For Spark's readers, which take every path as a pattern."""
        return re.sub(r"([\\*?\[\]{}])", r"\\\1", str(self))

    @property
    def name(self) -> str:
        return self._path.getName()

    @property
    def parent(self) -> HadoopPath:
        return self._at(self._path.getParent() or self._path)

    @property
    def is_hidden(self) -> bool:
        """Whether Spark skips it."""
        return self.name.startswith(("_", ".")) and "=" not in self.name

    def has_plain_subfolders(self) -> bool:
        """Whether some folder below is not a partition, such as day=1. Spark does not look into those."""
        statuses = [status for status in self._fs.listStatus(self._path) if status.isDirectory()]
        folders = [folder for folder in self._sorted(statuses) if not folder.is_hidden]
        return any("=" not in folder.name or folder.has_plain_subfolders() for folder in folders)

    def exists(self) -> bool:
        return self._fs.exists(self._path)

    def is_folder(self) -> bool:
        return self._fs.isDirectory(self._path)

    def children(self) -> list[HadoopPath]:
        return self._sorted(self._fs.listStatus(self._path))

    def matches(self) -> list[HadoopPath]:
        """The paths that this one matches as a pattern."""
        return [path for path in self._sorted(self._fs.globStatus(self._path) or ()) if not path.is_hidden]

    def _sorted(self, statuses: Any) -> list[HadoopPath]:
        return sorted((self._at(status.getPath()) for status in statuses), key=str)

    def data_files(self) -> Iterator[HadoopPath]:
        """This file, or the files below this folder that Spark would read."""
        if not self.is_folder():
            yield self
            return
        for child in self.children():
            if not child.is_hidden:
                yield from child.data_files()

    def read(self, most_bytes: int) -> bytes:
        """The start of the file, decompressed."""
        stream = self._fs.open(self._path)
        try:
            if codec := self._hadoop.io.compress.CompressionCodecFactory(self._conf).getCodec(self._path):
                stream = codec.createInputStream(stream)
            return bytes(stream.readNBytes(most_bytes))
        finally:
            stream.close()

    def write(self, text: str) -> None:
        stream = self._fs.create(self._path)
        try:
            stream.write(text.encode())
        finally:
            stream.close()

    def make_folder(self) -> bool:
        return self._fs.mkdirs(self._path)

    def rename(self, target: HadoopPath) -> bool:
        return self._fs.rename(self._path, target._path)

    def delete(self) -> None:
        self._fs.delete(self._path, True)
