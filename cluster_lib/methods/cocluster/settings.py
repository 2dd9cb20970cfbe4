"""Co-clustering's settings."""

from dataclasses import dataclass

from cluster_lib.errors import InputError
from cluster_lib.settings import MAX_K, Settings, setting

# The column side travels inside tasks, which Spark Connect caps at 128 MiB.
MOST_COLUMNS = 2_000_000
# Each task and the driver hold a few tables of columns x clusters.
MOST_COLUMNS_TIMES_K = 50_000_000


@dataclass(frozen=True, kw_only=True)
class CoclusterSettings(Settings):
    column_k: int | None = setting(
        int, "Number of column clusters. Left out, it follows k.", limits=(1, MAX_K)
    )
    row_col: str | None = setting(
        str, "For triples: the column of row keys.", short_flag="row", after_fit=True
    )
    column_col: str | None = setting(
        str, "For triples: the column of column keys.", short_flag="column", after_fit=True
    )
    value_col: str | None = setting(
        str, "For triples: the column of values. Left out, each counts 1.", short_flag="value", after_fit=True
    )
    absent: str | None = setting(
        str,
        "What an absent cell means: 'zero' for counts, 'unknown' for ratings. Triples with values must say.",
        choices=("zero", "unknown"),
    )
    noise_col: str = setting(
        str, "Output column of noise scores. Above 1, a row is weighted down.", "noise", after_fit=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        keys = [self.row_col, self.column_col]
        if (any(keys) or self.value_col) and not all(keys):
            raise InputError("Triples need both rowCol and columnCol.")
        if not self.row_col:
            return
        if self.id_col or self.features_cols or self.features_col != Settings.features_col:
            raise InputError("Triples have no id or features columns: the row key is the id.")
        if len({self.row_col, self.column_col, self.value_col}) < 3:
            raise InputError("rowCol, columnCol and valueCol must be different columns.")
        if self.value_col and not self.absent:
            raise InputError(
                "Say what an absent cell means: set absent to 'zero' for counts, or to 'unknown' for ratings."
            )
        if not self.value_col and self.absent == "unknown":
            raise InputError(
                "With absent='unknown', triples need a valueCol, or every known cell would be 1."
            )

    @property
    def extra_outputs(self) -> list[tuple[str, str]]:
        return [(self.noise_col, "double")]

    @property
    def gives_reasons(self) -> bool:
        return True
