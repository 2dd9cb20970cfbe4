"""The data of `make demo`: two moons, a ring with a blob inside, and a far group of 60 rows."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def demo_points() -> np.ndarray:
    rng = np.random.default_rng(0)
    turns = rng.uniform(0, np.pi, 50_000)
    arc = np.c_[np.cos(turns), np.sin(turns)]
    moons = rng.normal(np.vstack([arc, (1, 0.5) - arc]), 0.05)
    angles = rng.uniform(0, 2 * np.pi, 70_000)
    ring = np.c_[np.cos(angles), np.sin(angles)] * rng.normal(1.2, 0.05, (len(angles), 1)) + (4.5, 0)
    return np.vstack(
        [moons, ring, rng.normal((4.5, 0), 0.15, (29_940, 2)), rng.normal((9, 5), 0.05, (60, 2))]
    )


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(demo_points(), columns=["x", "y"]).rename_axis("id").reset_index().to_parquet(path)
