"""Lasting ids: a fit's clusters are matched one to one with those of the previous model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Tally
from cluster_lib.errors import InputError, listing
from cluster_lib.features.decoding import Fault
from cluster_lib.journal import log
from cluster_lib.kernels.compiled import Flags, Floats, Ints
from cluster_lib.methods.footprint import ROWS_PER_CLUSTER, Footprint
from cluster_lib.methods.labels import Labels

# A cluster carries on an earlier one only if the earlier model puts this share of its members there.
LEAST_SHARE = 0.25
EXAMPLE_BYTES = 16 * 2**20

# From a block of features to the same rows as the previous model would have been given them.
Translation = Callable[[pa.Array], pa.Array]


@dataclass(frozen=True)
class Lineage:
    next_id: int
    """No id from this one up was ever used in the chain."""
    born: Ints
    retired: Ints
    splits: Ints
    """Pairs of an earlier cluster and a newborn that was part of it."""
    merges: Ints
    """Pairs of a retired cluster and the one that took it in."""

    def changes(self) -> dict[str, list[Any]]:
        return {
            "born": self.born.tolist(),
            "retired": self.retired.tolist(),
            "split": [{"from": old, "into": new} for old, new in self.splits.tolist()],
            "merged": [{"from": old, "into": new} for old, new in self.merges.tolist()],
        }


@dataclass(frozen=True)
class Earlier:
    """The previous model's clusters."""

    ids: Ints
    shares: Floats
    lineage: Lineage | None

    @classmethod
    def of(cls, fitted: Any) -> "Earlier":
        even = np.full(len(fitted.ids), 1 / len(fitted.ids))
        return cls(fitted.ids, fitted.footprint.shares if fitted.footprint else even, fitted.lineage)


def match(
    earlier: Earlier, overlap: Floats, sizes: Floats, near: Flags | bool = True
) -> tuple[Ints, Lineage]:
    """Ids for new clusters of these sizes. `overlap` counts members by earlier and new cluster."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and few fits get here

    claims = np.where((overlap >= LEAST_SHARE * sizes) & near, overlap, 0)
    olds, news = linear_sum_assignment(claims, maximize=True)
    survives = claims[olds, news] > 0
    ids = np.full(len(sizes), -1, np.int32)
    ids[news[survives]] = earlier.ids[olds[survives]]

    born = np.array([new for new in np.argsort(-sizes, kind="stable") if ids[new] < 0], int)
    next_id = earlier.lineage.next_id if earlier.lineage else int(earlier.ids.max()) + 1
    ids[born] = next_id + np.arange(len(born))
    retired = np.setdiff1d(np.arange(len(earlier.ids)), olds[survives])

    splits = [(earlier.ids[claims[:, new].argmax()], ids[new]) for new in born if claims[:, new].any()]
    # A newborn that lies far off has taken nothing in, however familiar its single rows may look.
    intakes = np.where(near | (ids < next_id), overlap, 0)
    still_there = intakes.max(axis=1) > LEAST_SHARE * earlier.shares * sizes.sum()
    merges = [(earlier.ids[old], ids[intakes[old].argmax()]) for old in retired if still_there[old]]
    pairs = (np.array(sorted(pairs), int).reshape(-1, 2) for pairs in (splits, merges))
    return ids, Lineage(next_id + len(born), ids[born], np.sort(earlier.ids[retired]), *pairs)


def carry_on_ids(
    fitted: Any, previous: Any, columns: Blocks[pa.Array], as_before: Translation | None = None
) -> tuple[Ints, Lineage]:
    """One pass in which both models label every row, so that rare clusters are matched too."""
    rows = _Comparison(fitted, previous, as_before)
    found = columns.summarise(rows.of_block, partial(_merge, rows.most_examples))
    if found is None:
        raise InputError("The input changed during the fit, and no rows are left. Save it first.")
    (familiar, remote), sizes, examples = found
    near: Flags | bool = True
    if examples:
        clusters = np.repeat(np.arange(len(sizes)), [len(one.rows) for one in examples])
        near = previous.footprint.could_become(
            Footprint.of(sizes, np.vstack([one.rows for one in examples]), clusters)
        )
    ids, lineage = match(Earlier.of(previous), familiar, sizes, near)
    if len(lineage.born) == len(
        ids
    ):  # it is likelier that all rows have shifted than that all clusters are new
        overlap = familiar + remote
        ids, lineage = match(
            Earlier.of(previous), overlap, sizes, 2 * overlap > overlap.sum(axis=1, keepdims=True)
        )
    report_changes(lineage, len(ids), "clusters")
    return ids, lineage


def report_changes(lineage: Lineage, count: int, kind: str) -> None:
    parts = [f"{count - len(lineage.born)} of {count} {kind} kept their ids"]
    parts += [
        f"{name}: {listing(ids)}"
        for name, ids in (("born", lineage.born), ("retired", lineage.retired))
        if len(ids)
    ]
    log.info("Lasting ids: %s", "; ".join(parts))


# The overlaps of familiar and of remote rows, the new sizes, and examples of each new cluster.
_Found = tuple[np.ndarray, np.ndarray, list[Tally]]


@dataclass(frozen=True)
class _Comparison:
    fitted: Any
    previous: Any
    as_before: Translation | None

    @property
    def most_examples(self) -> int:
        """Rows of each new cluster to place in the previous model's space, if that has one."""
        if (centres := getattr(self.previous.footprint, "centres", None)) is None:
            return 0
        return int(np.clip(EXAMPLE_BYTES / (len(self.fitted.ids) * centres[0].nbytes), 8, ROWS_PER_CLUSTER))

    def of_block(self, column: pa.Array) -> _Found:
        now, before = (
            self.fitted.label(column),
            self.previous.label(self.as_before(column) if self.as_before else column),
        )
        new, old = _clusters(now, self.fitted.ids), _clusters(before, self.previous.ids)
        shape = len(self.previous.ids), len(self.fitted.ids)
        both, overlaps = (new >= 0) & (old >= 0), np.zeros((2, *shape))
        np.add.at(overlaps, ((before.remoteness[both] > 1).astype(int), old[both], new[both]), 1)
        sizes = np.bincount(new[new >= 0], minlength=shape[1])
        return overlaps, sizes, self._examples(column, new[before.faults == Fault.NONE])

    def _examples(self, column: pa.Array, clusters: Ints) -> list[Tally]:
        if not (most := self.most_examples):
            return []
        features = self.previous.features
        points = features.encode(features.decode(column)[0])
        return [Tally.of(points[clusters == one], 0)[:most] for one in range(len(self.fitted.ids))]


def _clusters(labels: Labels, ids: Ints) -> Ints:
    """Each row's place in `ids`; negative for noise and unusable rows."""
    order = np.argsort(ids)
    return np.where(labels.prediction < 0, -1, order[np.searchsorted(ids[order], labels.prediction)])


def _merge(most_examples: int, parts: list[_Found]) -> _Found:
    overlaps, sizes, examples = zip(*parts, strict=True)
    by_cluster = [Tally.merge(list(same), most_examples) for same in zip(*examples, strict=True)]
    return np.sum(overlaps, axis=0), np.sum(sizes, axis=0), by_cluster
