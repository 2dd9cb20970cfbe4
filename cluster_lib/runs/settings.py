"""The settings of a job, beside those of its method."""

from dataclasses import dataclass

from cluster_lib.settings import setting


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
