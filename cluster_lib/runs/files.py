"""Paths on any Hadoop file system, through the JVM of a classic Spark session."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from cluster_lib.errors import InputError

# Any other file system is taken for an object store, where a rename is a copy.
_RENAMING_SCHEMES = ("file", "hdfs", "viewfs", "webhdfs", "swebhdfs")


def without_credentials(location: str) -> str:
    without_query = re.sub(r"\?\w[\w-]*=.*", "", location) if "://" in location else location
    return re.sub(r"//[^/@:]*:(?!\d+/)[^@]*@", "//", without_query)


def absolute(spark: SparkSession, location: str) -> str:
    """As a record of a run gives it. The name of a table stays as it is."""
    path = HadoopPath(spark, location)
    return path.shown if "/" in location or path.matches() else location


def _escaped(location: str) -> str:
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", location)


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
            path = self._hadoop.fs.Path(os.path.expanduser(location))  # noqa: PTH111 (it may be a URI)
            self._fs = path.getFileSystem(self._conf)
        except (Py4JJavaError, PySparkException) as error:
            raise InputError(
                f"Cannot reach {without_credentials(location)}: {without_credentials(java_cause(error))}"
            ) from error
        self._path = self._fs.makeQualified(path)
        self._scheme = self._path.toUri().getScheme()
        if self._scheme == "file":  # without checksum files, which would make an edited file unreadable
            self._fs = self._hadoop.fs.FileSystem.getLocal(self._conf).getRawFileSystem()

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
        return without_credentials(str(self).removeprefix("file:"))

    @property
    def literal(self) -> str:
        """For Spark's readers, which take every path as a pattern."""
        return _escaped(str(self))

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
        return any(
            one.has_plain_subfolders() if "=" in one.name else any(one.data_files()) for one in folders
        )

    def other(self, location: str) -> HadoopPath:
        return HadoopPath(self._spark, location)

    @property
    def renames_atomically(self) -> bool:
        return self._scheme in _RENAMING_SCHEMES

    @property
    def _local(self) -> Path | None:
        return Path(self._path.toUri().getPath()) if self._scheme == "file" else None

    def resolved(self) -> HadoopPath:
        """With links followed."""
        return self.other(f"file:{local.resolve()}") if (local := self._local) else self

    def contains(self, other: HadoopPath) -> bool:
        """Whether the other is this or lies below it, however the two are spelled."""
        if (mine := self._local) and (theirs := other._local):
            above = [theirs.resolve(), *theirs.resolve().parents]
            return mine.exists() and any(one.exists() and one.samefile(mine) for one in above)
        return f"{other._address}/".startswith(f"{self._address.rstrip('/')}/")

    @property
    def _address(self) -> str:
        """One store may go by several schemes, and with or without its port."""
        uri = self._path.toUri()
        return re.sub(r":\d+$", "", without_credentials(f"//{uri.getAuthority()}")).lower() + uri.getPath()

    def continuations(self) -> list[HadoopPath]:
        """The paths in the same folder whose names start with this one's, hidden ones too."""
        if not self.parent.is_folder():
            return []
        if local := self._local:  # Hadoop would look up the owner of each file
            return [
                self.parent / one.name
                for one in sorted(local.parent.iterdir())
                if one.name.startswith(local.name)
            ]
        return self._sorted(self._fs.globStatus(self._hadoop.fs.Path(f"{self.literal}*")) or ())

    def names_within(self) -> Iterator[str]:
        """The relative paths of all files below this folder. Links are not followed."""
        if local := self._local:
            yield from (
                one.relative_to(local).as_posix()
                for one in local.rglob("*")
                if one.is_symlink() or not one.is_dir()
            )
            return
        files = self._fs.listFiles(self._path, True)
        while files.hasNext():
            yield files.next().getPath().toString().removeprefix(f"{self}/")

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

    def read(self, most_bytes: int = 2**31 - 16) -> bytes:
        """The file or its start, decompressed."""
        stream = self._fs.open(self._path)
        try:
            if codec := self._hadoop.io.compress.CompressionCodecFactory(self._conf).getCodec(self._path):
                stream = codec.createInputStream(stream)
            return bytes(stream.readNBytes(most_bytes))
        finally:
            stream.close()

    def write(self, content: str | bytes) -> None:
        stream = self._fs.create(self._path)
        try:
            stream.write(content.encode() if isinstance(content, str) else content)
        finally:
            stream.close()

    def rename(self, target: HadoopPath, replace_file: bool = False) -> bool:
        """Fails if the target holds anything. Hadoop's plain rename would move this path into it."""
        try:
            if (local := self._local) and (to := target._local):
                local.rename(to)
            elif self.renames_atomically:
                kind = getattr(self._hadoop.fs, "Options$Rename")
                options = self._spark.sparkContext._gateway.new_array(kind, 1)  # type: ignore[union-attr]
                options[0] = kind.OVERWRITE if replace_file else kind.NONE
                files = self._hadoop.fs.FileContext.getFileContext(self._path.toUri(), self._conf)
                files.rename(self._path, target._path, options)
            else:
                return not target.exists() and self._fs.rename(self._path, target._path)
        except (OSError, Py4JJavaError):
            return False
        return True

    def delete(self) -> None:
        self._fs.delete(self._path, True)
