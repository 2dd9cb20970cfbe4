"""Paths on any Hadoop file system, through the JVM of a classic Spark session."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import Any

from pyspark.sql import SparkSession


def without_password(location: str) -> str:
    return re.sub(r"//[^/@]*:[^@]*@", "//", location)


class HadoopPath:
    def __init__(self, spark: SparkSession, location: Any) -> None:
        self._spark = spark
        self._hadoop = spark._jvm.org.apache.hadoop  # type: ignore[union-attr]
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        path = self._hadoop.fs.Path(location) if isinstance(location, str) else location
        self._fs = path.getFileSystem(self._conf)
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

    def exists(self) -> bool:
        return self._fs.exists(self._path)

    def is_folder(self) -> bool:
        return self._fs.isDirectory(self._path)

    def children(self) -> list[HadoopPath]:
        return self._sorted(self._fs.listStatus(self._path))

    def matches(self) -> list[HadoopPath]:
        """The paths that this one matches as a pattern."""
        return self._sorted(self._fs.globStatus(self._path) or ())

    def _sorted(self, statuses: Any) -> list[HadoopPath]:
        return sorted((self._at(status.getPath()) for status in statuses), key=str)

    def data_files(self) -> Iterator[HadoopPath]:
        """This file, or the files below this folder that Spark would read."""
        if not self.is_folder():
            yield self
            return
        for child in self.children():
            if "=" in child.name or not child.name.startswith(("_", ".")):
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
