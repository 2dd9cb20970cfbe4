"""Writing a run so that no reader takes a half-written one for a finished one."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError

from cluster_lib.errors import InputError
from cluster_lib.runs.files import HadoopPath, java_cause


@contextmanager
def publishing(out: HadoopPath, is_folder: bool = True) -> Iterator[HadoopPath]:
    """A fresh path beside `out`, which becomes `out` if the block succeeds and vanishes if not."""
    _refuse_existing(out)
    draft = out.parent / f".{out.name}.draft-{uuid.uuid4().hex[:12]}"
    try:
        if not (draft if is_folder else out.parent).make_folder():
            raise InputError(f"Cannot write to {out.parent.shown}.")
    except Py4JJavaError as error:
        raise InputError(f"Cannot write to {out.parent.shown}: {java_cause(error)}") from error
    try:
        yield draft
        _refuse_existing(out)
        if not draft.rename(out):
            raise OSError(f"Could not rename {draft.shown} to {out.shown}.")
    finally:
        draft.delete()


def _refuse_existing(out: HadoopPath) -> None:
    if out.exists():
        raise InputError(f"{out.shown} already exists. Choose another --out.")
