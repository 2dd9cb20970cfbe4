"""Each point method's own picture: the heat map, the dendrogram, and agreement with the groupings."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import dendrogram

from cluster_lib.methods.ensemble.model import Ensemble
from cluster_lib.methods.guided.groupings import Placement
from cluster_lib.methods.guided.model import Guided
from cluster_lib.methods.points import PointModel
from cluster_lib.methods.tree.hierarchy import Hierarchy, clusters_of_pieces
from cluster_lib.methods.tree.model import Tree
from cluster_lib.runs.report.drawing import Grid

# Some levels below the cut are drawn too, to show what a larger k would do.
LEVELS_BELOW, MOST_LEAVES = 10, 256
MOST_SUBSETS, MOST_PLACEMENTS = 24, 30


def heat_map(fitted: PointModel[Ensemble]) -> Grid | None:
    if (heat := fitted.clusters.heat_map) is None:
        return None
    ids = fitted.ids[heat.groups]
    order = np.argsort(ids, kind="stable")
    return Grid.of(heat.shades[np.ix_(order, order)] / 255, ids[order], ids[order])


@dataclass(frozen=True)
class Dendrogram:
    branches: list[list[tuple[float, float]]]
    """Places run from 0 to 1, across and up."""
    leaves: list[tuple[float, int | None]]
    """A leaf that holds several clusters has None."""
    cut: float | None


def hierarchy(fitted: PointModel[Tree]) -> Dendrogram | None:
    whole, k = fitted.clusters.hierarchy, fitted.clusters.k
    if (count := min(k + LEVELS_BELOW, MOST_LEAVES, len(whole.leaf_sizes))) < 2:
        return None
    heights = np.log1p(whole.heights[: count - 1]) + 1e-6
    heights /= heights.max()
    top = Hierarchy(whole.parents[: count - 1], heights, whole.sizes(count))
    drawn = dendrogram(top.linkage(), no_plot=True)
    across = np.array(drawn["icoord"]) / (10 * count)
    clusters = fitted.ids[clusters_of_pieces(top.parents, k)].tolist()
    return Dendrogram(
        [list(zip(xs, ys, strict=True)) for xs, ys in zip(across.tolist(), drawn["dcoord"], strict=True)],
        [
            ((place + 0.5) / count, clusters[leaf] if k <= count else None)
            for place, leaf in enumerate(drawn["leaves"])
        ],
        float(heights[k - 2 : k].mean()) if 2 <= k < count else None,
    )


@dataclass(frozen=True)
class Agreement:
    share: float
    """Of the pairs within subsets, those that the clusters join or part as the person did."""
    subsets: list[tuple[str, float, list[list[int]]]]
    """The least agreed with first: a name, a share, and each pile's clusters."""
    count: int


def agreement(fitted: Guided, placements: list[Placement]) -> Agreement:
    clusters = fitted.ids[fitted.grouped.by_features].tolist()
    cluster_of = dict(zip(fitted.grouped.ids.to_pylist(), clusters, strict=True))
    subsets, verdicts = [], []
    for name, members in itertools.groupby(
        (one for one in placements if one.id in cluster_of), lambda one: one.subset
    ):
        placed = [(one.group, cluster_of[one.id]) for one in members]
        if agreed := [(a[0] == b[0]) == (a[1] == b[1]) for a, b in itertools.combinations(placed, 2)]:
            piles = itertools.groupby(placed[:MOST_PLACEMENTS], lambda one: one[0])
            subsets.append(
                (name, float(np.mean(agreed)), [[cluster for _, cluster in pile] for _, pile in piles])
            )
            verdicts += agreed
    subsets.sort(key=lambda subset: subset[1])
    return Agreement(float(np.mean(verdicts or [1])), subsets[:MOST_SUBSETS], len(subsets))
