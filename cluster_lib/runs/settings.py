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
    overwrite: bool = setting(bool, "Replace an earlier result at --out, once the new one is whole.", False)


@dataclass(frozen=True, kw_only=True)
class RunSettings(JobSettings):
    report: str = setting(
        str,
        "'full' shows some input rows in report.html; 'no-rows' leaves them out; 'none' writes no report.",
        "full",
        choices=("full", "no-rows", "none"),
    )


@dataclass(frozen=True, kw_only=True)
class FitSettings(RunSettings):
    previous: str | None = setting(str, "An earlier run, whose cluster ids this one carries on.")


@dataclass(frozen=True, kw_only=True)
class AssignSettings:
    id_col: str | None = setting(str, "Column that identifies a row. Left out, the run's.", short_flag="id")
    handle_invalid: str | None = setting(
        str, "What to do with an unusable row. Left out, as in the run.", choices=("error", "keep", "impute")
    )


@dataclass(frozen=True, kw_only=True)
class AskSettings(PointSettings):
    show: Sequence[str] | None = setting(list, "Columns to show on the cards. Left out, the first 12.")
    subsets: int = setting(int, "How many subsets to ask about.", 10, limits=(1, 100))
    subset_size: int = setting(int, "Cards in a subset.", 8, limits=(2, 20))
