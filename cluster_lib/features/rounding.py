"""Rounded columns, such as age. Beside finer ones they slice the data into layers, with gaps between.

Each cell is therefore moved within its rounding step, by an amount that only its row's content decides.
"""

import numpy as np

from cluster_lib.kernels.compiled import Floats
from cluster_lib.kernels.hashing import uniform_by_content

# A column is coarse if each of its values is shared by this many distinct rows.
ROWS_PER_VALUE = 10
# Three evenly spaced values are more likely groups than a rounded scale, unless they count 1, 2, 3.
FEWEST_COUNTS, FEWEST_STEPS = 3, 4


def rounding_steps(rows: Floats) -> Floats:
    """Each column's step, or 0. If every column is coarse, rows repeat, and the methods see to that."""
    values = [np.unique(cells) for cells in rows.T]
    coarse = [ROWS_PER_VALUE * len(one) <= len(rows) for one in values]
    return np.array(
        [_step(one) if chosen and not all(coarse) else 0 for one, chosen in zip(values, coarse, strict=True)],
        float,
    )


def _step(values: Floats) -> float:
    if len(values) < FEWEST_COUNTS:
        return 0
    gaps = np.diff(values)
    step = float(np.median(gaps))
    is_lattice = np.isclose(gaps, step, rtol=1e-3).mean() > 0.5
    return step if is_lattice and (step == 1 or len(values) >= FEWEST_STEPS) else 0


def unrounded(rows: Floats, steps: Floats) -> Floats:
    return rows + steps * (uniform_by_content(rows, len(steps)) - 0.5)
