"""Stage 4: the constrained graph cut. Score every edge of the tree, cut the best, and repeat.

An edge that parts masses A and B is worth  A B / (A + B) / C * Mcut^2 * gap,  where C is the strength of the
links that it severs, and Mcut is the sparsity along the cut over that of the sparser side.
"""

import heapq
from typing import NamedTuple

import numpy as np

from cluster_lib.kernels.compiled import Floats, Ints, kernel
from cluster_lib.kernels.rooted_tree import RootedTree, common_ancestors, group_by, rooted
from cluster_lib.methods.tree.graph import Graph, Links

# A small branch is cut off only as a last resort, unless its Mcut shows a dip in density of this much.
LEAST_LOG_MCUT, LAST_RESORT = float(np.log(1.1)), 1000.0
# An edge over twice the usual distance is a true gap, and worth far more, if both sides have some mass.
GAP_FROM, GAP_POWER, GAP_LEAST_MASS = float(np.log(2)), 6.0, 30.0
# With k given, a small branch is one under a quarter of an average cluster; else under a tenth of its piece.
SMALL_OF_CLUSTER, SMALL_OF_PIECE = 0.25, 0.1

# In many dimensions splits peel twigs off one big piece, and scoring it anew each time would be quadratic.
# So a piece of this many nodes keeps its scores until it has lost this share of its mass.
LARGE_PIECE, STALE_SHARE = 4096, 0.05

# Columns of the sums kept for each node and subtree.
_MASS, _SPARSITY, _CUT, _CUT_SPARSITY = range(4)


class Splits(NamedTuple):
    """Split i takes piece i + 1 out of piece `parents[i]`."""

    pieces: Ints
    """Each node's piece after the last split."""
    parents: Ints
    log_values: Floats


class _Scoring(NamedTuple):
    log_lengths: Floats
    edge_sparsities: Floats
    fixed: Floats
    """Log values that replace ours, if not empty."""
    total_mass: float
    k: int
    """0 while k is being chosen."""


def cut_tree(graph: Graph, pieces: int, k: int | None, fixed_values: Floats | None = None) -> Splits:
    """Split best first, as suits a final count of k. `fixed_values` are logs, one for each tree edge."""
    if len(graph.masses) == 1:
        return Splits(np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))
    tree = rooted(graph.tree.starts.astype(np.int64), graph.tree.ends.astype(np.int64))
    places = np.empty(len(tree.nodes), np.int32)
    places[tree.nodes] = np.arange(len(places))
    links = graph.links._replace(starts=places[graph.links.starts], ends=places[graph.links.ends])
    log_lengths = np.log(graph.tree.lengths)[tree.edges]
    scoring = _Scoring(
        log_lengths,
        np.maximum(log_lengths, graph.tree_sparsities[tree.edges]),
        np.empty(0) if fixed_values is None else fixed_values[tree.edges],
        float(graph.masses.sum()),
        k or 0,
    )
    own = np.zeros((len(places), 4))
    own[:, _MASS], own[:, _SPARSITY] = graph.masses[tree.nodes], graph.sparsity_sums[tree.nodes]
    splits = _split_best_first(tree, links, own, scoring, min(pieces, len(places)))
    return splits._replace(pieces=splits.pieces[places])


@kernel
def _split_best_first(tree: RootedTree, links: Links, own: Floats, scoring: _Scoring, count: int) -> Splits:
    # A link adds its strength at both ends and takes it back where they meet, so that a subtree's sum is
    # the strength that leaves it.
    meetings = common_ancestors(tree, links.starts, links.ends)
    highest_meetings = np.arange(len(own))
    for link in range(len(meetings)):
        for node in (links.starts[link], links.ends[link]):
            highest_meetings[node] = min(highest_meetings[node], meetings[link])
        _book_link(own, links, link, meetings[link], 1.0)
    firsts, incident = group_by(np.concatenate((links.starts, links.ends)), len(own))

    # Each piece is a run of `layout`, in preorder.
    layout, spare, sums = np.arange(len(own)), np.empty(len(own), np.int64), np.empty_like(own)
    pieces = np.zeros(len(own), np.int64)
    parents, log_values = np.empty(count - 1, np.int64), np.empty(count - 1)
    values, mass_when_scored, masses = np.empty(len(own)), np.empty(count), np.empty(count)
    masses[0] = mass_when_scored[0] = _score_edges(tree.parents, layout, own, sums, scoring, 1, values)
    position = _best_position(layout, values)
    queue = [(-values[layout[position]], 0, 0, len(own), position)]
    for new in range(1, count):
        negated, old, start, end, position = heapq.heappop(queue)
        parents[new - 1], log_values[new - 1] = old, -negated
        branch = layout[start + position]

        kept, moved = start + position, 0
        for node in layout[start + position : end]:
            if node < branch + tree.sizes[branch]:
                pieces[node], spare[moved] = new, node
                moved += 1
                masses[old] -= own[node, _MASS]
            else:
                layout[kept] = node
                kept += 1
        for offset in range(moved):
            layout[kept + offset] = spare[offset]

        for node in layout[kept:end]:  # a severed link has one end in the branch, and meets above it
            for entry in range(firsts[node], firsts[node + 1] if highest_meetings[node] < branch else 0):
                link = incident[entry] - (len(meetings) if incident[entry] >= len(meetings) else 0)
                if meetings[link] < branch and pieces[links.starts[link] + links.ends[link] - node] == old:
                    _book_link(own, links, link, meetings[link], -1.0)

        for piece, first, last in ((old, start, kept), (new, kept, end)):
            if last - first > 1:
                nodes = layout[first:last]
                if (
                    piece == new
                    or len(nodes) < LARGE_PIECE
                    or masses[old] < (1 - STALE_SHARE) * mass_when_scored[old]
                ):
                    masses[piece] = _score_edges(tree.parents, nodes, own, sums, scoring, new + 1, values)
                    mass_when_scored[piece] = masses[piece]
                position = _best_position(nodes, values)
                heapq.heappush(queue, (-values[nodes[position]], piece, first, last, position))
    return Splits(pieces, parents, log_values)


@kernel
def _book_link(own: Floats, links: Links, link: int, meeting: int, sign: float) -> None:
    strength, sparsity = sign * links.strengths[link], sign * links.sparsity_sums[link]
    for node, times in ((links.starts[link], 1.0), (links.ends[link], 1.0), (meeting, -2.0)):
        own[node, _CUT] += times * strength
        own[node, _CUT_SPARSITY] += times * sparsity


@kernel
def _score_edges(
    parents: Ints, piece: Ints, own: Floats, sums: Floats, scoring: _Scoring, piece_count: int, values: Floats
) -> float:
    """Fill in the log value of the edge above each node but the piece's top. Returns the piece's mass."""
    log_lengths, edge_sparsities, fixed, total_mass, k = scoring
    for node in piece:
        for column in range(4):
            sums[node, column] = own[node, column]
    for position in range(len(piece) - 1, 0, -1):
        node = piece[position]
        parent = parents[node]
        for column in range(4):
            sums[parent, column] += sums[node, column]
    mass, sparsity = sums[piece[0], _MASS], sums[piece[0], _SPARSITY]
    small = SMALL_OF_CLUSTER * total_mass / max(k, piece_count + 1) if k else SMALL_OF_PIECE * mass

    for node in piece[1:]:
        below = sums[node, _MASS]
        above, cut = mass - below, max(sums[node, _CUT], 0.0) + 1
        sides = max(sums[node, _SPARSITY] / below, (sparsity - sums[node, _SPARSITY]) / above)
        log_mcut = (sums[node, _CUT_SPARSITY] + edge_sparsities[node]) / cut - sides
        value = 2 * log_mcut
        if k and min(below, above) >= GAP_LEAST_MASS:
            value += GAP_POWER * max(log_lengths[node] - sides - GAP_FROM, 0.0)
        if min(below, above) < small and log_mcut < LEAST_LOG_MCUT:
            value -= LAST_RESORT
        values[node] = fixed[node] if len(fixed) else value + np.log(below * above / (mass * cut))
    return mass


@kernel
def _best_position(piece: Ints, values: Floats) -> int:
    best, best_position = -np.inf, 1
    for position in range(1, len(piece)):
        if values[piece[position]] > best:
            best, best_position = values[piece[position]], position
    return best_position
