"""Stage 4, on executors: the memberships of any row."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cluster_lib.features.decoding import Fault
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.hashing import Hashes, hash_rows
from cluster_lib.methods.footprint import Footprint
from cluster_lib.methods.guided.factorisation import onto_simplex
from cluster_lib.methods.guided.landmarks import Landmarks, project
from cluster_lib.methods.labels import Labels
from cluster_lib.methods.lineage import Lineage
from cluster_lib.methods.points import fade_with_distance

BASIS_STEPS = 40


@dataclass(frozen=True)
class ByLandmarks:
    landmarks: Landmarks
    landmark_memberships: Floats

    def memberships(self, points: Floats) -> tuple[Floats, Floats]:
        """Also each point's remoteness."""
        weights, remoteness = self.landmarks.weights(points)
        return weights @ self.landmark_memberships, remoteness


@dataclass(frozen=True)
class ByBasis:
    """The published recipe: the memberships that rebuild a row best from the basis."""

    basis: Floats
    reach: float

    def memberships(self, points: Floats) -> tuple[Floats, Floats]:
        origin = self.basis.mean(axis=0)
        points, basis = points - origin, self.basis - origin
        gram, affinity = basis @ basis.T, project(points, basis)
        step = 1 / (np.linalg.eigvalsh(gram)[-1] + 1e-200)
        memberships: Floats = np.eye(len(basis))[(gram.diagonal() - 2 * affinity).argmin(axis=1)]
        for _ in range(BASIS_STEPS):
            memberships = onto_simplex(memberships - step * (project(memberships, gram) - affinity))
        return memberships, np.linalg.norm(points - project(memberships, basis.T.copy()), axis=1) / self.reach


@dataclass(frozen=True)
class GroupedRows:
    """They keep their own memberships, while both their ids and their features stay the same."""

    ids: pa.Array
    hashes: Hashes
    memberships: Floats
    by_features: Ints | None = None
    """The clusters that they would get as new rows."""

    def find(self, rows: Floats, ids: pa.Array) -> tuple[list[int], list[int]]:
        """The positions of the grouped rows among `rows`, and which they are."""
        hashes = hash_rows(rows, 0)
        suspects = np.flatnonzero(np.isin(hashes, self.hashes))
        if not len(suspects):
            return [], []
        numbers = {
            key: n for n, key in enumerate(zip(self.ids.to_pylist(), self.hashes.tolist(), strict=True))
        }
        keys = zip(ids.take(suspects).cast(pa.string()).to_pylist(), hashes[suspects].tolist(), strict=True)
        found = {int(row): numbers[key] for row, key in zip(suspects, keys, strict=True) if key in numbers}
        return list(found), list(found.values())


@dataclass(frozen=True)
class Guided:
    features: FeatureMap
    others: ByLandmarks | ByBasis
    grouped: GroupedRows
    ids: Ints
    unknown_ids: tuple[str, ...]
    conflict_ids: pa.Array
    conflict_counts: Ints
    """Two ids for each conflict, and how often they were put together and apart."""
    footprint: Footprint | None = None
    lineage: Lineage | None = None

    def label(self, column: pa.Array, ids: pa.Array | None = None, with_memberships: bool = True) -> Labels:
        rows, faults = self.features.decode(column)
        memberships, remoteness = self.others.memberships(self.features.encode(rows))
        if ids is not None:
            here, known = self.grouped.find(
                rows, ids.filter(pa.array(faults == Fault.NONE)) if faults.any() else ids
            )
            memberships[here], remoteness[here] = self.grouped.memberships[known], 0
        clusters = memberships.argmax(axis=1)
        confidence = fade_with_distance(memberships[np.arange(len(rows)), clusters], remoteness)
        extras = [memberships[:, np.argsort(self.ids)]] if with_memberships else []
        return Labels.of_usable_rows(faults, self.ids[clusters], confidence, remoteness, *extras)
