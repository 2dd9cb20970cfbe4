"""What the point methods share: features in front, public cluster ids behind."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from cluster_lib.engine.blocks import Blocks
from cluster_lib.engine.sampling import Sample
from cluster_lib.errors import InputError
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.features.fitting import fit_features
from cluster_lib.features.source import Source
from cluster_lib.journal import record_choice, stage
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.methods.footprint import Footprint
from cluster_lib.methods.labels import NOISE, Labels, ids_by_falling_size
from cluster_lib.methods.lineage import Lineage
from cluster_lib.settings import PointSettings

# So few distinct rows, each repeated this often, have no density to judge: each is a cluster.
MOST_PILES, PILE_COPIES = 8, 5
FOOTPRINT_ROWS_PER_CLUSTER = 150


class Clusters(Protocol):
    @property
    def sizes(self) -> Floats:
        """The rows in each cluster, as estimated in the fit."""

    def assign(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        """Each point's cluster (or NOISE), certainty and remoteness, whatever other points come with it."""


MethodClusters = TypeVar("MethodClusters", bound=Clusters)
MethodSettings = TypeVar("MethodSettings", bound=PointSettings)


@dataclass(frozen=True)
class PointModel(Generic[MethodClusters]):
    features: FeatureMap
    clusters: MethodClusters
    ids: Ints
    footprint: Footprint | None = None
    lineage: Lineage | None = None

    def label(self, column: pa.Array) -> Labels:
        rows, faults = self.features.decode(column)
        cluster, certainty, remoteness = self.clusters.assign(self.features.encode(rows))
        ids = np.where(cluster == NOISE, NOISE, self.ids[cluster])
        return Labels.of_usable_rows(faults, ids, fade_with_distance(certainty, remoteness), remoteness)


def fit_points(
    method: Callable[[Blocks[Floats], Sample, MethodSettings], MethodClusters],
    source: Source,
    settings: MethodSettings,
) -> PointModel[MethodClusters]:
    features, sample = sample_points(source, settings)
    if settings.k is None and len(sample) <= MOST_PILES and sample.weights.min() >= PILE_COPIES:
        settings = replace(settings, k=len(sample))
        record_choice("k", len(sample), f"k: chose {len(sample)}, one for each distinct row")
    clusters = method(source.columns.map(features.points), sample, settings)
    seen = sample.rows[: FOOTPRINT_ROWS_PER_CLUSTER * len(clusters.sizes)]
    footprint = Footprint.of(clusters.sizes, seen, clusters.assign(seen)[0])
    return PointModel(features, clusters, ids_by_falling_size(clusters.sizes), footprint)


def sample_points(
    source: Source, settings: PointSettings, one_hot: bool = False
) -> tuple[FeatureMap, Sample]:
    with stage("sample rows"):
        features, sample = fit_features(source, settings, one_hot)
    if settings.k is not None and settings.k > len(sample):
        raise InputError(f"k is {settings.k:,}, but there are only {len(sample):,} distinct rows. Lower k.")
    return features, sample


def fade_with_distance(confidence: Floats, remoteness: Floats) -> Floats:
    """Confidence falls quickly beyond a remoteness of 1: the reach of the rows seen in the fit."""
    return confidence / np.clip(remoteness, 1, 1e30) ** 8
