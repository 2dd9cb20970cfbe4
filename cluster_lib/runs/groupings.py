"""Groupings files, read as any other input is."""

import itertools
from collections import Counter
from dataclasses import replace

from pyspark.sql import SparkSession

from cluster_lib.errors import InputError
from cluster_lib.methods.guided.groupings import Placement
from cluster_lib.ml.guided import placements_in
from cluster_lib.runs.files import HadoopPath
from cluster_lib.runs.reading import read_input
from cluster_lib.runs.settings import JobSettings


def read_groupings(spark: SparkSession, locations: list[str], job: JobSettings) -> list[Placement]:
    """Subsets of different files stay apart, even under one name. The same answer twice counts once."""
    subsets: set[tuple[str, tuple[tuple[str, str], ...]]] = set()
    for file in (file for location in locations for file in _answer_files(HadoopPath(spark, location))):
        try:
            placements = placements_in(read_input(spark, str(file), replace(job, format=None)))
        except InputError as error:
            raise InputError(f"In the groupings {file.shown}: {error}") from error
        for name, members in itertools.groupby(placements, key=lambda one: one.subset):
            subsets.add((name, tuple((one.group, one.id) for one in members)))
    names: Counter[str] = Counter()
    combined = []
    for name, answer in sorted(subsets):
        names[name] += 1
        combined += [
            Placement(name if names[name] == 1 else f"{name} #{names[name]}", *one) for one in answer
        ]
    return combined


def _answer_files(path: HadoopPath) -> list[HadoopPath]:
    """The parts that Spark writes are one table, in which a subset may span several."""
    roots = [path] if path.exists() else path.matches()
    if not roots:
        raise InputError(f"The groupings {path.shown} do not exist.")
    listed = [(root, list(root.data_files())) for root in roots]
    return [
        one
        for root, files in listed
        for one in ([root] if all(f.name.startswith("part-") for f in files) else files)
    ]
