import subprocess

import pandas as pd
import pytest

from benchmarks.generated import gaussians, write_points
from cluster_lib import EnsembleClustering


@pytest.fixture(scope="module")
def points(tmp_path_factory):
    """A small input, and the labels that `ensemble --k 4` must give it."""
    rows = gaussians(2000, 2, 4)[0]
    source = write_points(rows, tmp_path_factory.mktemp("input") / "points")
    return source, EnsembleClustering(k=4).fit(rows).predict(rows).tolist()


def labels_of(run):
    labels = pd.read_parquet(f"{run}/labels")
    return labels.sort_values(labels.columns[0], ignore_index=True)


def run(*command, status=0, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == status, done.stdout[-5000:]
    return done.stdout
