"""The commands and their flags. This must import neither Spark nor numba, so that --help is instant."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from cluster_lib import __version__
from cluster_lib.errors import InputError
from cluster_lib.methods.cocluster.settings import CoclusterSettings
from cluster_lib.methods.ensemble.settings import EnsembleSettings
from cluster_lib.methods.guided.settings import GuidedSettings
from cluster_lib.methods.tree.settings import TreeSettings
from cluster_lib.runs.settings import AskSettings, JobSettings
from cluster_lib.settings import Setting, Settings, declared


class Method(NamedTuple):
    estimator: str
    settings: type[Settings]
    help: str


METHODS = {
    "ensemble": Method("EnsembleClustering", EnsembleSettings, "Cluster by the consensus of many k-means."),
    "tree": Method("TreeClustering", TreeSettings, "Cluster by cutting a minimum spanning tree."),
    "cocluster": Method(
        "CoClustering", CoclusterSettings, "Cluster the rows and columns of a matrix at once."
    ),
    "guided": Method("GuidedClustering", GuidedSettings, "Cluster as people's groupings of subsets ask."),
    "ask": Method("GuidedClustering", AskSettings, "Write a page on which a person groups subsets."),
}
# A page of questions has no output columns, and is the same for both recipes.
_NOT_FOR_ASK = {"recipe", "prediction_col", "confidence_col"}


@dataclass(frozen=True)
class Request:
    method: Method
    source: str
    out: str
    settings: Settings
    job: JobSettings
    groupings: list[str]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def parse(arguments: Sequence[str] | None) -> Request:
    given = vars(_parser().parse_args(arguments))
    method = METHODS[given["command"]]
    settings, job = _settings_from(method.settings, given), _settings_from(JobSettings, given)
    return Request(method, given["input"], given["out"], settings, job, given.get("groupings") or [])


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cluster-lib", description="Cluster big tables on Apache Spark.")
    parser.add_argument("--version", action="version", version=f"cluster-lib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, method in METHODS.items():
        command = commands.add_parser(name, help=method.help, description=method.help, allow_abbrev=False)
        command.add_argument("input", metavar="INPUT", help="A file, folder, pattern or catalog table.")
        is_ask, is_guided = name == "ask", method.estimator == "GuidedClustering"
        out = ("PAGE.html", "The page to write.") if is_ask else ("RUN", "The folder to write the run to.")
        command.add_argument("--out", metavar=out[0], required=True, help=out[1])
        if is_guided:
            help = "Files, folders or patterns of (subset, group, id) rows."
            command.add_argument(
                "--groupings", metavar="FILE", nargs="+", action="extend", required=not is_ask, help=help
            )
        for title, settings in (("method", method.settings), ("job", JobSettings)):
            group = command.add_argument_group(f"{title} settings")
            for setting in declared(settings):
                flags = dict.fromkeys([f"--{setting.flag}", f"--{setting.name.replace('_', '-')}"])
                required = is_guided and setting.name in ("id_col", *["k"] * (not is_ask))
                if not (is_ask and setting.name in _NOT_FOR_ASK):
                    group.add_argument(*flags, dest=setting.name, required=required, **_flag_options(setting))
    return parser


def _flag_options(setting: Setting) -> dict[str, Any]:
    default = "" if setting.default is None else f" Default: {setting.default}."
    options = {"help": (setting.help + default).replace("%", "%%"), "default": None}
    if setting.kind is bool:
        return options | {"action": argparse.BooleanOptionalAction}
    metavar = "|".join(setting.choices) or {int: "N", float: "X", list: "A,B,C"}.get(setting.kind, "NAME")
    return options | {"metavar": metavar, "type": _names if setting.kind is list else setting.kind}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _settings_from(settings: type, given: dict[str, Any]) -> Any:
    return settings(
        **{s.name: s.check(given[s.name]) for s in declared(settings) if given.get(s.name) is not None}
    )
