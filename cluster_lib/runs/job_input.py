"""The table that a fit or `assign` works on: read, checked, and with its features chosen."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from cluster_lib.errors import InputError, UnusableRowsError
from cluster_lib.features.names import quoted
from cluster_lib.features.reader import Reader
from cluster_lib.journal import stage
from cluster_lib.ml.frames import check_outputs_are_new
from cluster_lib.runs.columns import Table, check_ids, choose_features, choose_triples
from cluster_lib.runs.commands import Request
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.publishing import check_apart
from cluster_lib.runs.reading import folders_of, read_input
from cluster_lib.settings import Settings


@dataclass(frozen=True)
class Input:
    frame: DataFrame
    settings: Any
    """With their columns chosen, and spelled as the table spells them."""
    table: Table

    @contextmanager
    def naming_odd_cells(self) -> Iterator[None]:
        try:
            yield
        except UnusableRowsError as error:
            if self.table.text_features and (odd_cell := self.table.describe_odd_cell()):
                raise InputError(f"{odd_cell} {error}") from error
            raise


@contextmanager
def opened_input(
    spark: SparkSession, request: Request, settings: Any, fitted: Reader | None
) -> Iterator[Input]:
    """Columns are read as `fitted` read them, if it is given."""
    with stage("read input"):
        frame = read_input(spark, request.source, request.job)
        check_apart(HadoopPath(spark, request.out), folders_of(frame))
        if getattr(settings, "row_col", None):
            table = choose_triples(frame, settings, request.job.decimal)
        else:
            table, settings = choose_features(frame, settings, request.job.decimal, fitted)
        frame = _needed_columns(table.frame, settings)
        check_outputs_are_new(frame, settings.output_cols)
    try:
        if table.text_features:  # parsing text again in every pass would cost more than the fit
            frame.persist()
        if settings.id_col:
            with stage("check ids"):
                check_ids(frame, settings.id_col)
        yield Input(frame, settings, table)
    finally:
        frame.unpersist()


def _needed_columns(frame: DataFrame, settings: Settings) -> DataFrame:
    if not settings.id_col:
        return frame
    if settings.features_cols:
        return frame.select(*map(quoted, [settings.id_col, *settings.features_cols]))
    outputs = [name.casefold() for name in settings.output_cols]
    return frame.select(
        *(quoted(name) for name in frame.columns if name.casefold() not in outputs)
    )  # for the report
