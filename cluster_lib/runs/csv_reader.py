"""CSV files as a DataFrame of text columns. A row is never shifted, padded or cut."""

import codecs
import math
from collections.abc import Callable

from pyspark.sql import Column, DataFrame, DataFrameReader, Row
from pyspark.sql import functions as F

from cluster_lib.errors import InputError, listing
from cluster_lib.features.names import folded, quoted
from cluster_lib.runs.csv_layout import HEAD_BYTES, Layout, find_layout, is_number, undecodable
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.numbers import read_number

_RAGGED, _FILE, _HEADER = "__ragged", "__file", "__header"
_TOTAL = r"(?i)^(grand )?(totals?|sum):?$"


def read_csv(
    reader: Callable[[], DataFrameReader], paths: list[str], files: list[HadoopPath], encoding: str
) -> DataFrame:
    try:
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise InputError(f"--encoding {encoding} is not a known encoding.") from None
    layouts = _layouts(files, encoding)
    # Spark can split a file among tasks only where every line break ends a row.
    whole_files = any(layout.multiline for layout in layouts) or encoding.startswith(("utf-16", "utf-32"))
    rows = _read_rows(reader, paths, layouts, encoding, whole_files)
    faults = _find_faults(rows, layouts[0])
    if faults.ragged and not whole_files and faults.open_quotes:
        rows = _read_rows(reader, paths, layouts, encoding, whole_files=True)
        faults = _find_faults(rows, layouts[0])

    width = len(layouts[0].header)
    if faults.garbled and not (encoding == "utf-8" and _is_utf8(reader, paths)):
        raise undecodable(faults.garbled, encoding)
    if faults.ragged:
        file, line = faults.ragged
        raise InputError(
            f"A row does not have the header's {width} fields, in {file}: {line.strip()[:200]!r} "
            f"(rows like that: {faults.ragged_count:,}). Mend or remove it."
        )
    if faults.totals and _adds_up(rows, layouts[0]):
        raise InputError(f"{faults.totals} has a row of totals. Remove it, or it would be clustered as data.")
    if all(map(is_number, layouts[0].header)) and faults.headers > len(layouts):
        raise InputError(f"A row equals the header, {listing(layouts[0].header, 5)}. Give the columns names.")
    partition_names = [name for name in rows.columns[width:] if name not in (_RAGGED, _FILE, _HEADER)]
    names = [*layouts[0].names, *partition_names]
    rows = rows.where(~F.col(_HEADER)).drop(_RAGGED, _FILE, _HEADER)
    saved_as = {"separator": layouts[0].separator}
    return rows.select(
        *(
            F.col(quoted(old)).alias(name, metadata=saved_as)
            for old, name in zip(rows.columns, names, strict=True)
        )
    )


def _layouts(files: list[HadoopPath], encoding: str) -> list[Layout]:
    found = {file.shown: find_layout(file.read(HEAD_BYTES), encoding, file.shown) for file in files}
    layouts = {file: layout for file, layout in found.items() if layout}
    if not layouts:
        raise InputError(f"There are no rows to cluster: {files[0].shown} is empty.")
    first_file, first = next(iter(layouts.items()))
    for file, layout in layouts.items():
        if list(map(folded, layout.names)) != list(map(folded, first.names)):
            raise InputError(
                f"The files' columns differ: {first_file} has {listing(first.names)}, "
                f"but {file} has {listing(layout.names)}."
            )
        if len(first.names) > 1 and layout.separator != first.separator:
            raise InputError(f"{first_file} and {file} have different separators.")
    return list(layouts.values())


def _cells(layout: Layout) -> list[Column]:
    return [F.col(f"_{position}") for position in range(len(layout.header))]


def _read_rows(
    reader: Callable[[], DataFrameReader],
    paths: list[str],
    layouts: list[Layout],
    encoding: str,
    whole_files: bool,
) -> DataFrame:
    """The rows that are not empty, with a ragged one's line, its file, and whether it is a heading."""
    width = len(layouts[0].header)
    rows = reader().csv(
        paths,
        schema=", ".join(f"{name} string" for name in [*(f"_{i}" for i in range(width)), _RAGGED]),
        sep=layouts[0].separator,
        escape='"',
        encoding=encoding.replace("-le", "le").replace("-be", "be"),
        multiLine=whole_files,
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        columnNameOfCorruptRecord=_RAGGED,
    )
    # Headers and titles are known by their content, as a task cannot tell where in a file it is.
    not_data = [list(filter(None, row[:width])) for one in layouts for row in [one.header, *one.above_header]]
    cells = _cells(layouts[0])
    # The first cell rules out nearly every row, which spares joining all of them.
    first = F.coalesce(F.trim(cells[0]), F.lit(""))
    content = F.when(
        first.isin("", *{row[0] for row in not_data if row}),
        F.array_join(F.array_remove(F.transform(F.array(*cells), lambda cell: F.trim(cell)), ""), "\x1f"),
    )
    is_header = F.coalesce(content.isin(*{"\x1f".join(row) for row in not_data}), F.lit(False))
    blank = content.eqNullSafe("") & ~F.coalesce(F.col(_RAGGED).rlike(r'[^\s,;|"]'), F.lit(False))
    return rows.withColumns({_FILE: F.col("_metadata.file_name"), _HEADER: is_header}).where(~blank)


def _find_faults(rows: DataFrame, layout: Layout) -> Row:
    cells, ragged = _cells(layout), F.when(~F.col(_HEADER), F.col(_RAGGED))
    odd_quotes = F.regexp_count(ragged, F.lit('"')) % 2 == 1
    return rows.agg(
        F.min(F.when(ragged.isNotNull(), F.struct(_FILE, _RAGGED))).alias("ragged"),
        F.count(ragged).alias("ragged_count"),
        F.count_if(odd_quotes).alias("open_quotes"),
        F.min(F.when(F.concat_ws("", *cells).contains("\ufffd"), F.col(_FILE))).alias("garbled"),
        F.count_if(_HEADER).alias("headers"),
        F.min(F.when(_is_headed_total(layout), F.col(_FILE))).alias("totals"),
    ).collect()[0]


def _is_headed_total(layout: Layout) -> Column:
    return F.coalesce(*_cells(layout)).rlike(_TOTAL) & ~F.col(_HEADER)


def _adds_up(rows: DataFrame, layout: Layout) -> bool:
    """Whether the rows headed 'Total' hold some column's sum (or twice it, with subtotals)."""
    numbers = [
        F.coalesce(F.nullif(read_number(cell, "point"), F.lit(math.inf)), read_number(cell, "comma"))
        for cell in _cells(layout)
    ]
    sums = rows.where(~F.col(_HEADER)).groupBy(_is_headed_total(layout)).agg(*map(F.sum, numbers)).collect()
    by_kind = {row[0]: row[1:] for row in sums}
    pairs = zip(by_kind.get(True, ()), by_kind.get(False, ()), strict=False)
    return any(
        total and rest and math.isclose(total, times * rest, rel_tol=0.01)
        for total, rest in pairs
        for times in (1, 2)
        if math.isfinite(total or 0)
    )


def _is_utf8(reader: Callable[[], DataFrameReader], paths: list[str]) -> bool:
    """Tells a replacement character that is in the file from one that decoding put there."""
    return reader().text(paths).where(~F.is_valid_utf8("value")).isEmpty()
