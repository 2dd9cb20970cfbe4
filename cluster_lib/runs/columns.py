"""Choosing the feature columns of a table, and reading those that are text as numbers."""

import math
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, StringType

from cluster_lib.errors import InputError, listing
from cluster_lib.features.globe import is_coordinate
from cluster_lib.features.names import find_column, folded, quoted
from cluster_lib.features.reader import Reader
from cluster_lib.journal import record_choice
from cluster_lib.methods.cocluster.settings import CoclusterSettings
from cluster_lib.ml.frames import is_vector
from cluster_lib.runs.column_roles import Role, avoid_each_other, mostly_numbers, role_of
from cluster_lib.runs.numbers import decimal_mark, is_missing, read_number
from cluster_lib.settings import PointSettings, Settings

SAMPLE_ROWS, SAMPLE_CELLS = 5000, 500_000

AnySettings = TypeVar("AnySettings", bound=Settings)


@dataclass(frozen=True)
class Table:
    as_read: DataFrame
    text_features: list[str]
    decimal: str
    id_col: str | None

    @property
    def frame(self) -> DataFrame:
        """With every feature a number."""
        columns = {name: F.col(quoted(name)) for name in self.as_read.columns}
        columns |= {name: read_number(columns[name], self.decimal).alias(name) for name in self.text_features}
        return self.as_read.select(*columns.values()) if self.text_features else self.as_read

    def describe_odd_cell(self) -> str | None:
        """A sentence on one cell that is neither a number nor empty, if there is one."""
        cells = [F.col(quoted(name)) for name in self.text_features]
        odd = [F.when(read_number(cell, self.decimal) == math.inf, index) for index, cell in enumerate(cells)]
        found = (
            self.as_read.select(F.coalesce(*odd, F.lit(-1)).alias("__odd"), "*").where("__odd >= 0").head()
        )
        if found is None:
            return None
        name = self.text_features[found[0]]
        row = f"with id {found[self.id_col]!r}" if self.id_col else f"that reads {listing(found[1:], 6)}"
        return f"Column {name!r} has {found[name]!r}, which is not a number, in the row {row}."


def choose_features(
    frame: DataFrame, settings: AnySettings, decimal: str | None, fitted: Reader | None = None
) -> tuple[Table, AnySettings]:
    """The table, and the settings with their columns spelled as the table spells them."""
    id_col = settings.id_col and find_column(settings.id_col, frame.columns)
    others = [name for name in frame.columns if name != id_col]
    vectors = [name for name in others if is_vector(frame.schema[name].dataType)]
    if settings.features_cols:
        chosen = [name for pattern in settings.features_cols for name in _expand(pattern, others)]
    elif settings.features_col != Settings.features_col:
        chosen = [find_column(settings.features_col, others)]
    elif len(vectors) > 1 and settings.features_col not in vectors:
        raise InputError(f"There are several vector columns: {listing(vectors)}. Name one with --features.")
    else:
        chosen = vectors if len(vectors) < 2 else [settings.features_col]

    if len(chosen) == 1 and chosen[0] in vectors:
        record_choice("features", chosen, f"Features: the vectors in {chosen[0]!r}")
        settings = replace(settings, id_col=id_col, features_col=chosen[0], features_cols=None)
        return Table(frame, [], "point", id_col), settings

    is_text = {name: isinstance(frame.schema[name].dataType, StringType) for name in others}
    sample = _sample_cells(frame, others) if not chosen or any(is_text[name] for name in chosen) else {}
    chosen = chosen or _usable_columns(frame, others, sample, settings)
    text_features = [n for n in chosen if is_text[n] and _spells_numbers(n, sample[n], settings, fitted)]
    cells = (cell for name in text_features for cell in sample[name] if not is_missing(cell))
    record_choice("features", chosen, f"Features: {listing(chosen, 30)}")
    settings = replace(settings, id_col=id_col, features_col=Settings.features_col, features_cols=chosen)
    return Table(
        frame, text_features, decimal or decimal_mark(cells, _by_semicolons(frame)), id_col
    ), settings


def _spells_numbers(name: str, cells: list[Any], settings: Settings, fitted: Reader | None) -> bool:
    """Otherwise a column of text is a category."""
    if fitted and folded(name) in map(folded, fitted.names):
        return folded(name) not in map(folded, fitted.coded)
    return mostly_numbers(cells) or not isinstance(settings, PointSettings)


def choose_triples(frame: DataFrame, settings: CoclusterSettings, decimal: str | None) -> Table:
    given = (settings.row_col, settings.column_col, settings.value_col)
    row, _, *value = names = [find_column(name, frame.columns) for name in given if name]
    frame = frame.select(*map(quoted, names))
    as_text = [name for name in value if isinstance(frame.schema[name].dataType, StringType)]
    cells = [cell for name in as_text for cell in _sample_cells(frame, [name])[name] if not is_missing(cell)]
    return Table(frame, as_text, decimal or decimal_mark(cells, _by_semicolons(frame)), row)


def _by_semicolons(frame: DataFrame) -> bool:
    return frame.schema[0].metadata.get("separator") == ";"


def _expand(pattern: str, columns: list[str]) -> list[str]:
    is_pattern = "*" in pattern and pattern not in columns
    matches = [name for name in columns if is_pattern and fnmatchcase(folded(name), folded(pattern))]
    return matches or [find_column(pattern, columns)]


def _sample_cells(frame: DataFrame, names: list[str]) -> dict[str, list[Any]]:
    """Cells of the rows with the smallest hashes, which are the same in any row order."""
    plain = [field.name for field in frame.schema if isinstance(field.dataType, AtomicType)]
    plain = [name for name in plain if frame.schema[name].dataType.typeName() != "variant"]
    if not plain:
        return {}
    columns = [F.col(quoted(name)) for name in plain]
    rows = frame.orderBy(F.xxhash64(*columns)).limit(min(SAMPLE_ROWS, SAMPLE_CELLS // len(plain)))
    table = rows.select(*(column.cast("string") for column in columns)).toArrow()
    if not table.num_rows:
        raise InputError("There are no rows to cluster.")
    return {
        name: cells.to_pylist() for name, cells in zip(plain, table.columns, strict=True) if name in names
    }


def _usable_columns(
    frame: DataFrame, names: list[str], sample: dict[str, list[Any]], settings: Settings
) -> list[str]:
    roles = {name: role_of(name, frame.schema[name].dataType, sample.get(name, [])) for name in names}
    for name in names:  # a sample of a long table is too thin to show that its numbers avoid each other
        is_long = len(sample.get(name, ())) >= SAMPLE_CELLS // max(
            len(frame.columns), SAMPLE_CELLS // SAMPLE_ROWS
        )
        if roles[name] is Role.NUMBER and is_long and _all_differ(sample[name]) and _counts_rows(frame, name):
            roles[name] = Role.IDENTIFIER
    metric = settings.metric if isinstance(settings, PointSettings) else None
    usable = (Role.NUMBER,) if metric in (None, "haversine") else (Role.NUMBER, Role.CATEGORY)
    left_out = {name: role.value for name, role in roles.items() if role not in usable}
    if metric == "haversine" and len(place := list(filter(is_coordinate, names))) == 2:
        left_out = {name: "not a coordinate" for name in names if name not in place}
    reasons = listing((f"{name} ({reason})" for name, reason in left_out.items()), 30)
    if len(left_out) == len(names):
        raise InputError(
            f"No column can be a feature: {reasons or 'there is only the id'}. Name some with --features."
        )
    if left_out:
        record_choice("leftOut", left_out, f"Left out: {reasons}")
    return [name for name in names if name not in left_out]


def _all_differ(cells: list[Any]) -> bool:
    return len(set(cells)) == len(cells) and all(str(cell).isdigit() for cell in cells)


def _counts_rows(frame: DataFrame, name: str) -> bool:
    number = F.col(quoted(name)).try_cast("long")
    count, distinct, span = frame.agg(
        F.count(number), F.count_distinct(number), F.max(number) - F.min(number) + 1
    ).collect()[0]
    return count == distinct > 0 and avoid_each_other(count, span)


def check_ids(frame: DataFrame, id_col: str) -> None:
    if not isinstance(kind := frame.schema[id_col].dataType, AtomicType):
        raise InputError(f"An id must be one plain value, but column {id_col!r} holds {kind.simpleString()}.")
    ids = F.col(quoted(id_col))
    counts = frame.groupBy(ids.alias("id")).count()
    if odd := counts.where((F.col("count") > 1) | F.col("id").isNull()).orderBy("id").head():
        fault = "is empty" if odd["id"] is None else f"holds {odd['id']!r}"
        rows = f"{odd['count']:,} row{'s' * (odd['count'] > 1)}"
        raise InputError(f"Each row needs its own id, but column {id_col!r} {fault} in {rows}.")
