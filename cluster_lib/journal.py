"""What a fit tells the outside: its stages, their times, and the choices it made by itself."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

log = logging.getLogger("cluster_lib")


@dataclass
class Journal:
    on_stage: Callable[[str], None] = lambda name: None
    seconds: dict[str, float] = field(default_factory=dict)
    choices: dict[str, object] = field(default_factory=dict)


_current: ContextVar[Journal | None] = ContextVar("journal", default=None)


@contextmanager
def recording(journal: Journal) -> Iterator[Journal]:
    token = _current.set(journal)
    try:
        yield journal
    finally:
        _current.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    journal = _current.get() or Journal()
    journal.on_stage(name)
    start = time.perf_counter()
    yield
    elapsed = time.perf_counter() - start
    journal.seconds[name] = round(journal.seconds.get(name, 0) + elapsed, 3)
    log.debug("%s took %.1f s", name, elapsed)


def record_choice(name: str, value: object, message: str, level: int = logging.INFO) -> None:
    """Note a decision that the user did not make. `value` must be fit for JSON."""
    if journal := _current.get():
        journal.choices[name] = value
    log.log(level, message)
