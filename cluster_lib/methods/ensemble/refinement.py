"""The guarded refinement: sharpen the borders with a Gaussian mixture, if the data looks like one."""

import numpy as np

from cluster_lib.engine.sampling import Sample
from cluster_lib.engine.threads import in_threads
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.nearest import nearest_rows
from cluster_lib.methods.ensemble.mixture import EM_STEPS, Mixture, fit_mixture

# Wider data has too few sample rows per covariance entry.
MOST_FEATURES = 64
# Multiplications for EM with full covariances. It cuts the steps short only for many wide clusters.
FULL_EM_BUDGET = 4e10
# The guard compares this many real and simulated rows by the distance to their fifth real neighbour.
GUARD_ROWS, GUARD_NEIGHBOUR = 3000, 5
# Simulated rows may lie this much farther from real ones, in log distance, than real ones do.
MOST_MISFIT = 0.05


def refine(sample: Sample, groups: Ints, seed: int) -> tuple[Mixture, Ints] | None:
    """The mixture and the groups that it gives the sample, or None if the guard refuses it."""
    k = int(groups.max()) + 1
    if k == 1 or sample.rows.shape[1] > MOST_FEATURES or len(sample) < max(10, 3 * k):
        return None
    full_steps = int(np.clip(FULL_EM_BUDGET / (k * sample.rows.size * sample.rows.shape[1]), 3, EM_STEPS))
    plans = (True, EM_STEPS), (False, full_steps)
    fits = in_threads(lambda plan: fit_mixture(sample, groups, *plan), plans)
    mixture, refined, _ = max(fits, key=lambda fit: fit[2])
    if len(np.unique(refined)) == k and looks_gaussian(sample.rows, refined, seed):
        return mixture, refined
    return None


def looks_gaussian(rows: Floats, groups: Ints, seed: int) -> bool:
    return misfit(rows, groups, seed) < MOST_MISFIT


def misfit(rows: Floats, groups: Ints, seed: int) -> float:
    """How much emptier the places of rows simulated from the groups' Gaussians are than real rows' places."""
    rng = np.random.default_rng(seed)
    rows = rows - rows.mean(axis=0)
    real, repeats = rows[:GUARD_ROWS], -(-GUARD_ROWS // min(len(rows), GUARD_ROWS))
    simulated = []
    for group, count in zip(*np.unique(groups[:GUARD_ROWS], return_counts=True), strict=True):
        own = rows[groups == group]
        covariance = np.atleast_2d(np.cov(own.T, bias=True))
        simulated.append(
            rng.multivariate_normal(own.mean(axis=0), covariance, repeats * count, "ignore", method="eigh")
        )
    to_simulated = nearest_rows(np.vstack(simulated), real, GUARD_NEIGHBOUR)[1][:, -1]
    to_real = nearest_rows(real, real, GUARD_NEIGHBOUR + 1)[1][:, -1]
    return float(np.log(to_simulated + 1e-300).mean() - np.log(to_real + 1e-300).mean()) / 2
