"""`cluster-lib ask`: a page of the subsets most worth asking about."""

import hashlib
import json
from importlib.resources import files
from typing import Any

import jinja2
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
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.publishing import publishing
from cluster_lib.runs.reading import read_input
from cluster_lib.runs.settings import AskSettings, JobSettings

# Subsets are chosen among this many random rows, or twice as many as are asked about.
POOL_ROWS = 800
# Without k, as many clusters are assumed as the answers' largest subset has groups, and at least this many.
ASSUMED_K = 4
MOST_SHOWN_BY_DEFAULT, LONGEST_TEXT = 12, 20_000


def write_page(
    spark: SparkSession,
    settings: AskSettings,
    job: JobSettings,
    source: str,
    out: str,
    answers: list[Placement],
) -> int:
    """Returns the number of subsets."""
    with publishing(HadoopPath(spark, out), is_folder=False) as page:
        with stage("read input"):
            table, settings = choose_features(read_input(spark, source, job), settings, job.decimal)
            id_col, shown = str(settings.id_col), _shown_columns(table.as_read, settings)
            check_ids(table.frame, id_col)
        rows = frame_source(table.frame, settings)
        with serial_blas():
            features, sample = sample_points(rows, settings, one_hot=True)
            _, grouped, guide, _ = read_answers(rows, features, answers)
            with stage("choose subsets"):
                pool = _pool(table.frame, settings, answers)
                candidates, faults = features.decode(pool["features"].combine_chunks())
                ids = pool["id"].filter(pa.array(faults == Fault.NONE)).to_pylist()
                if len(ids) < 2:
                    raise InputError("There is nothing left to ask: fewer than two rows are ungrouped.")
                k = settings.k or max(
                    [ASSUMED_K] + [int(groups.max()) + 1 for _, groups in (guide.subsets if guide else [])]
                )
                points = features.encode(candidates), features.encode(grouped)
                subsets = choose_subsets(
                    sample.tempered(),
                    *points,
                    guide,
                    min(k, len(sample)),
                    settings.subsets,
                    settings.subset_size,
                    settings.seed,
                )
        cards = _cards(table.frame, id_col, shown, [ids[row] for subset in subsets for row in subset])
        page.write(_render(shown, [[cards[ids[row]] for row in subset] for subset in subsets]))
    return len(subsets)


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
    pages = files("cluster_lib.runs") / "pages"
    template, style, script = ((pages / f"ask.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    return jinja2.Template(template, autoescape=True).render(questions=questions, style=style, script=script)
