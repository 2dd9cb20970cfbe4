"""Models saved by a release must open in every later one, and give the same answers.

To add a format's models: python -m tests.interfaces.test_released_formats tests/saved/format-N
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cluster_lib
from tests.helpers import ROOT, blobs

SAVED = sorted((ROOT / "tests/saved").glob("format-*/*"))


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_released_model_answers_as_it_did(folder):
    expected = json.loads((folder / "expected.json").read_text())
    model, rows = (
        getattr(cluster_lib, expected["class"]).load(str(folder / "model")),
        pd.DataFrame(expected["rows"]),
    )
    assert model.predict(rows).tolist() == expected["prediction"]
    np.testing.assert_allclose(model.predictConfidence(rows), expected["confidence"], atol=0.002)


def cases():
    rng = np.random.default_rng(0)
    points, truth = blobs([[0, 0], [12, 0], [90, 90]], [400, 200, 12])
    table = pd.DataFrame(points.round(2), columns=["x", "y"])
    small = table[::15].reset_index(drop=True)
    groupings = [(row % 2, truth[15 * row], row) for row in (0, 1, 2, 3, 30, 31, 32, 33)]
    users, items = np.indices((12, 10)).reshape(2, -1)
    liked = (users // 4 == items // 4) * rng.integers(1, 4, 120)
    triples = pd.DataFrame({"user": users, "item": [f"é{item}" for item in items], "value": liked})
    keys = {"k": 3, "rowCol": "user", "columnCol": "item", "valueCol": "value"}
    yield "ensemble-mixture", cluster_lib.EnsembleClustering(k=3), table
    yield "ensemble-vote", cluster_lib.EnsembleClustering(k=2, recipe="published", scale="standard"), small
    yield "tree", cluster_lib.TreeClustering(k=2, noise=True), small
    yield "cocluster-counts", cluster_lib.CoClustering(absent="zero", **keys), triples
    yield "cocluster-levels", cluster_lib.CoClustering(absent="unknown", **keys), triples
    for recipe in ("default", "published"):
        yield f"guided-{recipe}", cluster_lib.GuidedClustering(k=2, groupings=groupings, recipe=recipe), small


if __name__ == "__main__":
    for name, estimator, data in cases():
        model, folder, rows = estimator.fit(data), Path(sys.argv[1], name), data[:: 1 + len(data) // 130]
        model.save(str(folder / "model"))
        answers = {
            "prediction": model.predict(rows).tolist(),
            "confidence": model.predictConfidence(rows).tolist(),
        }
        expected = {"class": type(model).__name__, "rows": rows.to_dict("list"), **answers}
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
