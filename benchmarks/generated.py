"""Generated data, with its true labels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

Labelled = tuple[np.ndarray, np.ndarray]
ROWS_PER_FILE = 500_000


def gaussians(rows: int, width: int, k: int = 20, seed: int = 0) -> Labelled:
    """Unit-variance Gaussians with sizes up to 10 to 1. Centres have spread 12 in 2-D, and 1 otherwise."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(k, width)) * (12 if width == 2 else 1)
    shares = np.linspace(1, 10, k)
    labels = rng.choice(k, rows, p=shares / shares.sum())
    points = rng.normal(size=(rows, width))
    points += centres[labels]
    return points, labels


def embeddings(rows: int, width: int, k: int = 20) -> Labelled:
    """Like sentence embeddings: a third of a row's squared length is its group's, and lengths vary."""
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=rows)
    points = rng.normal(size=(rows, width))
    points += rng.normal(size=(k, width))[labels] / np.sqrt(2)
    return points * rng.lognormal(0, 0.5, (rows, 1)), labels


def customers(rows: int, seed: int = 0, gaps: float = 0.02) -> tuple[pd.DataFrame, np.ndarray]:
    """Six segments in age, income and spend. The plan follows the segment; region and newsletter do not."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(6, rows, p=[0.25, 0.2, 0.2, 0.15, 0.12, 0.08])
    ages, incomes, spends = np.array(
        [[24, 30, 42, 46, 68, 64], [14e3, 55e3, 30e3, 150e3, 22e3, 110e3], [150, 2500, 500, 7000, 200, 900]]
    )[:, labels]
    plans = np.where(rng.random(rows) < 0.8, labels % 3, rng.integers(3, size=rows))
    table = pd.DataFrame(
        {
            "signed_up": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(3650, size=rows), "D"),
            "age": rng.normal(ages, 4).round(),
            "income": rng.lognormal(np.log(incomes), 0.25).round(),
            "spend": rng.lognormal(np.log(spends), 0.35).round(2),
            "plan": np.array(["basic", "plus", "premium"])[plans],
            "region": rng.choice(["north", "south", "east", "west", "centre"], rows),
            "newsletter": pd.array(rng.random(rows) < 0.4, "boolean"),
        }
    )
    table = table.mask(rng.random(table.shape) < gaps).assign(signed_up=lambda some: some.signed_up.dt.date)
    table.insert(0, "id", [f"C{number:08}" for number in range(rows)])
    return table, labels


def with_far_group(points: np.ndarray, labels: np.ndarray, rows: int) -> Labelled:
    """The last rows become a new group, 30 spreads beyond the outermost row."""
    points, labels = points.copy(), labels.copy()
    outermost = points[points[:, 0].argmax()] + 30 * np.eye(points.shape[1])[0]
    points[-rows:] = outermost + np.random.default_rng(1).normal(size=(rows, points.shape[1]))
    labels[-rows:] = labels.max() + 1
    return points, labels


def with_outliers(points: np.ndarray, labels: np.ndarray, rows: int) -> Labelled:
    """The last rows are scattered over three times the data's range, with label -1."""
    points, labels = points.copy(), labels.copy()
    points[-rows:] = np.random.default_rng(1).uniform(-3, 3, (rows, points.shape[1])) * np.abs(points).max()
    labels[-rows:] = -1
    return points, labels


def random_groupings(
    truth: np.ndarray, subsets: int, seed: int, wrong: float = 0
) -> list[tuple[int, int, int]]:
    """Subsets of 8 rows that are not noise, grouped by their labels but for a share that gets another."""
    rng, clean = np.random.default_rng(seed), np.flatnonzero(truth >= 0)
    rows = np.concatenate([rng.choice(clean, 8, replace=False) for _ in range(subsets)])
    classes = np.unique(truth[clean])
    shifts = rng.integers(1, len(classes), len(rows)) * (rng.random(len(rows)) < wrong)
    groups = (np.searchsorted(classes, truth[rows]) + shifts) % len(classes)
    return [
        (place // 8, int(group), int(row))
        for place, (group, row) in enumerate(zip(groups, rows, strict=True))
    ]


def write_points(points: np.ndarray, folder: Path) -> str:
    """Parquet files of `id` (the row's position) and `features` (an array of doubles)."""
    folder.mkdir(parents=True)
    for start in range(0, len(points), ROWS_PER_FILE):
        part = points[start : start + ROWS_PER_FILE]
        features = pa.ListArray.from_arrays(np.arange(len(part) + 1) * part.shape[1], part.ravel())
        table = pa.table({"id": start + np.arange(len(part)), "features": features})
        pq.write_table(table, folder / f"part-{start:010}.parquet", row_group_size=ROWS_PER_FILE // 4)
    return str(folder)


def read_labels(folder: str | Path) -> np.ndarray:
    return pq.read_table(folder, columns=["id", "prediction"]).sort_by("id")["prediction"].to_numpy()
