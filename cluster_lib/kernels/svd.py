"""A randomised singular value decomposition, for sparse and dense matrices."""

import numpy as np
from scipy.sparse import sparray

from cluster_lib.kernels.compiled import Floats

SPARE_DIMENSIONS, POWER_STEPS = 7, 6


def leading_directions(
    matrix: sparray | Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The first left singular vectors, and the squared singular values of those and a few more."""
    size = min(count + SPARE_DIMENSIONS, *matrix.shape)
    basis = _orthonormal(matrix @ rng.standard_normal((matrix.shape[1], size)))
    for _ in range(POWER_STEPS):
        basis = _orthonormal(matrix @ (matrix.T @ basis))
    loadings = matrix.T @ basis
    energies, rotation = np.linalg.eigh(loadings.T @ loadings)
    return basis @ rotation[:, ::-1][:, :count], energies[::-1].clip(0)


def _orthonormal(vectors: Floats) -> Floats:
    """Through the Gram matrix, which is much faster than QR on tall input. Null directions stay 0."""
    energies, rotation = np.linalg.eigh(vectors.T @ vectors)
    return vectors @ (rotation / np.sqrt(np.where(energies > 1e-14 * energies[-1], energies, np.inf)))
