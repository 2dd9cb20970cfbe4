"""The settings of a job, beside those of its method."""

from collections.abc import Sequence
from dataclasses import dataclass

from cluster_lib.settings import PointSettings, setting


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    format: str | None = setting(
        str, "Format of the input, if its name does not tell.", choices=("parquet", "csv", "json", "orc")
    )
    encoding: str = setting(str, "Encoding of text input.", "utf-8")
    decimal: str | None = setting(
        str, "Decimal mark of numbers in text, if they leave it in doubt.", choices=("point", "comma")
    )
    master: str | None = setting(str, "Spark master. Left out: spark-submit's, else local[*].")


@dataclass(frozen=True, kw_only=True)
class AskSettings(PointSettings):
    show: Sequence[str] | None = setting(list, "Columns to show on the cards. Left out, the first 12.")
    subsets: int = setting(int, "How many subsets to ask about.", 10, limits=(1, 100))
    subset_size: int = setting(int, "Cards in a subset.", 8, limits=(2, 20))
