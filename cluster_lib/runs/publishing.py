"""Writing a run so that no reader takes a half-written one for a finished one, and no failure loses the last.

A job writes to a hidden draft beside `--out`. To publish, it first removes every other draft, which clears
what killed jobs left and stops a rival job. Then it renames the old run aside, and its own in.
"""

import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError

from cluster_lib.errors import InputError
from cluster_lib.journal import log
from cluster_lib.runs.files import HadoopPath, java_cause
from cluster_lib.runs.record import RECORD, is_record

# A draft without this file has been cleared by another job, even if Spark has made its folders again.
_OWNED = "_draft"
# In an object store, this marks a folder as ours while the parts of a run are copied in.
_UNFINISHED = "_unfinished"
_SPARK_FILE = r"(part-\d{5,}(-[^/]+|\.parquet)?|_SUCCESS|_committed_\w+|_started_\w+)"
_OUR_FILE = re.compile(
    rf"{RECORD}|report\.html|{_UNFINISHED}|(labels|columns|model/data|model/metadata)/{_SPARK_FILE}"
)
_CHECKSUM = re.compile(r"(^|/)\.([^/]*)\.crc$")


@contextmanager
def publishing(out: HadoopPath, overwrite: bool) -> Iterator[HadoopPath]:
    """A fresh folder, which becomes `out` if the block succeeds and vanishes if not."""
    out = out.resolved()
    restore(out)
    _check_replaceable(out, overwrite)
    draft = _beside(out, "draft")
    try:
        (draft / _OWNED).write("")
    except Py4JJavaError as error:
        raise InputError(f"Cannot write to {out.parent.shown}: {java_cause(error)}") from error
    try:
        try:
            yield draft
        finally:
            _check_owned(draft, out)
        _clear(out, "draft", but=draft)
        (_rename_in if out.renames_atomically else _copy_in)(draft, out, overwrite)
        _clear(out, "old", "trash")
    finally:
        draft.delete()


def restore(run: HadoopPath) -> None:
    """Bring back a run that was renamed aside by a job that was killed before it renamed its own in."""
    run = run.resolved()
    if not run.exists() and any(old.rename(run) for old in reversed(_siblings(run, "old"))):
        log.warning("Restored %s, which an interrupted job had set aside", run.shown)


def publish_file(out: HadoopPath, text: str) -> None:
    draft = _beside(out, "draft") if out.renames_atomically else out
    try:
        draft.write(text)
    except Py4JJavaError as error:
        raise InputError(f"Cannot write to {out.parent.shown}: {java_cause(error)}") from error
    if draft is not out and not draft.rename(out, replace_file=True):
        raise OSError(f"Could not rename {draft.shown} to {out.shown}.")


def check_apart(out: HadoopPath, inputs: Iterable[HadoopPath]) -> None:
    """However their paths are spelled, neither may lie within the other."""
    for given in inputs:
        if out.contains(given):
            raise InputError(f"--out {out.shown} is, or holds, the input {given.shown}. Choose another.")
        if given.contains(out):
            raise InputError(f"--out {out.shown} lies within the input {given.shown}. Choose another.")


def _check_replaceable(out: HadoopPath, overwrite: bool) -> None:
    if not out.exists():
        return
    is_folder, finished = out.is_folder(), (out / RECORD).exists()
    is_ours = is_record(out / RECORD) if finished else (out / _UNFINISHED).exists()
    for name in out.names_within() if is_folder else [out.name]:
        if not (is_ours and _OUR_FILE.fullmatch(_CHECKSUM.sub(r"\1\2", name).removesuffix("._COPYING_"))):
            holds = f" and holds {name}, which no run wrote" if is_folder else ""
            raise InputError(f"{out.shown} already exists{holds}. It is left alone: choose another --out.")
    if finished and not out.renames_atomically:
        raise InputError(
            f"{out.shown} already exists, and an object store cannot replace a run. Choose another --out."
        )
    if finished and not overwrite:
        raise InputError(
            f"{out.shown} already exists. Give --overwrite to replace it, or choose another --out."
        )


def _check_owned(draft: HadoopPath, out: HadoopPath) -> None:
    if not (draft / _OWNED).exists():
        raise InputError(
            f"Another job has published to {out.shown} meanwhile, so this one publishes nothing."
        )


def _rename_in(draft: HadoopPath, out: HadoopPath, overwrite: bool) -> None:
    _check_owned(draft, out)
    (draft / _OWNED).delete()
    for _ in range(3):  # a reader may restore the old run between the two renames
        _check_replaceable(out, overwrite)
        if out.exists():
            _clear(out, "old")
            out.rename(_beside(out, "old"))
        if draft.rename(out):
            return
        restore(out)
    raise InputError(f"Could not rename the finished run to {out.shown}. Is that a mount point, or in use?")


def _copy_in(draft: HadoopPath, out: HadoopPath, overwrite: bool) -> None:
    """An object store renames by copying, so the record goes last."""
    _check_replaceable(out, overwrite)
    _check_owned(draft, out)
    (out / _UNFINISHED).write("")
    for leftover in out.children():
        if leftover.name != _UNFINISHED:
            leftover.delete()
    for part in sorted(draft.children(), key=lambda part: part.name == RECORD):
        _check_owned(draft, out)
        if part.name != _OWNED and not part.rename(out / part.name):
            raise OSError(f"Could not move {part.shown} to {out.shown}.")
    (out / _UNFINISHED).delete()


def _beside(out: HadoopPath, kind: str) -> HadoopPath:
    return out.parent / f".{out.name}.{kind}-{uuid.uuid4().hex[:12]}"


def _siblings(out: HadoopPath, *kinds: str) -> list[HadoopPath]:
    ours = re.compile(rf"\.{re.escape(out.name)}\.({'|'.join(kinds)})-[0-9a-f]{{12}}")
    return [path for path in (out.parent / f".{out.name}.").continuations() if ours.fullmatch(path.name)]


def _clear(out: HadoopPath, *kinds: str, but: HadoopPath | None = None) -> None:
    """Renamed first, so that what is half deleted can never be published or restored."""
    for path in _siblings(out, *kinds):
        if but is None or path.name != but.name:
            trash = _beside(out, "trash")
            if path.renames_atomically and path.rename(trash):
                trash.delete()
            elif not path.renames_atomically:
                (path / _OWNED).delete()
                path.delete()
