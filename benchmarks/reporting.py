"""Timing, and printing results as Markdown tables."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Rows = Iterator[list[object]]


def seconds(action: Callable[[], Any], repeats: int = 1) -> float:
    """The fastest of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Rows are printed as they come, since each may take minutes."""
    headings = list(headings)
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
