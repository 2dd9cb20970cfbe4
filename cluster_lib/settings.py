"""Settings are declared once, as dataclass fields. Params, flags and the reference page derive from them."""

import dataclasses
import numbers
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cluster_lib.errors import InputError, listing, suggestion

MAX_K = 1000


@dataclass(frozen=True)
class Setting:
    kind: type
    help: str
    default: Any = None
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    short_flag: str = ""
    after_fit: bool = False
    """Whether it can be changed on a fitted model."""
    name: str = ""

    @property
    def param(self) -> str:
        first, *rest = self.name.split("_")
        return first + "".join(word.capitalize() for word in rest)

    @property
    def flag(self) -> str:
        return self.short_flag or self.name.replace("_", "-")

    def check(self, value: Any) -> Any:
        """The value as a plain Python one, fit for JSON, or an error that says what is allowed."""
        if value is None and self.default is None:
            return None
        kind_name, accepts = _KINDS[self.kind]
        if not accepts(value):
            raise InputError(f"{self.param} must be {kind_name}, but is {value!r}.")
        value = self.kind(value)
        if self.choices and value not in self.choices:
            raise InputError(f"{self.param} cannot be {value!r}. {suggestion(value, self.choices)}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            low, high = self.limits
            raise InputError(f"{self.param} must be from {low:,} to {high:,}, but is {value:,}.")
        return value


def _is_names(value: Any) -> bool:
    is_collection = hasattr(value, "__len__") and not isinstance(value, str)
    return is_collection and len(value) > 0 and all(isinstance(name, str) for name in value)


_KINDS: dict[type, tuple[str, Any]] = {
    bool: ("true or false", lambda value: isinstance(value, bool)),
    int: ("a whole number", lambda value: isinstance(value, numbers.Integral) and value is not True),
    float: ("a number", lambda value: isinstance(value, numbers.Real)),
    str: ("non-empty text", lambda value: isinstance(value, str) and value != ""),
    list: ("a list of column names", _is_names),
}


def setting(kind: type, help: str, default: Any = None, **details: Any) -> Any:
    return dataclasses.field(default=default, metadata={"setting": Setting(kind, help, default, **details)})


def declared(settings: type) -> list[Setting]:
    return [
        dataclasses.replace(field.metadata["setting"], name=field.name)
        for field in dataclasses.fields(settings)
    ]


def settings_of(settings: type, values: Mapping[str, Any]) -> Any:
    """Checked settings, from the values that are given under their names."""
    given = [one for one in declared(settings) if values.get(one.name) is not None]
    return settings(**{one.name: one.check(values[one.name]) for one in given})


def as_params(settings: Any) -> dict[str, Any]:
    return {one.param: getattr(settings, one.name) for one in declared(type(settings))}


def as_flags(settings: Any) -> dict[str, Any]:
    """The settings that have a value, under the names of their flags."""
    values = {one.flag: getattr(settings, one.name) for one in declared(type(settings))}
    return {flag: value for flag, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every method takes."""

    k: int | None = setting(int, "Number of clusters. Left out, it is chosen.", limits=(1, MAX_K))
    seed: int = setting(int, "Seed of every random choice.", 0, limits=(0, 2**63 - 1))
    recipe: str = setting(
        str,
        "'published' follows the method's patent as closely as works; 'default' is more accurate.",
        "default",
        choices=("default", "published"),
    )
    id_col: str | None = setting(
        str, "Column that identifies a row. It is never a feature.", short_flag="id", after_fit=True
    )
    features_col: str = setting(str, "Vector or array column of features.", "features", after_fit=True)
    features_cols: Sequence[str] | None = setting(
        list, "Separate columns to use as features.", short_flag="features", after_fit=True
    )
    prediction_col: str = setting(str, "Output column of cluster ids.", "prediction", after_fit=True)
    confidence_col: str = setting(
        str, "Output column of confidences, from 0 to 1.", "confidence", after_fit=True
    )
    remoteness_col: str | None = setting(
        str, "Optional output column: above 1, a row is unlike any seen in the fit.", after_fit=True
    )
    handle_invalid: str = setting(
        str,
        "What to do with an unusable row: 'error' stops; 'keep' returns it with no cluster and a reason.",
        "error",
        choices=("error", "keep"),
        after_fit=True,
    )

    def __post_init__(self) -> None:
        if self.features_cols and self.features_col != Settings.features_col:
            raise InputError("Give either featuresCol or featuresCols, not both.")
        features = [name.casefold() for name in self.features_cols or [self.features_col]]
        if self.id_col and self.id_col.casefold() in features:
            raise InputError(f"{self.id_col!r} is the id, so it cannot be a feature too.")
        if repeated := [name for name, count in Counter(self.features_cols or ()).items() if count > 1]:
            raise InputError(f"{repeated[0]!r} is listed twice among the features.")
        if len({name.casefold() for name in self.output_cols}) < len(self.output_cols):
            raise InputError(f"The output columns need different names, but are {listing(self.output_cols)}.")

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The name and SQL type of each output column."""
        outputs = [(self.prediction_col, "int"), (self.confidence_col, "double"), *self.extra_outputs]
        outputs += [(self.remoteness_col, "double")] if self.remoteness_col else []
        return outputs + ([("reason", "string")] if self.gives_reasons else [])

    @property
    def output_cols(self) -> list[str]:
        return [name for name, _ in self.outputs]

    @property
    def extra_outputs(self) -> list[tuple[str, str]]:
        return []

    @property
    def gives_reasons(self) -> bool:
        return self.handle_invalid != "error"


@dataclass(frozen=True, kw_only=True)
class PointSettings(Settings):
    """What the methods that cluster points by distance take."""

    handle_invalid: str = setting(
        str,
        "What to do with an unusable row: 'error' stops; 'keep' returns it with no cluster and a reason; "
        "'impute' fills gaps with their column's median, and keeps the rest.",
        "error",
        choices=("error", "keep", "impute"),
        after_fit=True,
    )
    metric: str = setting(
        str,
        "Distance between rows: 'cosine' for embeddings and text, 'haversine' for latitude and longitude.",
        "euclidean",
        choices=("euclidean", "cosine", "haversine"),
    )
    scale: str = setting(
        str,
        "'standard' divides each feature by its spread; 'none' leaves numbers as given; 'auto' treats named "
        "columns as they need: it tames long tails and 0/1 flags, and standardises mixed units.",
        "auto",
        choices=("auto", "none", "standard"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric == "haversine" and self.scale == "standard":
            raise InputError("Latitude and longitude cannot be standardised. Leave scale out.")
