"""Matrices with planted blocks, noise lines and wild cells."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist


class Planted(NamedTuple):
    """A noise line has the label -1."""

    matrix: Any
    rows: np.ndarray
    columns: np.ndarray


def _checkerboard(
    rng: np.random.Generator, shape: tuple[int, int], blocks: tuple[int, int]
) -> list[np.ndarray]:
    """Block levels whose rows all differ, and whose columns do; row labels; column labels."""
    least_gap = 0.8 if max(blocks) <= 5 else 0.3
    while True:
        levels = rng.normal(size=blocks)
        contrasts = levels - levels.mean(axis=0) - levels.mean(axis=1, keepdims=True) + levels.mean()
        if all(
            pdist(side, "sqeuclidean").min() / side.shape[1] >= least_gap for side in (contrasts, contrasts.T)
        ):
            break
    labels = [
        rng.choice(k, size, p=np.linspace(1, 3, k) / (2 * k)) for k, size in zip(blocks, shape, strict=True)
    ]
    return [levels, *labels]


def planted_levels(
    shape: tuple[int, int],
    signal: float,
    known: float,
    noise: float,
    seed: int,
    blocks: tuple[int, int] = (5, 4),
) -> Planted:
    """A share `noise` of the rows, of the columns and of the cells is replaced by loud noise."""
    rng = np.random.default_rng(seed)
    levels, rows, columns = _checkerboard(rng, shape, blocks)
    matrix = signal * levels[rows][:, columns] + rng.normal(size=shape)
    for labels, lines in ((rows, matrix), (columns, matrix.T)):
        noisy = rng.permutation(len(labels))[: round(noise * len(labels))]
        lines[noisy] = rng.normal(size=lines[noisy].shape) * rng.uniform(2, 6, (len(noisy), 1))
        labels[noisy] = -1
    wild = rng.random(shape) < noise
    matrix[wild] = rng.choice([-1, 1], wild.sum()) * rng.uniform(10, 50, wild.sum())
    matrix[rng.random(shape) >= known] = np.nan
    return Planted(matrix, rows, columns)


def planted_counts(shape: tuple[int, int], per_row: int, blocks: tuple[int, int], seed: int = 0) -> Planted:
    """Poisson counts, with log-normal row activity and column popularity."""
    rng = np.random.default_rng(seed)
    levels, rows, columns = _checkerboard(rng, shape, blocks)
    activity, popularity = rng.lognormal(0, 0.5, shape[0]), rng.lognormal(0, 0.8, shape[1])
    owners = np.repeat(np.arange(shape[0], dtype=np.int32), rng.poisson(per_row * activity / activity.mean()))
    chosen = np.empty(len(owners), np.int32)
    for cluster, tastes in enumerate(np.exp(0.6 * levels)):
        odds, own = tastes[columns] * popularity, rows[owners] == cluster
        chosen[own] = rng.choice(shape[1], own.sum(), p=odds / odds.sum())
    return Planted(csr_array((np.ones(len(owners)), (owners, chosen)), shape), rows, columns)
