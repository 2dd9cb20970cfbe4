"""Saving and loading, in the layout that a Spark `Pipeline` expects of its stages."""

import json
import time
from os import PathLike
from typing import Any, ClassVar, Self, TypeVar

import pyspark
from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter

from cluster_lib import __version__
from cluster_lib.errors import InputError
from cluster_lib.methods.footprint import Footprint
from cluster_lib.methods.lineage import Lineage
from cluster_lib.ml.params import DeclaredParams
from cluster_lib.ml.storage import Storage, storage_for
from cluster_lib.ml.stored_form import put_together, take_apart

FORMAT_VERSION = 1


class SavedStage(DeclaredParams, MLWritable, MLReadable):
    _stored_types: ClassVar[tuple[type, ...]] = ()
    """The dataclasses that make up `fitted`. Their names and fields are part of the format."""

    fitted: Any = None

    @property
    def _stored(self) -> Any:
        """What is saved beside the Params, if anything."""
        return self.fitted

    @_stored.setter
    def _stored(self, value: Any) -> None:
        self.fitted = value

    @classmethod
    def _types_to_load(cls) -> tuple[type, ...]:
        return (*cls._stored_types, Footprint, Lineage)

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader[Self]:
        return _Reader(cls)


Stage = TypeVar("Stage", bound=SavedStage)


def _class_path(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


class _Writer(MLWriter):
    def __init__(self, stage: SavedStage) -> None:
        super().__init__()
        self._stage = stage

    def save(self, path: str | PathLike[str]) -> None:
        save_stage(self._stage, storage_for(self._sparkSession), str(path), self.shouldOverwrite)


class _Reader(MLReader):
    def __init__(self, cls: type[SavedStage]) -> None:
        super().__init__()
        self._cls = cls

    def load(self, path: str | PathLike[str]) -> SavedStage:
        return load_stage(self._cls, storage_for(self._sparkSession), str(path))


def save_stage(stage: SavedStage, storage: Storage, path: str, overwrite: bool = False) -> None:
    outline, arrays = (None, None) if stage._stored is None else take_apart(stage._stored)
    metadata = {
        "class": _class_path(type(stage)),
        "timestamp": round(time.time() * 1000),
        "sparkVersion": pyspark.__version__,
        "uid": stage.uid,
        "paramMap": {param.name: value for param, value in stage._paramMap.items()},
        "defaultParamMap": {param.name: value for param, value in stage._defaultParamMap.items()},
        "formatVersion": FORMAT_VERSION,
        "clusterLibVersion": __version__,
        "model": outline,
    }
    storage.write(path, json.dumps(metadata), arrays, overwrite)


def load_stage(cls: type[Stage], storage: Storage, path: str) -> Stage:
    try:
        return _load(cls, storage, path)
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        raise InputError(f"{path} is not a whole saved {cls.__name__} ({cause}).") from error


def check_format(path: str, format_version: int, written_by: str) -> None:
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"{path} was saved by cluster-lib {written_by} in format {format_version}, "
            f"but {__version__} reads up to {FORMAT_VERSION}. Upgrade it."
        )


def _load(cls: type[Stage], storage: Storage, path: str) -> Stage:
    if not (text := storage.read_metadata(path)):
        raise InputError(f"There is no saved {cls.__name__} at {path}.")
    metadata = json.loads(text)
    if metadata["class"] != _class_path(cls):
        raise InputError(f"{path} holds a saved {metadata['class']}, not a {cls.__name__}.")
    check_format(path, metadata["formatVersion"], metadata["clusterLibVersion"])
    stage = cls()
    stage._resetUid(metadata["uid"])
    stage._setDefault(**metadata["defaultParamMap"])
    stage._set(**metadata["paramMap"])
    if metadata["model"] is not None:
        stage._stored = put_together(metadata["model"], storage.read_arrays(path), cls._types_to_load())
    return stage
