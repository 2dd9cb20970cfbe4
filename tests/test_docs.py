"""The docs' examples run, and their references hold."""

import re
import runpy
import shlex

import numpy as np
import pandas as pd
import pytest

from cluster_lib.cli.arguments import parse
from cluster_lib.cli.main import main
from cluster_lib.runs.commands import METHODS
from tests.helpers import ROOT, three_blobs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(spark, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {"spark": spark, "folder": str(tmp_path)})


def test_command_examples(spark, tmp_path):
    points = three_blobs(10)[0]
    customers = pd.DataFrame({"customer_id": range(60), "age": points[:, 0], "income": points[:, 1]})
    customers.to_csv(tmp_path / "customers.csv", index=False)
    users, films = np.indices((20, 10)).reshape(2, -1)
    stars = np.random.default_rng(0).integers(1, 6, 200)
    pd.DataFrame({"user": users, "film": films, "stars": stars}).to_csv(tmp_path / "ratings.csv", index=False)
    answers = pd.DataFrame({"subset": 1, "group": [0, 0, 1, 2], "id": [0, 1, 35, 55]})
    answers.to_csv(tmp_path / "answers.csv", index=False)
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
    ]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("cluster-lib ")]
    assert len(commands) >= 3
    for command in commands:
        arguments = [
            str(tmp_path / word) if re.search(r"^runs/|\.(csv|html)$", word) else word for word in command
        ]
        assert main(arguments) == 0, command


@pytest.mark.parametrize("method", METHODS)
def test_example_job_files_are_sound(method):
    request = parse([method, "--config", str(ROOT / f"conf/{method}.toml")])
    assert request.out.startswith("runs/")


def test_the_settings_page_is_current():
    reference = runpy.run_path(str(ROOT / "scripts/settings_reference.py"))["reference"]
    assert (ROOT / "docs/settings.md").read_text() == reference(), "run: make reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_functions_exist(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for module, function in re.findall(r"\w \| `(\w+)\.(\w+)` \|", page.read_text()):
        assert f"def {function}(" in (ROOT / "cluster_lib/methods" / page.stem / f"{module}.py").read_text()
