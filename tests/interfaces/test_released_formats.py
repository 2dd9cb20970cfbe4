"""Models saved by a release must open in every later one, and give the same answers.

To add a format's models and runs: python -m tests.interfaces.test_released_formats tests/saved/format-N
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cluster_lib
from benchmarks.generated import customers, random_groupings
from cluster_lib.cli.main import main
from tests.helpers import ROOT, blobs

SAVED = sorted(file.parent for file in (ROOT / "tests/saved").glob("format-*/*/expected.json"))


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


def save_runs(folder):
    """Each is a refit, so that it has all that a run can hold."""
    folder.mkdir()
    table, truth = customers(150)
    table.to_csv(folder / "customers.csv", index=False)
    answers = [(subset, group, table.id[row]) for subset, group, row in random_groupings(truth // 2, 3, 0)]
    pd.DataFrame(answers, columns=["subset", "group", "id"]).to_csv(folder / "answers.csv", index=False)
    next(data for name, _, data in cases() if "cocluster" in name).to_csv(folder / "triples.csv", index=False)
    points = f"{folder}/customers.csv --id id --handle-invalid impute"
    for method, arguments in {
        "ensemble": points,
        "tree": points,
        "guided": f"{points} --groupings {folder}/answers.csv",
        "cocluster": f"{folder}/triples.csv --row user --column item --value value --absent zero",
    }.items():
        command = f"{method} {arguments} --k 3 --report none --overwrite --out {folder / method}"
        assert main(command.split()) == main(f"{command} --previous {folder / method}".split()) == 0
        record = folder / method / "run.json"
        record.write_text(record.read_text().replace(f"{folder}/", ""))


if __name__ == "__main__":
    save_runs(Path(sys.argv[1], "runs").resolve())
    for name, estimator, data in cases():
        model, folder, rows = estimator.fit(data), Path(sys.argv[1], name), data[:: 1 + len(data) // 130]
        model.save(str(folder / "model"))
        answers = {
            "prediction": model.predict(rows).tolist(),
            "confidence": model.predictConfidence(rows).tolist(),
        }
        expected = {"class": type(model).__name__, "rows": rows.to_dict("list"), **answers}
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
