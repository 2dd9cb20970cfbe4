"""Colours, shaded grids and numbers, as the report's pictures need them."""

import base64
import colorsys
import io
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from cluster_lib.kernels.compiled import Floats, Ints

# The golden angle keeps any few clusters apart in hue. A colour follows the id, so it lasts as ids do.
HUE_STEP, FIRST_HUE, LIGHTNESSES = 0.381966, 0.6, (0.46, 0.58, 0.36)
PAPER, INK = np.array([255, 255, 255]), np.array([18, 44, 110])
# An id is written beside its band only if the band is at least this share of the picture.
NARROWEST_LABELLED = 0.018


def colour_of(cluster: int) -> str:
    if cluster < 0:
        return "#9aa0ab"
    channels = colorsys.hls_to_rgb((FIRST_HUE + HUE_STEP * cluster) % 1, LIGHTNESSES[cluster // 5 % 3], 0.68)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def number(value: Any) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:,.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{value:.4g}"


@dataclass(frozen=True)
class Band:
    cluster: int
    start: float
    length: float

    @property
    def is_labelled(self) -> bool:
        return self.length >= NARROWEST_LABELLED


@dataclass(frozen=True)
class Grid:
    """A matrix as an image, with the clusters of its rows and columns along the sides."""

    image: str
    rows: list[Band]
    columns: list[Band]

    @classmethod
    def of(cls, shades: Floats, row_clusters: Ints, column_clusters: Ints) -> "Grid":
        """Shades run from 0 to 1."""
        pixels = PAPER + np.nan_to_num(shades).clip(0, 1)[..., None] * (INK - PAPER)
        Image.fromarray(pixels.astype(np.uint8)).save(buffer := io.BytesIO(), "PNG")
        image = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
        return cls(image, _bands(row_clusters), _bands(column_clusters))


def _bands(clusters: Ints) -> list[Band]:
    runs = [
        (cluster, len(list(run)) / len(clusters)) for cluster, run in itertools.groupby(clusters.tolist())
    ]
    starts = np.cumsum([0, *(length for _, length in runs)]).tolist()
    return [
        Band(cluster, round(start, 4), round(length, 4))
        for (cluster, length), start in zip(runs, starts, strict=False)
    ]
