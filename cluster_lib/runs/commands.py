"""The commands, and what one of them is asked to do. This imports neither Spark nor numba."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from cluster_lib.methods.cocluster.settings import CoclusterSettings
from cluster_lib.methods.ensemble.settings import EnsembleSettings
from cluster_lib.methods.guided.settings import GuidedSettings
from cluster_lib.methods.tree.settings import TreeSettings
from cluster_lib.runs.settings import AskSettings, AssignSettings, FitSettings, JobSettings, RunSettings


class Command(NamedTuple):
    help: str
    settings: type
    job: type[JobSettings]
    estimator: str = ""
    required: tuple[str, ...] = ()
    """What it needs beside an input and --out."""
    takes_groupings: bool = False


METHODS = {
    "ensemble": Command(
        "Cluster by the consensus of many k-means.", EnsembleSettings, FitSettings, "EnsembleClustering"
    ),
    "tree": Command(
        "Cluster by cutting a minimum spanning tree.", TreeSettings, FitSettings, "TreeClustering"
    ),
    "cocluster": Command(
        "Cluster the rows and columns of a matrix at once.", CoclusterSettings, FitSettings, "CoClustering"
    ),
    "guided": Command(
        "Cluster as people's groupings of subsets ask.",
        GuidedSettings,
        FitSettings,
        "GuidedClustering",
        ("groupings", "k", "id_col"),
        True,
    ),
}
COMMANDS = METHODS | {
    "assign": Command(
        "Label new rows with the model of a run.", AssignSettings, RunSettings, required=("run",)
    ),
    "ask": Command(
        "Write a page on which a person groups subsets.", AskSettings, JobSettings, "", ("id_col",), True
    ),
}


@dataclass(frozen=True)
class Request:
    command: str
    source: str
    out: str
    settings: Any
    job: Any
    groupings: list[str]
    run: str | None
    """For `assign`."""
