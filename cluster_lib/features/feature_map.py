"""The fitted map from a features column to points whose Euclidean distances follow the metric."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cluster_lib.features.decoding import Fault, decode
from cluster_lib.features.reader import Reader
from cluster_lib.kernels.compiled import Floats, Ints, vector_kernel


@dataclass(frozen=True)
class FeatureMap(Reader):
    metric: str
    divisors: Floats | None = None

    def decode(self, column: pa.Array) -> tuple[Floats, Ints]:
        matrix, faults = decode(column, self.width)
        if self.metric == "cosine":
            faults[(faults == Fault.NONE) & ~matrix.any(axis=1)] = Fault.ZERO
        return (matrix[faults == Fault.NONE] if faults.any() else matrix), faults

    def encode(self, rows: Floats) -> Floats:
        if self.divisors is not None:
            rows = rows / self.divisors
        return _directions(rows) if self.metric == "cosine" else rows

    def points(self, column: pa.Array) -> Floats:
        return self.encode(self.decode(column)[0])


@vector_kernel
def _directions(rows: Floats) -> Floats:
    directions = np.empty(rows.shape)
    for row in range(len(rows)):
        largest, norm = 0.0, 0.0
        for column in range(rows.shape[1]):
            largest = max(largest, abs(rows[row, column]))
        for column in range(rows.shape[1]):
            norm += (rows[row, column] / largest) ** 2
        for column in range(rows.shape[1]):
            directions[row, column] = rows[row, column] / largest / np.sqrt(norm)
    return directions
