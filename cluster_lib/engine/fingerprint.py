"""Which cluster-lib this is. Executors unpickle the driver's objects, so they need the very same."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

from cluster_lib import __version__


def fingerprint() -> str:
    digest = hashlib.sha256(b"".join(_sources(files("cluster_lib"))))
    return f"{__version__} (build {digest.hexdigest()[:8]})"


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda one: one.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith(".py"):
            yield entry.read_bytes()
