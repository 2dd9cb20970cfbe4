import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.metrics import adjusted_rand_score

from cluster_lib import EnsembleClustering, TreeClustering

ROOT = Path(__file__).parents[1]
POINT_METHODS = [EnsembleClustering, TreeClustering]


def blobs(centres, sizes, spread=1.0, seed=0):
    centres = np.asarray(centres, float)
    truth = np.repeat(np.arange(len(centres)), sizes)
    return centres[truth] + spread * np.random.default_rng(seed).normal(size=centres[truth].shape), truth


def three_blobs(rows=100):
    return blobs([[0, 0], [20, 0], [0, 20]], [3 * rows, 2 * rows, rows])


def labels_of(estimator, data):
    return estimator.fit(data).predict(data)


def assert_same_partition(found, truth, at_least=1.0):
    assert adjusted_rand_score(truth, found) >= at_least


def frame_of(spark, rows, partitions=None):
    table = pa.table({"id": np.arange(len(rows)), "features": pa.array(list(rows), pa.list_(pa.float64()))})
    frame = spark.createDataFrame(table)
    return frame.repartition(partitions) if partitions else frame


def column_by_id(frame, name="prediction"):
    return frame.select("id", name).toArrow().sort_by("id")[name].to_pylist()


def run_python(code, *arguments, cwd=None, **environment):
    """The output of some code in a new process."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
