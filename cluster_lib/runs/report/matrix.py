"""Co-clustering's pictures: the reordered matrix, and its rows as points."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.cocluster.model import Coclustering
from cluster_lib.ml.examples import Examples
from cluster_lib.runs.report.drawing import Grid

# Clusters share this many bands evenly, so that a small one is seen too. Sparse data gets fewer, fuller ones.
MOST_BANDS, CELLS_PER_TILE = 200, 8


def reordered(fitted: Coclustering, examples: Examples) -> Grid | None:
    cells, usable = examples.matrix
    if not cells.nnz or (examples.clusters[usable] < 0).all():
        return None
    count = int(
        min(
            MOST_BANDS,
            np.sqrt(cells.nnz / CELLS_PER_TILE) if cells.nnz < np.prod(cells.shape) / 2 else np.inf,
        )
    )
    rows, row_clusters = _bands(examples.clusters[usable], count)
    columns, column_clusters = _bands(fitted.column_labels, count)
    means = _tile_means(fitted, cells, rows, columns)
    low, high = np.quantile(means[np.isfinite(means)], [0.02, 1 - min(0.02, 0.5 / len(fitted.ids))])
    # Each column cluster stands under the row cluster that it suits best, which makes a diagonal.
    favourites = fitted.block_centres.argmax(axis=0)[np.searchsorted(fitted.column_ids, column_clusters)]
    order = np.argsort(favourites, kind="stable")
    return Grid.of((means[:, order] - low) / (high - low or 1), row_clusters, column_clusters[order])


def as_points(fitted: Coclustering, examples: Examples) -> tuple[Floats, Ints]:
    """Each usable example's mean in each column cluster, and which examples those are."""
    cells, usable = examples.matrix
    means = _tile_means(fitted, cells, csr_array(eye_array(len(usable))), _bands(fitted.column_labels, 1)[0])
    if fitted.rows.side.problem.counts:  # the mix counts, not the amount
        means = np.sqrt(np.abs(means) / (np.abs(means).sum(axis=1, keepdims=True) + 1e-300))
    known = np.isfinite(means)
    return np.where(known, means, np.where(known, means, 0).sum(axis=0) / known.sum(axis=0).clip(1)), usable


def _bands(clusters: Ints, count: int) -> tuple[csr_array, Ints]:
    """Bands x lines, and each band's cluster."""
    ids = np.unique(clusters[clusters >= 0])
    members = (np.flatnonzero(clusters == one) for one in ids)
    bands = [band for own in members for band in np.array_split(own, np.clip(count // len(ids), 1, len(own)))]
    lines, starts = np.concatenate(bands), np.cumsum([0, *map(len, bands)])
    return csr_array((np.ones(len(lines)), lines, starts), (len(bands), len(clusters))), clusters[
        lines[starts[:-1]]
    ]


def _tile_means(fitted: Coclustering, cells: csr_array, rows: csr_array, columns: csr_array) -> Floats:
    """Wild cells are pulled in first. A tile without a known cell is NaN."""

    def sums(values: Floats) -> Floats:
        return (
            rows @ csr_array((values, cells.indices, cells.indptr), cells.shape, float) @ columns.T
        ).toarray()

    unknown = np.isnan(cells.data)
    limits = np.quantile(cells.data[~unknown], [0.02, 0.98]) if not unknown.all() else (0, 0)
    if fitted.features.gaps_unknown:
        counts = sums(np.ones(cells.nnz))
    else:
        counts = np.outer(rows.sum(axis=1), columns.sum(axis=1)) - sums(unknown.astype(float))
    return sums(np.nan_to_num(cells.data.clip(*limits))) / np.where(counts > 0, counts, np.nan)
