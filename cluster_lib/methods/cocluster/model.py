"""The fitted co-clustering."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cluster_lib.features.cells import CellReader
from cluster_lib.features.decoding import Fault
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.cocluster.counts import CountScaling
from cluster_lib.methods.cocluster.levels import LevelScaling
from cluster_lib.methods.cocluster.row_step import (
    MASS,
    SUPPORT,
    assign_rows,
    block_losses,
    block_sums,
    costs_of,
    row_step,
)
from cluster_lib.methods.cocluster.state import ColumnSide
from cluster_lib.methods.cocluster.weights import weigh
from cluster_lib.methods.footprint import Footprint
from cluster_lib.methods.labels import Labels
from cluster_lib.methods.lineage import Lineage

NOISE_DIGITS = 5


@dataclass(frozen=True)
class RowLabeller:
    features: CellReader
    scaling: CountScaling | LevelScaling
    side: ColumnSide
    ids: Ints
    reach: float = 1.0
    """A row with a higher noise score is unlike those seen in the fit."""

    def label(self, column: pa.Array) -> Labels:
        """The extra output is the noise score: a row's mean loss over the temperature."""
        cells, faults = self.features.decode(column)
        rows, side = self.scaling.scale(cells), self.side
        sums = block_sums(rows, side)
        costs = costs_of(sums, side.centres)
        fit = row_step(rows, side) if side.problem.block_weights else assign_rows(rows, costs, side)
        clusters, margins = _final_clusters(side, sums, costs, fit.clusters)
        noise = fit.losses.mean(axis=1) / side.row_temperature
        confidence = fit.weights.mean(axis=1) * (1 + margins) / 2
        has_values = rows.supports > 0
        faults[np.flatnonzero(faults == Fault.NONE)[~has_values]] = Fault.EMPTY
        noise = noise[has_values].round(NOISE_DIGITS)  # its last bits depend on the batch
        return Labels.of_usable_rows(
            faults, self.ids[clusters[has_values]], confidence[has_values], noise / self.reach, noise
        )


def _final_clusters(side: ColumnSide, sums: Floats, costs: Floats, clusters: Ints) -> tuple[Ints, Floats]:
    """Also each row's margin: 0 halfway to the next cluster's centres, and 1 at its own or beyond."""
    everyone = np.arange(len(clusters))
    if not side.problem.counts and not side.problem.block_weights:
        # The patent's weight per row and block, so that one spoiled stretch cannot decide a row.
        losses = block_losses(sums, side.centres[clusters]) / np.maximum(sums[..., SUPPORT], 1)
        sums *= weigh(losses, side.row_temperature)[..., None]
        costs = costs_of(sums, side.centres)
        clusters = costs.argmin(axis=1)
    costs -= costs[everyone, clusters][:, None]
    costs[everyone, clusters] = np.inf
    separations = (sums[..., MASS] * (side.centres[clusters] - side.centres[costs.argmin(axis=1)]) ** 2).sum(
        axis=1
    )
    return clusters, np.clip(costs.min(axis=1), 0, separations + 1e-300) / (separations + 1e-300)


@dataclass(frozen=True)
class Coclustering:
    rows: RowLabeller
    column_labels: Ints
    column_noise: Floats
    block_centres: Floats
    """In the user's units, in the order of the row and column clusters' ids."""
    column_keys: pa.Array | Ints | None = None
    """Sorted text or integers, if the fit was on triples."""
    footprint: Footprint | None = None
    lineage: Lineage | None = None
    column_lineage: Lineage | None = None
    lasting_column_ids: Ints | None = None

    def label(self, column: pa.Array) -> Labels:
        return self.rows.label(column)

    @property
    def column_ids(self) -> Ints:
        """Sorted."""
        lasting = self.lasting_column_ids
        return np.arange(self.block_centres.shape[1]) if lasting is None else lasting

    @property
    def features(self) -> CellReader:
        return self.rows.features

    @property
    def ids(self) -> Ints:
        return self.rows.ids
