"""The column side and the block centres, as users see them."""

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Flags, Floats
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.methods.cocluster.levels import LevelScaling
from cluster_lib.methods.cocluster.model import Coclustering, RowLabeller
from cluster_lib.methods.cocluster.row_step import row_step
from cluster_lib.methods.cocluster.state import ColumnSide
from cluster_lib.methods.labels import UNUSABLE, ids_by_falling_size, warn_of_empty_clusters


def report(
    rows: RowLabeller, side: ColumnSide, losses: Floats, has_values: Flags, sample: csr_array
) -> Coclustering:
    """`side` has the column clusters that were asked for, and `losses` are its columns' mean losses."""
    column_k = side.centres.shape[1]
    sizes = np.bincount(side.clusters, has_values, column_k).astype(float)
    warn_of_empty_clusters(sizes, "columns")
    column_ids = ids_by_falling_size(sizes)
    column_weights = side.weights.mean(axis=1) * has_values
    by_cluster = csr_array(
        (column_weights, (np.arange(len(has_values)), side.clusters)), (len(has_values), column_k)
    )
    scaling, masses = rows.scaling, by_cluster.sum(axis=0).clip(1e-300)
    if isinstance(scaling, LevelScaling):
        levels = (scaling.column_levels + side.offsets * scaling.unit) @ by_cluster / masses
        centres = side.centres * scaling.unit + levels
    else:
        centres = _mean_counts(rows, sample, by_cluster) / masses
    return Coclustering(
        rows,
        np.where(has_values, column_ids[side.clusters], UNUSABLE),
        np.where(has_values, losses.mean(axis=1) / side.column_temperature, np.nan),
        centres[np.ix_(np.argsort(rows.ids), np.argsort(column_ids))],
    )


def _mean_counts(rows: RowLabeller, sample: csr_array, by_cluster: csr_array) -> Floats:
    """Scaled centres of counts have no unit, so take the sample's weighted means."""
    fit = row_step(rows.scaling.scale(sample), rows.side)
    totals = (
        csr_array((np.nan_to_num(sample.data), sample.indices, sample.indptr), sample.shape) @ by_cluster
    ).toarray()
    return group_means(totals, fit.weights.mean(axis=1), fit.clusters, len(rows.ids))[0]
