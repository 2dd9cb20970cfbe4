import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from cluster_lib.cli.main import main
from tests.helpers import three_blobs


class Desk:
    """A folder with points.parquet, in which commands run."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.points = pd.DataFrame(three_blobs(20)[0], columns=["x", "y"]).rename_axis("id").reset_index()
        self.points.to_parquet(folder / "points.parquet")

    def _arguments(self, command):
        return [word.replace("@", f"{self.folder}/") for word in shlex.split(command)]

    def run(self, command):
        """@ stands for the folder."""
        assert main(self._arguments(command)) == 0, self._capsys.readouterr().err

    def refusal(self, command):
        self._capsys.readouterr()
        assert main(self._arguments(command)) == 2
        return self._capsys.readouterr().err.splitlines()[-1]

    def record(self, run):
        return json.loads((self.folder / run / "run.json").read_text())

    def labels(self, run):
        labels = pd.read_parquet(self.folder / run / "labels")
        return labels.sort_values(labels.columns[0], ignore_index=True)

    def files(self):
        return {path: path.read_bytes() for path in Path(self.folder).rglob("*") if path.is_file()}


@pytest.fixture
def desk(spark, tmp_path, capsys):
    return Desk(tmp_path, capsys)
