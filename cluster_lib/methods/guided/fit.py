"""Guided clustering's stages, in order."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cluster_lib.engine.sampling import Sample
from cluster_lib.engine.threads import in_threads
from cluster_lib.errors import InputError, listing
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.features.source import Source
from cluster_lib.journal import record_choice, stage
from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.hashing import hash_rows
from cluster_lib.kernels.kmeans import best_kmeans, group_means
from cluster_lib.methods.footprint import Footprint
from cluster_lib.methods.guided.embedding import embed, learn_column_factors
from cluster_lib.methods.guided.factorisation import factorise
from cluster_lib.methods.guided.groupings import Placement, fetch_grouped_rows, find_conflicts
from cluster_lib.methods.guided.model import ByBasis, ByLandmarks, GroupedRows, Guided
from cluster_lib.methods.guided.naming import Naming, name_groups, sharpen
from cluster_lib.methods.guided.near_far import Guide, near_and_far_sets
from cluster_lib.methods.guided.settings import GuidedSettings
from cluster_lib.methods.labels import ids_by_falling_size, warn_of_empty_clusters
from cluster_lib.methods.points import sample_points

# Learnt column factors can overfit, so they must do this much better than the columns as given.
HANDICAP = 1.05
# With so few distinct rows each is a landmark, and its neighbours must not outvote it.
FEW_ROWS = 32
MOST_REPORTED = 1000


def fit_guided(source: Source, placements: list[Placement], settings: GuidedSettings) -> Guided:
    if (k := settings.k) is None:
        raise InputError("Guided clustering needs k, the number of clusters.")
    if not placements:
        raise InputError("Guided clustering needs groupings: (subset, group, id) rows. There are none.")
    features, sample = sample_points(source, settings, one_hot=True)  # the groupings weigh the columns

    with stage("find near and far sets"):
        ids, rows, guide, unknown = read_answers(source, features, placements)
        if guide is None or (k > 1 and len(guide.subsets) == len(guide.rows)):
            raise InputError("No subset of the groupings has two rows of the data, so they say nothing.")
        conflicts = find_conflicts(placements)
        _report(unknown, conflicts)

    grouped = features.encode(rows)
    method = _factorise_columns if settings.recipe == "published" else _factorise_embedding
    others, own = method(sample.tempered(), grouped, guide, k, settings.seed)

    clusters = others.memberships(sample.rows)[0].argmax(axis=1)
    sizes = np.bincount(clusters, sample.weights, k).astype(float)
    warn_of_empty_clusters(sizes)
    return Guided(
        features,
        others,
        GroupedRows(pa.array(ids), hash_rows(rows, 0), own, others.memberships(grouped)[0].argmax(axis=1)),
        ids_by_falling_size(sizes),
        tuple(unknown),
        pa.array([one for conflict in conflicts for one in conflict[:2]], pa.string()),
        np.array([conflict[2:] for conflict in conflicts], np.int64).reshape(-1, 2),
        Footprint.of(sizes, sample.rows, clusters),
    )


def read_answers(
    source: Source, features: FeatureMap, placements: list[Placement]
) -> tuple[list[str], Floats, Guide | None, list[str]]:
    """The ids and raw rows that the guide numbers, the guide, and the ids that match no usable row."""
    wanted = sorted({one.id for one in placements})
    found = fetch_grouped_rows(source, features, wanted) if wanted else {}
    if wanted and not found:
        raise InputError(
            f"No id in the groupings matches a row. They include {listing(map(repr, wanted), 5)}."
        )
    ids = sorted(found)
    guide = near_and_far_sets(placements, {one: number for number, one in enumerate(ids)})
    rows = np.array([found[one] for one in ids]).reshape(len(ids), features.decoded_width)
    return ids, rows, guide, [one for one in wanted if one not in found]


def best_naming(sample: Sample, grouped: Floats, guide: Guide, k: int, seed: int) -> Naming:
    """Try the columns as given and as the answers would weigh them."""
    with stage("embed landmarks"):
        views: list[Floats] = [np.ones(grouped.shape[1])]
        if grouped.shape[1] > 1 and (learnt := learn_column_factors(sample, grouped, guide)).any():
            views.append(learnt)
        embeddings = in_threads(lambda factors: embed(sample, grouped, factors, k, seed), views)
    with stage("name groups"):
        embeddings = [embeddings[0], *(one for one in embeddings[1:] if len(one.masses) >= k)]
        given, *weighed = in_threads(
            lambda embedding: name_groups(embedding, grouped, guide, k, seed), embeddings
        )
        reweigh = bool(weighed and weighed[0].loss * HANDICAP < given.loss)
        record_choice(
            "reweighedColumns", reweigh, f"Columns: {'weighed by the groupings' if reweigh else 'as given'}"
        )
    return weighed[0] if reweigh else given


def _factorise_embedding(
    sample: Sample, grouped: Floats, guide: Guide, k: int, seed: int
) -> tuple[ByLandmarks, Floats]:
    naming = best_naming(sample, grouped, guide, k, seed)
    with stage("factorise"):
        landmarks, masses, scores = (
            naming.embedding.landmarks,
            naming.embedding.masses,
            sharpen(naming.landmark_scores),
        )
        named = group_means(naming.names, np.ones(len(guide.rows)), guide.rows, len(grouped))[0]
        data = np.vstack([scores, landmarks.weights(grouped)[0] @ scores])
        memberships = factorise(data, masses, np.vstack([scores, named]), guide).memberships
    if len(sample) <= FEW_ROWS:
        landmarks = replace(landmarks, per_row=1)
    return ByLandmarks(landmarks, memberships[: len(masses)]), memberships[len(masses) :]


def _factorise_columns(
    sample: Sample, grouped: Floats, guide: Guide, k: int, seed: int
) -> tuple[ByBasis, Floats]:
    with stage("factorise"):
        data, weights = np.vstack([sample.rows, grouped]), np.r_[sample.weights, np.zeros(len(grouped))]
        start = np.eye(k)[best_kmeans(data, weights, k, 3, np.random.default_rng(seed))]
        memberships, basis, _ = factorise(data, sample.weights, start, guide)
        reach = (
            2 * np.quantile(np.linalg.norm(data - memberships @ basis, axis=1), 0.99)
            + 1e-3 * np.ptp(basis, axis=0).max()
        )
    return ByBasis(basis, max(float(reach), 1e-150)), memberships[len(sample) :]


def _report(unknown: list[str], conflicts: list[tuple[str, str, int, int]]) -> None:
    if unknown:
        message = f"Grouped ids that match no usable row ({len(unknown):,}): {listing(unknown)}"
        record_choice("unknownIds", unknown[:MOST_REPORTED], message, logging.WARNING)
    if conflicts:
        pairs = listing((f"{a} and {b}" for a, b, _, _ in conflicts), 5)
        message = f"Pairs put both together and apart ({len(conflicts):,}): {pairs}. The majority counts most"
        records = [
            {"ids": [a, b], "together": yes, "apart": no} for a, b, yes, no in conflicts[:MOST_REPORTED]
        ]
        record_choice("conflicts", records, message, logging.WARNING)
