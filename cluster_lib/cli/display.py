"""What the user sees: a progress bar in a terminal, plain log lines elsewhere, and the table of clusters."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from cluster_lib.journal import Journal, log

MOST_CLUSTERS_SHOWN = 50


@contextmanager
def showing_progress(stage_count: int) -> Iterator[Journal]:
    console = Console(stderr=True, markup=False, highlight=False)
    columns = SpinnerColumn(), TextColumn("{task.description:<24}"), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("start", total=stage_count + 1)

        def on_stage(name: str) -> None:
            progress.update(bar, description=name, advance=1)
            if not console.is_terminal:
                log.info("Stage: %s", name)

        # Made here, as the bar has just taken over standard error to print lines above itself.
        handler = logging.StreamHandler(sys.stderr)
        if not console.is_terminal:
            handler.setFormatter(
                logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
            )
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            yield Journal(on_stage)
        finally:
            log.removeHandler(handler)
            log.setLevel(logging.NOTSET)


def show_clusters(record: dict[str, Any], out: str) -> None:
    clusters, total = record["clusters"], record["rows"]
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("cluster", "rows", "share", "confidence"):
        table.add_column(heading, justify="right")
    lines = [(cluster["id"], cluster["rows"], cluster["meanConfidence"]) for cluster in clusters]
    if rest := lines[MOST_CLUSTERS_SHOWN:]:
        lines[MOST_CLUSTERS_SHOWN:] = [(f"{len(rest)} more", sum(line[1] for line in rest), None)]
    lines += [
        (kind, record[f"{kind}Rows"], None) for kind in ("noise", "unusable") if record.get(f"{kind}Rows")
    ]
    for name, rows, confidence in lines:
        share = f"{rows / max(total, 1):.1%}"
        table.add_row(str(name), f"{rows:,}", share, "" if confidence is None else f"{confidence:.2f}")
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(table)
    if drift := record.get("drift"):
        console.print(
            f"Drift: the clusters' shares have shifted by {drift['shift']:.1%}, "
            f"and {drift['unfamiliarShare']:.1%} of the rows are unlike any seen in the fit."
        )
    console.print(f"{total:,} rows in {len(clusters):,} cluster{'s' * (len(clusters) > 1)}, written to {out}")
