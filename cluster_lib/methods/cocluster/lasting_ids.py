"""Lasting ids for both sides. The previous model may have had other columns."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluster_lib.engine.blocks import Blocks
from cluster_lib.features.cells import UNSEEN_COLUMN
from cluster_lib.kernels.compiled import Ints
from cluster_lib.methods.cocluster.model import Coclustering
from cluster_lib.methods.labels import UNUSABLE
from cluster_lib.methods.lineage import Earlier, Lineage, carry_on_ids, match, report_changes

GONE_WEIGHT = 1e-13


def with_lasting_ids(fitted: Coclustering, previous: Coclustering, columns: Blocks[pa.Array]) -> Coclustering:
    places = _places_before(fitted, previous)
    as_before = (
        partial(_renumbered, places, previous.features.width) if fitted.column_keys is not None else None
    )
    # A column that has gone must not count as zeros. Tasks need no keys.
    side, remains = previous.rows.side, np.isin(np.arange(previous.features.width), places)[:, None]
    labeller = replace(
        previous.rows, side=replace(side, weights=np.where(remains, side.weights, GONE_WEIGHT))
    )
    bare, bare_previous = (
        replace(fitted, column_keys=None),
        replace(previous, rows=labeller, column_keys=None),
    )
    ids, lineage = carry_on_ids(bare, bare_previous, columns, as_before)
    column_ids, column_lineage = _match_columns(fitted, previous, places)
    rows_in_order = fitted.ids[np.argsort(ids)]
    return replace(
        fitted,
        rows=replace(fitted.rows, ids=ids),
        column_labels=np.where(fitted.column_labels < 0, UNUSABLE, column_ids[fitted.column_labels.clip(0)]),
        block_centres=fitted.block_centres[np.ix_(rows_in_order, np.argsort(column_ids))],
        lineage=lineage,
        column_lineage=column_lineage,
        lasting_column_ids=np.sort(column_ids),
    )


def _places_before(fitted: Coclustering, previous: Coclustering) -> Ints:
    """Each column's place among the previous model's."""
    if fitted.column_keys is None:
        return np.arange(fitted.features.width)
    keys, before = (pa.array(one.column_keys).cast(pa.string()) for one in (fitted, previous))
    return pc.index_in(keys, before).fill_null(UNSEEN_COLUMN).to_numpy()


def _renumbered(places: Ints, width: int, vectors: pa.Array) -> pa.Array:
    kinds, _, indices, values = vectors.flatten()
    now = indices.flatten().to_numpy()
    starts = np.r_[0, np.cumsum(indices.value_lengths())]
    before = pa.LargeListArray.from_arrays(starts, np.where(now < 0, now, places[now.clip(0)]))
    fields = [kinds, np.full(len(vectors), width, np.int32), before, values]
    return pa.StructArray.from_arrays(fields, [field.name for field in vectors.type])


def _match_columns(fitted: Coclustering, previous: Coclustering, places: Ints) -> tuple[Ints, Lineage]:
    """By the columns that both fits have."""
    before = np.where(places < 0, UNUSABLE, previous.column_labels[places])
    shared = (before >= 0) & (fitted.column_labels >= 0)
    overlap = np.zeros((len(previous.column_ids), len(fitted.column_ids)))
    np.add.at(
        overlap, (np.searchsorted(previous.column_ids, before[shared]), fitted.column_labels[shared]), 1
    )
    sizes = np.bincount(previous.column_labels.clip(-1) + 1, minlength=previous.column_ids.max() + 2)
    shares = sizes[previous.column_ids + 1] / sizes[1:].sum()
    ids, lineage = match(
        Earlier(previous.column_ids, shares, previous.column_lineage), overlap, overlap.sum(axis=0)
    )
    report_changes(lineage, len(ids), "column clusters")
    return ids, lineage
