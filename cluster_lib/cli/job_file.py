"""Job files: TOML whose keys are the flags' names, or the run.json of a run to repeat."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cluster_lib.errors import InputError, suggestion


def read_job_file(path: Path, command: str, name_of_key: Mapping[str, str]) -> dict[str, Any]:
    """The values under their settings' names."""
    try:
        text = path.read_text("utf-8-sig")
        entries = _as_job(json.loads(text)) if path.suffix == ".json" else tomllib.loads(text)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read the job file {path}: {error}") from error
    if (method := entries.pop("method", command)) != command:
        raise InputError(f"{path} is a job for {method}, not for {command}.")
    values: dict[str, Any] = {}
    for key, value in entries.items():
        if (name := name_of_key.get(key.replace("_", "-"))) is None:
            hint = (
                "Keys stand at the top, in no table."
                if isinstance(value, dict)
                else suggestion(key, name_of_key)
            )
            raise InputError(f"{path} has an unknown key {key!r}. {hint}")
        if name in values:
            raise InputError(f"{path} gives {key!r} twice, in different spellings.")
        values[name] = value
    return values


def _as_job(record: dict[str, Any]) -> dict[str, Any]:
    return {key: record[key] for key in ("method", "run", "input", "groupings") if key in record} | record[
        "settings"
    ]
