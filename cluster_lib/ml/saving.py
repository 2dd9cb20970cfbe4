"""Saving and loading, in the layout that a Spark `Pipeline` expects of its stages."""

import json
import time
from os import PathLike
from typing import Any, ClassVar, Self

import pyspark
from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter

from cluster_lib import __version__
from cluster_lib.errors import InputError
from cluster_lib.ml.params import DeclaredParams
from cluster_lib.ml.storage import storage_for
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

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader[Self]:
        return _Reader(cls)


def _class_path(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


class _Writer(MLWriter):
    def __init__(self, stage: SavedStage) -> None:
        super().__init__()
        self._stage = stage

    def save(self, path: str | PathLike[str]) -> None:
        stage = self._stage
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
        storage_for(self._sparkSession).write(str(path), json.dumps(metadata), arrays, self.shouldOverwrite)


class _Reader(MLReader):
    def __init__(self, cls: type[SavedStage]) -> None:
        super().__init__()
        self._cls = cls

    def load(self, path: str | PathLike[str]) -> SavedStage:
        try:
            return self._load(str(path))
        except InputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
            raise InputError(f"{path} is not a whole saved {self._cls.__name__} ({cause}).") from error

    def _load(self, path: str) -> SavedStage:
        storage = storage_for(self._sparkSession)
        if not (text := storage.read_metadata(path)):
            raise InputError(f"There is no saved {self._cls.__name__} at {path}.")
        metadata = json.loads(text)
        if metadata["class"] != _class_path(self._cls):
            raise InputError(f"{path} holds a saved {metadata['class']}, not a {self._cls.__name__}.")
        if metadata["formatVersion"] > FORMAT_VERSION:
            raise InputError(
                f"{path} was saved by cluster-lib {metadata['clusterLibVersion']} in format "
                f"{metadata['formatVersion']}, but {__version__} reads up to {FORMAT_VERSION}. Upgrade it."
            )
        stage = self._cls()
        stage._resetUid(metadata["uid"])
        stage._setDefault(**metadata["defaultParamMap"])
        stage._set(**metadata["paramMap"])
        if metadata["model"] is not None:
            stage._stored = put_together(metadata["model"], storage.read_arrays(path), stage._stored_types)
        return stage
