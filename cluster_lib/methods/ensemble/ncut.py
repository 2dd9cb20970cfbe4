"""Stage 4: recursive normalised cut of the atom graph."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Floats, Ints, vector_kernel
from cluster_lib.kernels.kmeans import group_means
from cluster_lib.methods.ensemble.settings import Recipe

# No side of a split may hold under this share of an average cluster; smaller groups are `rare_groups`.
SIZE_FLOOR = 0.1
# A faint complete graph is added, so that the cuts of a disconnected graph have an order too.
BACKGROUND = 1e-6
NEGLIGIBLE_GAIN = 1e-6
# From this size up, inverse iteration on a few vectors beats a full eigendecomposition.
LARGE_PART, SUBSPACE, INVERSE_ITERATIONS = 60, 8, 6
# Peeling a larger part cluster by cluster would cost its size cubed each time, so each side gets this share.
HUGE_PART, BALANCE = 800, 0.25


class Split(NamedTuple):
    ncut: float
    left: Ints
    right: Ints


def consensus(graph: Floats, atoms: Sample, k: int, recipe: Recipe) -> Ints:
    """Each atom's group. Splitting past k and merging back mends early cuts that later look poor."""
    masses, parts = atoms.weights, k + k // 2 + 2 if recipe.oversplit else k
    groups, _ = split_best_first(graph, masses, parts, SIZE_FLOOR * masses.sum() / k, recipe.eigenvectors)
    if groups.max() + 1 < k:
        groups, _ = split_best_first(graph, masses, k, 0.0, recipe.eigenvectors)
    return merge_down(graph, atoms, groups, k)


def split_best_first(
    graph: Floats, masses: Floats, most_parts: int, floor: float, eigenvectors: int
) -> tuple[Ints, Floats]:
    """Keep bisecting the part with the cheapest cut. Returns the groups and the Ncut of each split."""

    def best_split(atoms: Ints) -> Split:
        part, own = graph[np.ix_(atoms, atoms)], masses[atoms]
        balanced = max(floor, BALANCE * own.sum()) if len(atoms) > HUGE_PART else floor
        ncut, left, right = bisect(part, own, balanced, eigenvectors)
        if ncut == np.inf and balanced > floor:
            ncut, left, right = bisect(part, own, floor, eigenvectors)
        return Split(ncut, atoms[left], atoms[right])

    groups = np.zeros(len(graph), np.int64)
    splits = [best_split(np.arange(len(graph)))]
    ncuts: list[float] = []
    while len(splits) < most_parts:
        part = int(np.argmin([split.ncut for split in splits]))
        ncut, left, right = splits[part]
        if ncut == np.inf:
            break
        ncuts.append(ncut)
        groups[right] = len(splits)
        splits[part] = best_split(left)
        splits.append(best_split(right))
    return groups, np.array(ncuts)


def bisect(graph: Floats, masses: Floats, floor: float, eigenvectors: int) -> Split:
    """The best threshold on the lowest non-trivial solutions of (D - A) y = lambda D y."""
    best = Split(np.inf, np.arange(len(graph)), np.arange(0))
    if len(graph) < 2 or masses.sum() < 2 * floor:
        return best
    shares = masses / masses.sum()
    graph = graph + np.outer(shares, shares * (BACKGROUND * graph.sum() or 1.0))
    degrees = graph.sum(axis=1)
    for vector in _lowest_eigenvectors(graph, degrees, min(eigenvectors, len(graph) - 1)).T:
        order = np.argsort(vector, kind="stable")
        ncut, position = _best_threshold(graph, order, degrees, masses, floor)
        if ncut < best.ncut:
            best = Split(ncut, order[:position], order[position:])
    return best


def _lowest_eigenvectors(graph: Floats, degrees: Floats, count: int) -> Floats:
    inverse_roots = degrees**-0.5
    trivial = np.sqrt(degrees / degrees.sum())
    # The normalised Laplacian, with its trivial eigenvalue lifted above all the others.
    laplacian = np.outer(3 * trivial, trivial)
    laplacian -= graph * inverse_roots[:, None] * inverse_roots
    laplacian.flat[:: len(graph) + 1] += 1 + 1e-10
    if len(graph) < LARGE_PART:
        return np.linalg.eigh(laplacian)[1][:, :count] * inverse_roots[:, None]
    factor = scipy.linalg.cho_factor(laplacian.T, check_finite=False)
    basis = np.random.default_rng(0).normal(size=(len(graph), SUBSPACE))
    for _ in range(INVERSE_ITERATIONS):
        basis = np.linalg.qr(scipy.linalg.cho_solve(factor, basis, check_finite=False))[0]
    return basis @ np.linalg.eigh(basis.T @ laplacian @ basis)[1][:, :count] * inverse_roots[:, None]


@vector_kernel
def _best_threshold(
    graph: Floats, order: Ints, degrees: Floats, masses: Floats, floor: float
) -> tuple[float, int]:
    total_volume, total_mass = degrees.sum(), masses.sum()
    side = np.ones(len(order))
    best, best_position = np.inf, 0
    cut = volume = mass = 0.0
    for position in range(1, len(order)):
        atom = order[position - 1]
        side[atom] = 0
        for other in range(len(order)):
            cut += graph[atom, other] * side[other]
        side[atom] = -1
        volume += degrees[atom]
        mass += masses[atom]
        ncut = max(cut, 0.0) * (1 / volume + 1 / max(total_volume - volume, 1e-300))
        if min(mass, total_mass - mass) >= floor and ncut < best:
            best, best_position = ncut, position
    return best, best_position


def merge_down(graph: Floats, atoms: Sample, groups: Ints, k: int) -> Ints:
    """Greedily merge the pair of groups whose union lowers the total Ncut most, until k are left."""
    between = _between_groups(graph, groups)
    while len(between) > k:
        volumes = between.sum(axis=1) + 1e-300
        cuts = volumes - between.diagonal()
        apart = cuts / volumes
        change = (cuts[:, None] + cuts - 2 * between) / (volumes[:, None] + volumes) - apart[:, None] - apart
        np.fill_diagonal(change, np.inf)
        if change.min() > -NEGLIGIBLE_GAIN:  # no member links these groups, so only their places can decide
            change = _costs_by_place(atoms, groups)
        kept, gone = sorted(divmod(int(change.argmin()), len(between)))
        between[kept] += between[gone]
        between[:, kept] += between[:, gone]
        between = np.delete(np.delete(between, gone, axis=0), gone, axis=1)
        groups = np.where(groups == gone, kept, groups - (groups > gone))
    return groups


def _costs_by_place(atoms: Sample, groups: Ints) -> Floats:
    """Near groups join first, but a small one joins from much farther than a large one."""
    means, masses = group_means(atoms.rows, atoms.weights, groups, int(groups.max()) + 1)
    costs = cdist(means, means) / (1 / masses[:, None] + 1 / masses) ** 2
    np.fill_diagonal(costs, np.inf)
    return costs


def total_ncut(graph: Floats, groups: Ints) -> float:
    """The sum over the groups of cut / volume."""
    between = _between_groups(graph, groups)
    return float((1 - between.diagonal() / (between.sum(axis=1) + 1e-300)).sum())


def _between_groups(graph: Floats, groups: Ints) -> Floats:
    indicator = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    return indicator @ (indicator @ graph).T
