"""Guided clustering's settings."""

from dataclasses import dataclass

from cluster_lib.settings import MAX_K, PointSettings, setting


@dataclass(frozen=True, kw_only=True)
class GuidedSettings(PointSettings):
    k: int | None = setting(int, "Number of clusters. It must be given.", limits=(1, MAX_K))
    membership_col: str | None = setting(
        str, "Output column of membership vectors. Left out, there is none.", after_fit=True
    )

    @property
    def extra_outputs(self) -> list[tuple[str, str]]:
        return [(self.membership_col, "array<double>")] if self.membership_col else []
