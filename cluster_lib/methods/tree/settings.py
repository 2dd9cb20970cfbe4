"""The tree method's settings."""

from dataclasses import dataclass

from cluster_lib.errors import InputError
from cluster_lib.settings import PointSettings, setting


@dataclass(frozen=True, kw_only=True)
class TreeSettings(PointSettings):
    noise: bool = setting(bool, "Label -1 the rows that lie much sparser than their cluster.", False)
    t1: float | None = setting(
        float,
        "Outer radius of the hyperspheres, after scaling. Left out, hyperspheres are sized to the data.",
        limits=(1e-100, 1e100),
    )
    t2: float | None = setting(
        float,
        "Inner radius: the least distance between their centres. Give it with t1.",
        limits=(1e-100, 1e100),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.t1 is None) != (self.t2 is None):
            raise InputError("Give both radii, t1 and t2, or neither.")
        if self.t1 is not None and self.t2 is not None and self.t1 <= self.t2:
            raise InputError(f"t1 must be above t2, but they are {self.t1} and {self.t2}.")
