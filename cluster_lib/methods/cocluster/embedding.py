"""The sample's rows in their leading singular directions, from which the starts are drawn."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.svd import leading_directions
from cluster_lib.methods.cocluster.state import Problem, Rows

DIMENSIONS_PER_CLUSTER = 3
# Noisy lines would claim the leading directions, so they are damped first, in this many rounds.
DAMPING_ROUNDS = 2


class Embedding(NamedTuple):
    points: Floats
    row_weights: Floats
    column_weights: Floats


def matrix_of(rows: Rows, width: int, values: Floats | None = None) -> csr_array:
    return csr_array(
        (rows.values if values is None else values, rows.columns, rows.starts), (len(rows.supports), width)
    )


def embed(rows: Rows, problem: Problem, clusters: int, seed: int, damp: bool = True) -> Embedding:
    width = len(problem.background)
    row_weights: Floats = np.ones(len(rows.supports))
    column_weights: Floats = np.ones(width)
    values = rows.values
    if not problem.counts:
        values = values - values.mean()
        squares, column_cells = matrix_of(rows, width, values**2), np.bincount(rows.columns, minlength=width)
        for _ in range(DAMPING_ROUNDS if damp else 0):
            row_weights = _damping(squares @ column_weights, rows.supports)
            column_weights = _damping(row_weights @ squares, column_cells)
        values *= (
            np.repeat(np.sqrt(row_weights), np.diff(rows.starts)) * np.sqrt(column_weights)[rows.columns]
        )
    matrix = matrix_of(rows, width, values)
    matrix = (
        matrix.toarray()
        if 4 * matrix.nnz > np.prod(matrix.shape)
        else matrix[:, np.flatnonzero(np.bincount(rows.columns))]
    )
    count = DIMENSIONS_PER_CLUSTER * clusters
    directions, energies = leading_directions(matrix, count, np.random.default_rng(seed))
    # Each direction is scaled by how far it stands above the first one left out.
    points = directions * np.sqrt(energies[:count] - np.r_[energies[count:], 0][0])
    return Embedding(points, row_weights * (rows.supports > 0), column_weights)


def _damping(totals: Floats, cells: np.ndarray) -> Floats:
    spreads = totals / np.maximum(cells, 1)
    return (np.maximum(spreads / (np.median(spreads[cells > 0]) + 1e-100), 1) ** -2).clip(1e-12)
