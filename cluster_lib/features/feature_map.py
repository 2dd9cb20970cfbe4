"""The fitted map from a features column to points whose Euclidean distances follow the metric."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from cluster_lib.errors import InputError
from cluster_lib.features.categories import Categories
from cluster_lib.features.decoding import Fault, decode
from cluster_lib.features.gaps import Fillings
from cluster_lib.features.globe import in_space, latitude_first, off_globe
from cluster_lib.features.reader import Reader
from cluster_lib.features.reduction import Reduction, SparseReader
from cluster_lib.features.rounding import unrounded
from cluster_lib.features.tails import tame
from cluster_lib.kernels.compiled import Flags, Floats, Ints, vector_kernel

MOST_FEATURES = 8192


@dataclass(frozen=True)
class FeatureMap(Reader):
    metric: str
    divisors: Floats | None = None
    imputes: bool = False
    fillings: Fillings | None = None
    steps: Floats | None = None
    knees: Floats | None = None
    categories: Categories | None = None
    reduction: Reduction | None = None

    @property
    def decoded_width(self) -> int:
        return self.reduction.axes.shape[1] if self.reduction else self.width

    def handling(self, handle_invalid: str) -> Self:
        if handle_invalid == "impute" and self.fillings is None:
            raise InputError("This model holds no medians to impute with. Fit it again.")
        return replace(self, imputes=handle_invalid == "impute")

    def decode(self, column: pa.Array) -> tuple[Floats, Ints]:
        if self.reduction:
            cells, faults = SparseReader(self.width, self.metric, self.imputes).decode(column)
            return self.reduction.project(cells), faults
        matrix, faults = decode(column, self.width, self.imputes)
        if self.metric == "cosine":
            faults[(faults == Fault.NONE) & ~matrix.any(axis=1)] = Fault.ZERO
        if self.metric == "haversine":  # a median latitude is no guess at where something is
            faults[(faults == Fault.NONE) & np.isnan(matrix).any(axis=1)] = Fault.MISSING
            faults[(faults == Fault.NONE) & off_globe(latitude_first(matrix, self.names))] = Fault.OFF_GLOBE
        return (matrix[faults == Fault.NONE] if faults.any() else matrix), faults

    def without_gaps(self, rows: Floats) -> Floats:
        return self.fillings.fill(rows) if self.imputes and self.fillings else rows

    def encode(self, rows: Floats) -> Floats:
        if self.metric == "haversine":
            return in_space(latitude_first(rows, self.names))
        rows = self.without_gaps(rows)
        if self.steps is not None:
            rows = unrounded(rows, self.steps)
        if self.knees is not None:
            rows = tame(rows, self.knees)
        if self.divisors is not None:
            rows = rows / self.divisors
        if self.categories:
            rows = self.categories.encode(rows)
        return _directions(rows) if self.metric == "cosine" else rows

    def for_fit(self, rows: Floats) -> tuple[Floats, Flags | slice]:
        """The points to learn from, and which rows they are."""
        if not (self.imputes and self.fillings):
            return self.encode(rows), slice(None)
        chosen = self.fillings.teaches(rows)
        return self.encode(self.fillings.scatter(rows[chosen])), chosen

    def points(self, column: pa.Array) -> Floats:
        return self.for_fit(self.decode(column)[0])[0]


FEATURE_TYPES = (FeatureMap, Fillings, Categories, Reduction)


@vector_kernel
def _directions(rows: Floats) -> Floats:
    directions = np.zeros(rows.shape)
    for row in range(len(rows)):
        largest, norm = 0.0, 0.0
        for column in range(rows.shape[1]):
            largest = max(largest, abs(rows[row, column]))
        if largest == 0:  # a sparse row of columns that the reduction left out
            continue
        for column in range(rows.shape[1]):
            norm += (rows[row, column] / largest) ** 2
        for column in range(rows.shape[1]):
            directions[row, column] = rows[row, column] / largest / np.sqrt(norm)
    return directions
