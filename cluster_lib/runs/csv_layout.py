"""The separator and the header of a CSV file, from its first lines."""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import dataclass

from cluster_lib.errors import InputError, listing
from cluster_lib.features.names import folded

HEAD_BYTES, HEAD_ROWS = 2**20, 200
SEPARATORS = "\t;|,"  # on a tie the comma loses, as it may be a decimal one
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    above_header: list[list[str]]
    """Titles and the like."""
    multiline: bool
    """Whether line breaks were seen inside fields."""

    @property
    def names(self) -> list[str]:
        return [cell or f"Unnamed: {position}" for position, cell in enumerate(self.header)]


def undecodable(file: str, encoding: str) -> InputError:
    return InputError(f"{file} is not {encoding} text. Name its encoding, as in --encoding windows-1252.")


def find_layout(head: bytes, encoding: str, file: str) -> Layout | None:
    """None for a file with nothing in it."""
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(head).removeprefix("\ufeff")
    except UnicodeError:
        raise undecodable(file, encoding) from None
    if text.count("\0") > len(text) / 4:
        raise undecodable(file, encoding)
    tables = {separator: _rows(text, separator, whole=len(head) < HEAD_BYTES) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda candidate: _regularity(tables[candidate]))
    if not (rows := tables[separator]):
        return None
    position = _header_position(rows)
    multiline = any("\n" in cell or "\r" in cell for row in rows for cell in row)
    layout = Layout(separator, rows[position], rows[:position], multiline)
    _check_header(layout, rows[position + 1 :], file)
    return layout


def _rows(text: str, separator: str, whole: bool) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), HEAD_BYTES))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in itertools.islice(reader, HEAD_ROWS)]
    return [row for row in (rows if whole or len(rows) == 1 else rows[:-1]) if any(row)]


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _regularity(rows: list[list[str]]) -> int:
    """How many rows split into the usual number of fields, under a header that does too."""
    width = _usual_width(rows)
    if width < 2:
        return 0
    header = rows[_header_position(rows)]
    return sum(len(row) == width for row in rows) if len(header) == width else 0


def _header_position(rows: list[list[str]]) -> int:
    """The first row that names the columns in use. Only the first column may go unnamed, as an index does."""
    width = _usual_width(rows)
    full = [row for row in rows if len(row) == width]
    used = [column for column in range(min(1, width - 1), width) if any(row[column] for row in full)]
    for position, row in enumerate(rows):
        if len(row) == width and _is_data(row):  # no row named them all: take the last one before the data
            return max(position - 1, 0)
        if len(row) == width and all(row[column] for column in used):
            return position
    return 0


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_data(row: list[str]) -> bool:
    return 2 * sum(map(is_number, row)) >= sum(map(bool, row)) and not _counts_up(row)


def _counts_up(row: list[str]) -> bool:
    """Headers seldom hold numbers, unless those rise as positions, years or item numbers do."""
    numbers = [cell for cell in row if is_number(cell)]
    steps = [int(b) - int(a) if (a + b).isdigit() else 0 for a, b in itertools.pairwise(numbers)]
    return set(steps) == {1} or (len(steps) > 1 and min(steps) > 0 and not is_number(row[0]))


def _check_header(layout: Layout, body: list[list[str]], file: str) -> None:
    columns = itertools.zip_longest(layout.header, *body, fillvalue="")
    over_numbers = [name for name, *cells in columns if 2 * sum(map(is_number, cells)) > len(cells)]
    if _is_data(layout.header) or (
        over_numbers and all(map(is_number, over_numbers)) and not _counts_up(layout.header)
    ):
        raise InputError(
            f"{file} seems to have no header: it starts with {listing(layout.header, 5)}. "
            "Add a line of column names above the data."
        )
    if repeated := [name for name, count in Counter(map(folded, layout.names)).items() if count > 1]:
        raise InputError(f"{file} has several columns named {repeated[0]!r}. Rename all but one.")
