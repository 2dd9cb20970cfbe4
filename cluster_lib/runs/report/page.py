"""Gathering what the page shows."""

from typing import Any

import numpy as np
import pandas as pd

from cluster_lib.features.decoding import Fault
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.guided.groupings import Placement
from cluster_lib.methods.labels import UNUSABLE
from cluster_lib.ml.base import ClusteringModel
from cluster_lib.ml.cocluster import CoClusteringModel
from cluster_lib.ml.examples import Examples
from cluster_lib.ml.profile import profile_of
from cluster_lib.runs.record import Record
from cluster_lib.runs.report import matrix, pictures
from cluster_lib.runs.report.drawing import colour_of, number
from cluster_lib.runs.report.scatter import own_axes, scatter_of
from cluster_lib.runs.templates import render

# These keep the page under 2 MB. Clusters past the largest get no traits, and no typical rows.
MOST_DESCRIBED, TRAITS, TYPICAL_ROWS, MOST_COLUMNS, LONGEST_TEXT, LISTED_ROWS = 150, 5, 3, 10, 80, 10
LEAST_CONTRAST, FEWEST_UNNAMED = 0.1, 10


def report_page(
    record: Record,
    model: ClusteringModel,
    examples: Examples,
    placements: list[Placement],
    noisiest: pd.DataFrame | None,
    with_rows: bool,
) -> str:
    points, usable, axes = _points(model, examples)
    clusters, placed = examples.clusters[usable], examples.clusters[usable] != UNUSABLE
    rows = pd.concat(
        [examples.outputs.iloc[:, : 1 if model._key_col() else 0], examples.columns], axis=1
    ).iloc[:, :MOST_COLUMNS]
    described = sorted(record["clusters"], key=lambda one: -one["rows"])[:MOST_DESCRIBED]
    described.sort(key=lambda one: one["id"])
    traits = profile_of(examples).query(f"abs(contrast) >= {LEAST_CONTRAST}").groupby("cluster").head(TRAITS)
    if not with_rows:  # the traits of a few rows are those rows
        few = [one["id"] for one in described if one["rows"] < FEWEST_UNNAMED]
        rare = (traits.statistic == "share") & (traits.overall * record["rows"] < FEWEST_UNNAMED)
        traits = traits[~traits.cluster.isin(few) & ~rare]
    typical = [usable[row] for one in described for row in _most_central(points, clusters == one["id"])]
    aside = np.flatnonzero(examples.clusters == UNUSABLE)[:LISTED_ROWS]
    own = _own_pictures(record["method"], model, examples, placements)
    if noisiest is not None and with_rows:
        own["noisiest_rows"] = _table(noisiest)
    return render(
        "report",
        run=record,
        with_rows=with_rows,
        scatter=scatter_of(points[placed], clusters[placed], axes, with_rows) if placed.any() else None,
        traits={int(one["id"]): traits[traits.cluster == one["id"]].to_dict("records") for one in described},
        confidence=_confidence_histogram(examples, model._settings().confidence_col),
        typical=_table(rows.iloc[typical], examples.clusters[typical])
        if with_rows and rows.shape[1]
        else None,
        aside=_table(rows.iloc[aside].assign(reason=examples.outputs.reason.iloc[aside]))
        if with_rows and len(aside)
        else None,
        own=own,
        colour=colour_of,
        number=number,
        short=_short,
    )


def _points(
    model: ClusteringModel, examples: Examples
) -> tuple[Floats, Ints, tuple[Floats, list[str]] | None]:
    """The usable examples as points, which those are, and their own two axes if they have such."""
    if isinstance(model, CoClusteringModel):
        return *matrix.as_points(model.fitted, examples), None
    rows, faults = examples.reader.decode(examples.cells.features)
    points = examples.reader.encode(rows)
    return (
        points,
        np.flatnonzero(faults == Fault.NONE),
        own_axes(examples, rows, points) if len(rows) else None,
    )


def _own_pictures(method: str, model: Any, examples: Examples, placements: list[Placement]) -> dict[str, Any]:
    match method:
        case "ensemble":
            return {"heat_map": pictures.heat_map(model.fitted)}
        case "tree":
            return {"dendrogram": pictures.hierarchy(model.fitted)}
        case "guided":
            return {"agreement": pictures.agreement(model.fitted, placements)}
        case "cocluster":
            columns = model.columnTable().drop_columns("reason").drop_null()
            noisiest = columns.sort_by([(columns.column_names[-1], "descending")])[:LISTED_ROWS]
            return {
                "matrix": matrix.reordered(model.fitted, examples),
                "noisiest_columns": _table(noisiest.to_pandas()),
            }
    return {}


def _most_central(points: Floats, chosen: np.ndarray) -> list[int]:
    if not len(own := np.flatnonzero(chosen)):
        return []
    distances = ((points[own] - np.median(points[own], axis=0)) ** 2).sum(axis=1)
    return own[np.argsort(distances, kind="stable")[:TYPICAL_ROWS]].tolist()


def _confidence_histogram(examples: Examples, name: str) -> list[float]:
    labelled = examples.clusters >= 0
    masses = np.histogram(examples.outputs[name][labelled], 10, (0, 1), weights=examples.weights[labelled])[0]
    return (masses / (masses.sum() or 1)).tolist()


def _table(rows: pd.DataFrame, clusters: Ints | None = None) -> dict[str, Any]:
    def text(cell: Any) -> str:
        return "" if pd.isna(cell) else _short(number(cell))

    lines = [list(map(text, row)) for row in rows.itertuples(index=False)]
    return {
        "names": list(map(_short, rows.columns)),
        "lines": lines,
        "clusters": None if clusters is None else clusters.tolist(),
    }


def _short(value: object) -> str:
    return text if len(text := str(value)) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
