"""Weights that fall with distance from the centre.

A line (a row or a column) keeps weight 1 up to a mean loss of one *temperature*. The weight minimises
weight * loss + penalty(weight), so updating it never raises the objective.
"""

import numpy as np

from cluster_lib.kernels.compiled import Floats

# Lines up to this much worse than the median are ordinary.
TOLERANCE = 1.25
# Keeps a near-perfect fit from turning every imperfection into noise.
LEAST_SHARE_OF_VARIANCE = 1e-3


def weigh(losses: Floats, temperature: float) -> Floats:
    return np.exp(-np.clip(losses / temperature - 1, 0, 30))


def penalty(weights: Floats, temperature: float) -> Floats:
    return min(temperature, 1e300) * (weights * np.log(weights) - 2 * weights + 2)


def temperature_of(losses: Floats, variance: float) -> float:
    return TOLERANCE * max(float(np.median(losses)), LEAST_SHARE_OF_VARIANCE * variance, 1e-200)
