"""People's answers: (subset, group, id) rows, and how they agree with each other and with the data."""

import itertools
import numbers
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from cluster_lib.errors import InputError, listing
from cluster_lib.features.decoding import Fault
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.features.source import Source
from cluster_lib.kernels.compiled import Floats

# Far more than people sort. The work grows with the cube of a subset's size.
MOST_PLACEMENTS, LARGEST_SUBSET = 100_000, 500


class Placement(NamedTuple):
    """One row put in one group of one subset. A group's name means nothing outside its subset."""

    subset: str
    group: str
    id: str


def placements_of(rows: Iterable[Sequence[Any]]) -> list[Placement]:
    """Checked, without repeats, and in a canonical order."""
    placements = set()
    for row in rows:
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != 3:
            raise InputError(f"A grouping must be (subset, group, id), but one is {row!r}.")
        if any(part is None or part != part for part in row):
            raise InputError(f"A grouping has an empty part: {tuple(row)!r}.")
        placements.add(Placement(*map(_text, row)))
        if len(placements) > MOST_PLACEMENTS:
            raise InputError(f"The limit is {MOST_PLACEMENTS:,} groupings rows.")
    for subset, size in Counter(one.subset for one in placements).most_common(1):
        if size > LARGEST_SUBSET:
            raise InputError(
                f"Subset {subset!r} has {size:,} rows, and the limit is {LARGEST_SUBSET}. Split it."
            )
    return sorted(placements)


def _text(value: Any) -> str:
    is_whole = isinstance(value, numbers.Real) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)


def fetch_grouped_rows(source: Source, features: FeatureMap, ids: list[str]) -> dict[str, Floats]:
    """The usable rows with these ids, in the user's units."""

    def usable(batch: pa.RecordBatch) -> list[tuple[str, Floats]]:
        rows, faults = features.decode(batch["features"])
        found = batch["id"].filter(pa.array(faults == Fault.NONE)).cast(pa.string()).to_pylist()
        return list(zip(found, rows, strict=True))

    if source.with_ids is None:
        raise InputError("Set idCol, so that the groupings can find their rows.")
    found = source.with_ids(ids).summarise(usable, lambda lists: list(itertools.chain(*lists))) or []
    if repeated := sorted(one for one, count in Counter(one for one, _ in found).items() if count > 1):
        raise InputError(f"Each row needs its own id, but these grouped ids are shared: {listing(repeated)}.")
    return dict(found)


def find_conflicts(placements: list[Placement]) -> list[tuple[str, str, int, int]]:
    """The pairs of ids that were put both together and apart, and how often each."""
    repeats = Counter(one.id for one in placements)
    tallies: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
    for _, subset in itertools.groupby(placements, key=lambda one: one.subset):
        for a, b in itertools.combinations([one for one in subset if repeats[one.id] > 1], 2):
            if a.id != b.id:
                tallies[min(a.id, b.id), max(a.id, b.id)][a.group != b.group] += 1
    return [
        (a, b, together, apart) for (a, b), (together, apart) in sorted(tallies.items()) if together and apart
    ]
