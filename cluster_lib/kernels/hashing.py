"""Seeded hashes of row contents: the source of randomness that does not depend on row order."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cluster_lib.kernels.compiled import Floats, Ints, kernel

Hashes = NDArray[np.uint64]


def hash_rows(rows: Floats, seed: int) -> Hashes:
    """Equal rows get equal hashes; 0.0 and -0.0 count as equal."""
    bits = np.ascontiguousarray(rows, np.float64).view(np.uint64)
    salts = np.random.default_rng(seed).integers(2**64, size=rows.shape[1:], dtype=np.uint64)
    return _hash_bits(bits, salts)


def uniform_by_content(rows: Floats, count: int) -> Floats:
    """For each row, `count` numbers from 0 to 1 that look random."""
    return _draws(hash_rows(rows, 0), count)


@kernel
def _draws(hashes: Hashes, count: int) -> Floats:
    draws = np.empty((len(hashes), count))
    for row in range(len(hashes)):
        for draw in range(count):
            draws[row, draw] = _mix(hashes[row] + np.uint64(draw)) / 2.0**64
    return draws


def hash_sparse_rows(rows: csr_array, seed: int) -> Hashes:
    salt = np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)[0]
    return _hash_cells(rows.indptr, rows.indices, rows.data.view(np.uint64), salt)


@kernel
def _hash_cells(starts: Ints, columns: Ints, bits: Hashes, salt: np.uint64) -> Hashes:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for row in range(len(hashes)):
        total = salt
        for cell in range(starts[row], starts[row + 1]):
            total += _mix(bits[cell] ^ _mix(np.uint64(columns[cell]) + salt))
        hashes[row] = _mix(total)
    return hashes


@kernel
def _hash_bits(bits: Hashes, salts: Hashes) -> Hashes:
    negative_zero = np.uint64(1) << np.uint64(63)
    hashes = np.empty(len(bits), np.uint64)
    for row in range(len(bits)):
        total = np.uint64(0)
        for column in range(len(salts)):
            value = bits[row, column]
            total += _mix((np.uint64(0) if value == negative_zero else value) ^ salts[column])
        hashes[row] = _mix(total)
    return hashes


@kernel
def _mix(value: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
