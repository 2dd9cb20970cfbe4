"""Categories and flags. Plain one-hot coding would cut the data into islands, and the methods follow gaps.

So beside numbers, a category only nudges its rows towards their mean. Its text travels as a numeric code.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import chdtri

from cluster_lib.errors import InputError
from cluster_lib.features.scaling import winsorised
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.svd import leading_directions

# Rarer levels count as unseen. With more than the limit, a column is an identifier or free text.
KEPT_LEVELS, MOST_LEVELS = 100, 1000
# A code is the CRC-32 of the trimmed, lower-case text, plus this if the text spells a number.
NUMERAL, NUMERAL_PATTERN = 2**32, r"^[+-]?[0-9][0-9.,]*$"
SHIFT_SHARE, FLAG_PURITY = 0.25, 0.99
# Variety is the chance that two rows differ, summed over the categories. This much outweighs a number.
BULK_VARIETY = 3
# Categories go together if one direction holds this much more than chance. Two copies of one would hold 1.
COHESION, COHESION_ROWS = 1.05, 2000
# A category has no say in a column unless chance would explain its levels' means this seldom.
CHANCE = 1e-3
# In one-hot coding, two levels lie one spread apart.
HOT = np.sqrt(0.5)


def codes_of(column: pa.Array) -> Floats:
    """A null is a level too, the same as empty text."""
    levels = column.cast(pa.large_string()).fill_null("").dictionary_encode()
    texts = [text.strip(" ").lower() for text in levels.dictionary.to_pylist()]
    codes = [zlib.crc32(text.encode()) + NUMERAL * bool(re.search(NUMERAL_PATTERN, text)) for text in texts]
    return np.array(codes, float)[levels.indices.to_numpy()]


def check_is_category(name: str, codes: Floats, row_count: int) -> None:
    if 2 * (codes >= NUMERAL).sum() > np.count_nonzero(codes):
        raise InputError(
            f"Column {name!r} holds numbers as text. Cast it to a number or, if they are codes of "
            "categories, put a letter before them."
        )
    if len(np.unique(codes)) > np.clip(row_count / 2, min(4, row_count - 1), MOST_LEVELS):
        raise InputError(
            f"Column {name!r} is text with too many different values for a category: over {MOST_LEVELS:,}, "
            "or half the rows. Name it as idCol, or leave it out of featuresCols."
        )


def is_flag(cells: Floats) -> bool:
    """Whether it is constant; or 0 or 1 (or 1 or 2), but for a stray cell."""
    return np.ptp(cells) == 0 or any(np.isin(cells, pair).mean() >= FLAG_PURITY for pair in ((0, 1), (1, 2)))


def are_the_bulk(rows: Floats, numeric_columns: int) -> bool:
    """Whether these categories say more than so many numbers: by their variety, or by going together."""
    shares = [np.unique(cells, return_counts=True)[1] / len(rows) for cells in rows.T]
    if sum(1 - own @ own for own in shares) > BULK_VARIETY * numeric_columns:
        return True
    if rows.shape[1] <= max(numeric_columns, 3):
        return False
    rows = rows[:COHESION_ROWS]
    hot = fit_categories(rows, range(rows.shape[1]), one_hot=True).encode(rows) / HOT
    hot = (hot - hot.mean(axis=0)) / np.sqrt(hot.sum(axis=0))
    by_chance = (1 + np.sqrt(hot.shape[1] / len(rows))) ** 2
    return bool(leading_directions(hot, 1, np.random.default_rng(0))[1][0] > by_chance + COHESION)


@dataclass(frozen=True)
class Categories:
    columns: Ints
    starts: Ints
    codes: Floats
    """The sorted codes of each column's levels, from its start to the next."""
    shifts: Floats | None = None
    """Levels x numeric columns. Without them, the coding is one-hot."""

    def encode(self, rows: Floats) -> Floats:
        """The rows without their category columns. An unseen level adds nothing."""
        numbers = np.delete(rows, self.columns, axis=1)
        if self.shifts is None:
            hot = np.zeros((len(rows), len(self.codes) + 1))
            for levels in self.levels(rows):
                hot[np.arange(len(rows)), levels] = HOT
            return np.c_[numbers, hot[:, :-1]]
        shifts = np.vstack([self.shifts, np.zeros(numbers.shape[1])])
        return np.ascontiguousarray(sum((shifts[levels] for levels in self.levels(rows)), numbers))

    def levels(self, rows: Floats) -> list[Ints]:
        """For each category, each row's place in `codes`, or the place after the last."""
        found = []
        for column, start, end in zip(self.columns, self.starts, self.starts[1:], strict=False):
            places = start + np.searchsorted(self.codes[start : end - 1], rows[:, column])
            found.append(np.where(self.codes[places] == rows[:, column], places, len(self.codes)))
        return found

    def telling(self) -> list[bool]:
        """Whether each category has a say."""
        parts = np.split(np.ones(len(self.codes)) if self.shifts is None else self.shifts, self.starts[1:-1])
        return [bool(part.any()) for part in parts]


def fit_categories(rows: Floats, columns: Sequence[int], one_hot: bool) -> Categories:
    kept = [_commonest_codes(rows[:, column]) for column in columns]
    coding = Categories(np.array(columns), np.cumsum([0, *map(len, kept)]), np.concatenate(kept))
    if one_hot:
        return coding
    numbers = winsorised(np.delete(rows, columns, axis=1))
    numbers -= numbers.mean(axis=0)
    shifts = [
        _shifts(numbers, levels - start, len(codes))
        for levels, start, codes in zip(coding.levels(rows), coding.starts, kept, strict=False)
    ]
    return Categories(coding.columns, coding.starts, coding.codes, np.vstack(shifts))


def _commonest_codes(cells: Floats) -> Floats:
    codes, counts = np.unique(cells, return_counts=True)
    return np.sort(codes[np.argsort(-counts, kind="stable")[:KEPT_LEVELS]])


def _shifts(centred: Floats, levels: Ints, count: int) -> Floats:
    members = levels == np.arange(count)[:, None]
    sizes = members.sum(axis=1)
    means = members @ centred / sizes[:, None]
    by_chance = chdtri(max(count - 1, 1), CHANCE) * centred.var(axis=0)
    between = sizes @ means**2
    return SHIFT_SHARE * means * (between - by_chance).clip(0) / np.where(between > 0, between, 1)
