"""Wide sparse vectors, such as TF-IDF, as points in their leading singular directions. None is made dense."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from cluster_lib.errors import InputError
from cluster_lib.features.cell_sampling import CellDraw
from cluster_lib.features.cells import CellReader
from cluster_lib.features.decoding import Fault
from cluster_lib.features.reader import Reader
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.svd import leading_directions

# k clusters differ along about k directions. Many more only add noise to the distances.
SPARE_DIMENSIONS, MOST_DIMENSIONS, DIMENSIONS_WITHOUT_K = 2, 128, 16
# The axes travel inside tasks, which Spark Connect caps at 128 MiB. The rarest columns are left out.
AXES_BYTES = 32 * 2**20


@dataclass(frozen=True)
class SparseReader(Reader):
    metric: str
    imputes: bool

    def decode(self, column: pa.Array) -> tuple[csr_array, Ints]:
        cells, faults = CellReader(self.width, gaps_unknown=False).decode(column)
        if self.imputes:  # the median of a sparse column
            cells.data[np.isnan(cells.data)] = 0
        lengths = np.sqrt(cells.power(2).sum(axis=1))
        own_faults = np.where(np.isnan(lengths), Fault.MISSING, Fault.NONE)
        if self.metric == "cosine":
            own_faults[lengths == 0] = Fault.ZERO
            cells.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(cells.indptr))
        faults[faults == Fault.NONE] = own_faults
        return (cells[own_faults == Fault.NONE] if own_faults.any() else cells), faults


@dataclass(frozen=True)
class Reduction:
    columns: Ints
    axes: Floats
    """Those columns x dimensions."""

    def project(self, cells: csr_array) -> Floats:
        return cells[:, self.columns] @ self.axes.astype(float)


def fit_reduction(draw: CellDraw, k: int | None, seed: int) -> Reduction:
    dimensions = min(k + SPARE_DIMENSIONS, MOST_DIMENSIONS) if k else DIMENSIONS_WITHOUT_K
    sample = draw.sample()
    if not len(seen := np.unique(sample.indices)):
        raise InputError("Every vector is all zeros, so there is nothing to cluster.")
    commonest = np.argsort(-draw.column_cells[seen], kind="stable")[: AXES_BYTES // (4 * dimensions)]
    columns = np.sort(seen[commonest])
    axes, _ = leading_directions(sample[:, columns].T, dimensions, np.random.default_rng(seed))
    return Reduction(columns, axes.astype(np.float32))
