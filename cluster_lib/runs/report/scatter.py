"""The 2-D picture of the example rows."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from cluster_lib.features.globe import latitude_first
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.ml.examples import Examples
from cluster_lib.runs.report.drawing import number

WIDTH, HEIGHT, MARGIN = 900, 560, 24
# Without rows in the report, dots snap to a grid this coarse, so that no row's values can be read off.
COARSE_PIXELS = 12
# A projection serves if it keeps this share of most clusters' distances to their neighbours.
FAITHFUL = 0.6
LAYOUT_STEPS, SPREAD_OF_GAP = 60, 0.3


@dataclass(frozen=True)
class Cloud:
    cluster: int
    dots: str
    """An SVG path."""
    x: int
    y: int


@dataclass(frozen=True)
class Scatter:
    clouds: list[Cloud]
    caption: str


def scatter_of(points: Floats, clusters: Ints, axes: tuple[Floats, list[str]] | None, exact: bool) -> Scatter:
    places, caption = (axes[0], "") if axes else _flattened(points, clusters)
    low, high = _frame(places, clusters)
    if axes:
        spans = [
            f"{name}, from {number(a)} to {number(b)}" for name, a, b in zip(axes[1], low, high, strict=True)
        ]
        caption = f"Across: {spans[0]}. Up: {spans[1]}."
    room = np.array([WIDTH, HEIGHT]) - 2 * MARGIN
    pixels = (
        MARGIN
        + np.where(high > low, (places - low) / np.where(high > low, high - low, 1), 0.5).clip(0, 1) * room
    )
    pixels[:, 1] = HEIGHT - pixels[:, 1]
    grain = 1 if exact else COARSE_PIXELS
    pixels = (np.rint(pixels / grain) * grain).astype(int)
    return Scatter([_cloud(int(one), pixels[clusters == one]) for one in np.unique(clusters)], caption)


def own_axes(examples: Examples, rows: Floats, points: Floats) -> tuple[Floats, list[str]] | None:
    """The rows' own two columns, if they have just two and a plain scale suits them."""
    features = examples.reader
    if features.metric == "haversine":
        latitude, longitude = latitude_first(rows, features.names).T
        around = min(longitude, longitude % 360, key=np.ptp)  # keeps a group astride the date line together
        return np.c_[around, latitude], ["longitude", "latitude"]
    if rows.shape[1] != 2 or points.shape[1] != 2 or features.knees is not None or features.coded:
        return None
    return features.without_gaps(rows), list(features.names) or ["the first feature", "the second"]


def _flattened(points: Floats, clusters: Ints) -> tuple[Floats, str]:
    _, groups = np.unique(clusters, return_inverse=True)
    low, high = np.quantile(points, [0.002, 0.998], axis=0)
    points = np.c_[points.clip(low, high), np.zeros((len(points), max(2 - points.shape[1], 0)))]
    points -= points.mean(axis=0)
    centres = group_means(points, np.ones(len(points)), groups, groups.max() + 1)[0]
    offsets = points - centres[groups]
    # The centres decide the axes. Some offsets join them, to settle any axis that they leave open.
    axes = np.linalg.svd(
        np.vstack([centres - centres.mean(axis=0), 0.01 * offsets[:200], np.zeros((2, points.shape[1]))]),
        False,
    )[2][:2].T
    flat, gaps = centres @ axes, cdist(centres, centres)
    if len(centres) < 4 or np.quantile(_nearest(cdist(flat, flat)) / _nearest(gaps), 0.2) >= FAITHFUL:
        return (
            points @ axes,
            "The rows are projected on the two directions in which the clusters differ most.",
        )
    flat = _laid_out(flat, gaps)
    radii = np.sqrt(np.bincount(groups, ((offsets @ axes) ** 2).sum(axis=1)) / np.bincount(groups)) + 1e-100
    shrinkage = np.minimum(SPREAD_OF_GAP * _nearest(cdist(flat, flat)) / radii, 1)
    caption = "A sketch, as no flat view parts these clusters: like ones lie near, each shrunk to fit."
    return flat[groups] + offsets @ axes * shrinkage[groups, None], caption


def _nearest(gaps: Floats) -> Floats:
    return np.partition(gaps, 1, axis=1)[:, 1] + 1e-100


def _laid_out(places: Floats, gaps: Floats) -> Floats:
    """Stress majorisation, then a push between any two that still crowd each other."""
    places = places + np.random.default_rng(0).normal(0, 1e-3 * gaps.mean(), places.shape)
    for step in range(2 * LAYOUT_STEPS):
        distances = cdist(places, places) + 1e-100
        if step < LAYOUT_STEPS:
            pulls, kept = gaps / distances / len(places), 0
        else:
            room = np.sqrt(np.ptp(places, axis=0).prod() / len(places)) * 0.75
            pulls, kept = (room - distances).clip(0) / distances / 4, 1
        np.fill_diagonal(pulls, 0)
        places = kept * places + pulls.sum(axis=1, keepdims=True) * places - pulls @ places
    return places


def _frame(places: Floats, clusters: Ints) -> tuple[Floats, Floats]:
    """Every cluster's bulk is in view, but a wild row is drawn at the edge."""
    bulks = np.array(
        [
            np.quantile(places[clusters == one], [0.02, 0.98], 0, method="nearest")
            for one in np.unique(clusters)
        ]
    )
    low, high = bulks[:, 0].min(axis=0), bulks[:, 1].max(axis=0)
    slack = (high - low) / 4
    return np.maximum(places.min(axis=0), low - slack), np.minimum(places.max(axis=0), high + slack)


def _cloud(cluster: int, pixels: Ints) -> Cloud:
    x, y = pixels[np.abs(pixels - np.median(pixels, axis=0)).sum(axis=1).argmin()].tolist()
    return Cloud(cluster, "".join(f"M{a} {b}h0" for a, b in np.unique(pixels, axis=0).tolist()), x, y)
