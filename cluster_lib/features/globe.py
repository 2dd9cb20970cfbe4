"""Latitude and longitude as places in space, whose straight distances rank as great-circle ones do."""

import re
from collections.abc import Sequence

import numpy as np

from cluster_lib.kernels.compiled import Flags, Floats

EARTH_RADIUS_KM = 6371.0
LATITUDE_NAME = re.compile(r"(^|[^A-Za-z])(?i:lat(itude)?)($|[^a-z])|[a-z]Lat")
LONGITUDE_NAME = re.compile(r"(^|[^A-Za-z])(?i:lng|lon(g(itude)?)?)($|[^a-z])|[a-z]L(on|ng)")


def is_coordinate(name: str) -> bool:
    return bool(LATITUDE_NAME.search(name) or LONGITUDE_NAME.search(name))


def latitude_first(rows: Floats, names: Sequence[str]) -> Floats:
    """That is the order assumed, unless the names say otherwise."""
    swapped = names and (LONGITUDE_NAME.search(names[0]) or LATITUDE_NAME.search(names[1]))
    return rows[:, ::-1] if swapped else rows


def off_globe(degrees: Floats) -> Flags:
    return (np.abs(degrees[:, 0]) > 90) | (degrees[:, 1] < -180) | (degrees[:, 1] > 360)


def in_space(degrees: Floats) -> Floats:
    """In kilometres. Two spellings of one place, such as longitudes 180 and -180, give equal points."""
    latitude, longitude = np.radians(degrees[:, 0]), np.radians(degrees[:, 1] % 360)
    ring = np.where(np.abs(degrees[:, 0]) == 90, 0, np.cos(latitude))
    return EARTH_RADIUS_KM * np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
