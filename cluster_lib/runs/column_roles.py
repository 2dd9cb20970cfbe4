"""What a column of a table is, judged by its name, its type and a sample of its cells."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import Any

from pyspark.sql.types import BooleanType, DataType, FractionalType, IntegralType, StringType

from cluster_lib.features.categories import KEPT_LEVELS
from cluster_lib.runs.numbers import is_missing, looks_numeric

_ID_NAME = re.compile(
    r"(^|[\s_.-])(?i:id|key|uuid|guid)$|[a-z](Id|ID)$"
    r"|^(?i:id[\s_.-].*|index|row|row_?n(o|um|umber)|unnamed: 0)$"
    r"|^__index_level_\d+__$|^(?i:(user|customer|account|item|product|order|session)id)$"
)
_TIME_NAME = re.compile(r"(^|[\s_.-])(?i:timestamp|ts|date|datetime|epoch)$|_at$")
# Spreadsheets save a date as its day's number, from 1900 on. That alone could be an amount.
_DAY_NAME = re.compile(r"(?i)date|signed|sign.?up|joined|created|born|birth|dob|since|_on$")
_SPREADSHEET_DAY = re.compile(r"[1-5]\d{4}(\.\d+)?")
_TIME_TEXT = re.compile(
    r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}|\d{1,2}:\d\d|\d{4}-\d\d$|(\d{1,2} [A-Z]\w+|[A-Z]\w+ \d{1,2},) \d{4}"
)
# Text whose values repeat less often than this is not taken for a category.
ROWS_PER_LEVEL = 4


class Role(Enum):
    NUMBER = "a number"
    CATEGORY = "a category"
    IDENTIFIER = "an identifier or row counter"
    TIME = "a date or time"
    TEXT = "text"
    EMPTY = "empty"
    OTHER = "not a number"


def role_of(name: str, kind: DataType, sample: Sequence[Any]) -> Role:
    if _ID_NAME.search(name):
        return Role.IDENTIFIER
    if _TIME_NAME.search(name) or kind.typeName().startswith(("date", "timestamp")):
        return Role.TIME
    if not isinstance(kind, StringType | IntegralType | FractionalType | BooleanType):
        return Role.OTHER
    cells = [str(cell).strip().removesuffix(".0") for cell in sample if cell is not None]
    if not (cells := [cell for cell in cells if not is_missing(cell)]):
        return Role.EMPTY
    if isinstance(kind, StringType) and not mostly_numbers(cells):
        return _role_of_text(cells)
    if _DAY_NAME.search(name) and all(_SPREADSHEET_DAY.fullmatch(cell) for cell in cells):
        return Role.TIME
    return Role.IDENTIFIER if _identifies(cells) else Role.NUMBER


def mostly_numbers(cells: Sequence[str | None]) -> bool:
    present = [str(cell) for cell in cells if not is_missing(cell)]
    return not present or 2 * sum(map(looks_numeric, present)) > len(present)


def _role_of_text(cells: list[str]) -> Role:
    if 2 * sum(bool(_TIME_TEXT.match(cell)) for cell in cells) > len(cells):
        return Role.TIME
    levels = len({cell.lower() for cell in cells})
    is_category = 2 <= levels <= min(KEPT_LEVELS, len(cells) / ROWS_PER_LEVEL)
    return Role.CATEGORY if is_category else Role.TEXT


def avoid_each_other(count: int, span: int) -> bool:
    """Whether so many different whole numbers fill their span, or would have repeated often by chance."""
    return span == count or count**2 / (2 * span) > 10


def _identifies(cells: list[str]) -> bool:
    """Whole numbers that are codes, or that avoid each other as measurements would not."""
    if not all(re.fullmatch(r"\d+", cell, re.ASCII) for cell in cells):
        return False
    if any(len(cell) > 2 and cell.startswith("0") for cell in cells):
        return True
    numbers = set(map(int, cells))
    if len(numbers) < max(len(cells), 5):
        return False
    span = max(numbers) - min(numbers) + 1
    fixed_length = len(set(map(len, cells))) == 1 and len(cells[0]) >= 8
    return avoid_each_other(len(numbers), span) or fixed_length or max(numbers) > 2**53
