"""A wheel and a git URL each install into a clean environment, and run the main job there."""

import os
import shutil
import sys

import pytest

from tests.helpers import ROOT
from tests.operations.conftest import labels_of, run


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_a_clean_install_runs_the_main_job(kind, points, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT / "cluster_lib", source / "cluster_lib", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if kind == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, source)
        package = next(tmp_path.glob("*.whl"))
    else:
        for step in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m copy"):
            run("git", *step.split(), cwd=source)
        package = f"git+{source.as_uri()}"
    run("uv", "venv", "--python", sys.executable, environment := tmp_path / "environment")
    run("uv", "pip", "install", "--python", environment, "--constraint", ROOT / "constraints.txt", package)
    shutil.rmtree(source)

    clean = {name: value for name, value in os.environ.items() if name in ("HOME", "JAVA_HOME")}
    arguments = ["ensemble", points[0], "--id", "id", "--k", "4", "--out", "run"]
    run(environment / "bin/cluster-lib", *arguments, cwd=tmp_path, env=clean | {"PATH": "/usr/bin:/bin"})
    assert labels_of(tmp_path / "run").prediction.tolist() == points[1]
    assert "<svg" in (tmp_path / "run/report.html").read_text()
