"""The flags. This must import neither Spark nor numba, so that --help is instant."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from cluster_lib import __version__
from cluster_lib.cli.job_file import read_job_file
from cluster_lib.errors import InputError
from cluster_lib.runs.commands import COMMANDS, Command, Request
from cluster_lib.settings import Setting, declared, settings_of

# A page of questions has no output columns, and is the same for both recipes.
_NOT_FOR_ASK = {"recipe", "prediction_col", "confidence_col", "remoteness_col"}
_FEATURES = {"features_col", "features_cols"}
_SHOWN_AS = {"input": "INPUT", "run": "RUN", "id_col": "--id"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def parse(arguments: Sequence[str] | None) -> Request:
    flags, rest = _parser().parse_known_args(arguments)
    name, command = flags.command, COMMANDS[flags.command]
    given = {key: value for key, value in vars(flags).items() if value is not None}
    # argparse fills optional positions at the first flag, and so misses those that come after one.
    for position in ("run", "input") if name == "assign" else ("input",):
        if position not in given and rest and not rest[0].startswith("-"):
            given[position] = rest.pop(0)
    if rest:
        raise InputError(f"Unrecognized arguments: {' '.join(rest)}. See 'cluster-lib {name} --help'.")
    if flags.config:
        displaced = _FEATURES if _FEATURES & set(given) else ()
        filed = read_job_file(flags.config, name, _names_of_keys(name))
        given = {key: value for key, value in filed.items() if key not in displaced} | given
    if missing := [key for key in ("input", "out", *command.required) if key not in given]:
        needed = ", ".join(_SHOWN_AS.get(key, f"--{key}") for key in missing)
        raise InputError(f"These arguments are required: {needed}. See 'cluster-lib {name} --help'.")
    groupings = given.get("groupings", [])
    return Request(
        name,
        _path("input", given["input"]),
        _path("out", given["out"]),
        settings_of(command.settings, given),
        settings_of(command.job, given),
        [_path("groupings", one) for one in (groupings if isinstance(groupings, list) else [groupings])],
        _path("run", given["run"]) if "run" in given else None,
    )


def _path(name: str, value: Any) -> str:
    return Setting(str, "", name=name).check(value)


def _settings_of(name: str, settings: type) -> list[Setting]:
    return [one for one in declared(settings) if name != "ask" or one.name not in _NOT_FOR_ASK]


def _spellings(setting: Setting) -> list[str]:
    return list(dict.fromkeys([setting.flag, setting.name.replace("_", "-")]))


def _names_of_keys(name: str) -> dict[str, str]:
    command = COMMANDS[name]
    paths = ["input", "out", *["run"] * (name == "assign"), *["groupings"] * command.takes_groupings]
    settings = _settings_of(name, command.settings) + declared(command.job)
    return {path: path for path in paths} | {key: one.name for one in settings for key in _spellings(one)}


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cluster-lib", description="Cluster big tables on Apache Spark.")
    parser.add_argument("--version", action="version", version=f"cluster-lib {__version__}")
    parsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        _add_arguments(
            parsers.add_parser(name, help=command.help, description=command.help, allow_abbrev=False),
            name,
            command,
        )
    return parser


def _add_arguments(parser: argparse.ArgumentParser, name: str, command: Command) -> None:
    if name == "assign":
        parser.add_argument("run", metavar="RUN", nargs="?", help="The run whose model labels the rows.")
    parser.add_argument("input", metavar="INPUT", nargs="?", help="A file, folder, pattern or catalog table.")
    out = ("PAGE.html", "The page to write.") if name == "ask" else ("RUN", "The folder to write the run to.")
    parser.add_argument("--out", metavar=out[0], help=out[1])
    help = "A file that gives any of these arguments, or a run.json to repeat. Flags override it."
    parser.add_argument("--config", metavar="JOB.toml", type=Path, help=help)
    if command.takes_groupings:
        help = "Files, folders or patterns of (subset, group, id) rows."
        parser.add_argument("--groupings", metavar="FILE", nargs="+", action="extend", help=help)
    for title, settings in (("method", command.settings), ("job", command.job)):
        group = parser.add_argument_group(f"{title} settings")
        for setting in _settings_of(name, settings):
            flags = (f"--{spelling}" for spelling in _spellings(setting))
            group.add_argument(*flags, dest=setting.name, **_flag_options(setting))


def _flag_options(setting: Setting) -> dict[str, Any]:
    default = "" if setting.default is None else f" Default: {setting.default}."
    options = {"help": (setting.help + default).replace("%", "%%"), "default": None}
    if setting.kind is bool:
        return options | {"action": argparse.BooleanOptionalAction}
    metavar = "|".join(setting.choices) or {int: "N", float: "X", list: "A,B,C"}.get(setting.kind, "NAME")
    return options | {"metavar": metavar, "type": _names if setting.kind is list else setting.kind}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
