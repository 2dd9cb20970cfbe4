"""Finding columns by the names that users give."""

from collections.abc import Sequence

from cluster_lib.errors import InputError, suggestion


def find_column(name: str, columns: Sequence[str]) -> str:
    """The column of that name. As in Spark, letter case counts only to settle a doubt."""
    matches = [column for column in columns if column == name] or [
        column for column in columns if folded(column) == folded(name)
    ]
    if not matches:
        raise InputError(f"There is no column {name!r}. {suggestion(name, columns)}")
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {name!r}. Rename all but one.")
    return matches[0]


def folded(name: str) -> str:
    return name.strip().casefold()


def quoted(name: str) -> str:
    """A name that Spark takes literally, dots and all."""
    return "`" + name.replace("`", "``") + "`"
