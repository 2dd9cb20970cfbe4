"""`cluster-lib ask`: a page of the subsets most worth asking about."""

import hashlib
import json
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from cluster_lib.engine.threads import serial_blas
from cluster_lib.errors import InputError
from cluster_lib.features.decoding import Fault
from cluster_lib.features.names import find_column, quoted
from cluster_lib.journal import stage
from cluster_lib.methods.guided.asking import choose_subsets
from cluster_lib.methods.guided.fit import read_answers
from cluster_lib.methods.guided.groupings import Placement
from cluster_lib.methods.points import sample_points
from cluster_lib.ml.frames import frame_features, frame_source, is_vector
from cluster_lib.runs.columns import check_ids, choose_features
from cluster_lib.runs.commands import Request
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.groupings import read_groupings
from cluster_lib.runs.publishing import publish_file
from cluster_lib.runs.reading import read_input
from cluster_lib.runs.settings import AskSettings
from cluster_lib.runs.templates import render

# Subsets are chosen among this many random rows, or twice as many as are asked about.
POOL_ROWS = 800
# Without k, as many clusters are assumed as the answers' largest subset has groups, and at least this many.
ASSUMED_K = 4
MOST_SHOWN_BY_DEFAULT, LONGEST_TEXT = 12, 20_000
ASK_STAGES = 3
_MARK = b"<title>Sort the cards into piles</title>"


def write_page(spark: SparkSession, request: Request) -> int:
    """Returns the number of subsets."""
    out, job = HadoopPath(spark, request.out).resolved(), request.job
    if out.exists() and (out.is_folder() or _MARK not in out.read(4096)):
        raise InputError(f"{out.shown} already exists, and is not a page of questions. Choose another --out.")
    if out.exists() and not job.overwrite:
        raise InputError(
            f"{out.shown} already exists. Give --overwrite to replace it, or choose another --out."
        )
    with stage("read input"):
        answers = read_groupings(spark, request.groupings, job)
        table, settings = choose_features(
            read_input(spark, request.source, job), request.settings, job.decimal
        )
        id_col, shown = str(settings.id_col), _shown_columns(table.as_read, settings)
        check_ids(table.frame, id_col)
    with serial_blas():
        subsets = _subsets_of_ids(table.frame, settings, answers)
    cards = _cards(table.frame, id_col, shown, [one for subset in subsets for one in subset])
    publish_file(out, _render(shown, [[cards[one] for one in subset] for subset in subsets]))
    return len(subsets)


def _subsets_of_ids(frame: DataFrame, settings: AskSettings, answers: list[Placement]) -> list[list[str]]:
    rows = frame_source(frame, settings)
    features, sample = sample_points(rows, settings, one_hot=True)
    _, grouped, guide, _ = read_answers(rows, features, answers)
    with stage("choose subsets"):
        pool = _pool(frame, settings, answers)
        candidates, faults = features.decode(pool["features"].combine_chunks())
        ids = pool["id"].filter(pa.array(faults == Fault.NONE)).to_pylist()
        if len(ids) < 2:
            raise InputError("There is nothing left to ask: fewer than two rows are ungrouped.")
        piles = [int(groups.max()) + 1 for _, groups in (guide.subsets if guide else [])]
        k = min(settings.k or max([ASSUMED_K, *piles]), len(sample))
        points = features.encode(candidates), features.encode(grouped)
        sizes = settings.subsets, settings.subset_size
        subsets = choose_subsets(sample.tempered(), *points, guide, k, *sizes, settings.seed)
    return [[ids[row] for row in subset] for subset in subsets]


def _shown_columns(frame: DataFrame, settings: AskSettings) -> list[str]:
    if settings.show:
        return [find_column(name, frame.columns) for name in settings.show]
    readable = [
        field.name
        for field in frame.schema
        if field.name != settings.id_col and not is_vector(field.dataType)
    ]
    return readable[:MOST_SHOWN_BY_DEFAULT] or [settings.features_col]


def _pool(frame: DataFrame, settings: AskSettings, answers: list[Placement]) -> pa.Table:
    ids = F.col(quoted(str(settings.id_col))).cast("string").alias("id")
    rows = frame.select(ids, frame_features(frame, settings).column.alias("features"))
    rows = rows.where(~F.col("id").isin(sorted({one.id for one in answers})))
    size = max(POOL_ROWS, 2 * settings.subsets * settings.subset_size)
    return rows.orderBy(F.xxhash64("id", F.lit(settings.seed)), "id").limit(size).toArrow()


def _cards(frame: DataFrame, id_col: str, shown: list[str], wanted: list[str]) -> dict[str, dict[str, Any]]:
    def as_text(name: str) -> Column:
        column = F.col(quoted(name))
        is_float = frame.schema[name].dataType.typeName() in ("float", "double")
        readable = (
            F.when(F.abs(column) >= 1, F.round(column, 4)).otherwise(
                F.format_string("%.4g", column).try_cast("double")
            )
            if is_float
            else column
        )
        return F.left(readable.cast("string"), F.lit(LONGEST_TEXT))

    ids = F.col(quoted(id_col)).cast("string")
    rows = frame.where(ids.isin(wanted)).select(ids, *map(as_text, shown)).collect()
    return {row[0]: {"id": row[0], "cells": list(row[1:])} for row in rows}


def _render(columns: list[str], subsets: list[list[dict[str, Any]]]) -> str:
    questions: dict[str, Any] = {"columns": columns, "subsets": subsets}
    questions["key"] = hashlib.sha256(json.dumps(questions).encode()).hexdigest()[:8]
    return render("ask", questions=questions)
