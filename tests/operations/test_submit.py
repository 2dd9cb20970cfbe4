"""What `make bundle` builds, on separate executors that lack the package and a home folder."""

import os
import shutil
import sys
import tarfile

import pytest

from tests.helpers import ROOT
from tests.operations.conftest import labels_of, run

DIST = ROOT / "dist"


@pytest.fixture
def submit(points, tmp_path):
    def submit_with(python, *options, status=0):
        settings = ["spark.ui.enabled=false", "spark.executorEnv.HOME=/proc/nowhere"]
        command = [
            "spark-submit",
            "--master",
            "local-cluster[2,1,1024]",
            *(f"--conf={one}" for one in settings),
        ]
        job = [DIST / "cluster.py", "ensemble", points[0], "--id", "id", "--k", "4", "--out", "run"]
        pythons = {"PYSPARK_PYTHON": str(python), "PYSPARK_DRIVER_PYTHON": sys.executable}
        return run(*command, *options, *job, cwd=tmp_path, env=os.environ | pythons, status=status)

    return submit_with


@pytest.fixture(scope="module")
def libraries_only(tmp_path_factory):
    """A Python with the dependencies, and its folder of packages."""
    folder = tmp_path_factory.mktemp("environment")
    with tarfile.open(DIST / "environment.tar.gz") as archive:
        archive.extractall(folder, filter="fully_trusted")
    packages = next(folder.glob("lib/python*/site-packages"))
    shutil.rmtree(packages / "cluster_lib")
    return folder / "bin/python", packages


def test_the_packed_environment(submit, points, tmp_path):
    submit("./environment/bin/python", "--archives", f"{DIST}/environment.tar.gz#environment")
    assert labels_of(tmp_path / "run").prediction.tolist() == points[1]


def test_the_zip(submit, points, libraries_only, tmp_path):
    """Nothing can be written inside a zip, so this is a read-only install too."""
    submit(libraries_only[0], "--py-files", DIST / "cluster_lib.zip")
    assert labels_of(tmp_path / "run").prediction.tolist() == points[1]


def test_a_missing_or_other_package_is_named_at_the_start(submit, libraries_only):
    python, packages = libraries_only
    output = submit(python, status=2)
    assert "lacks cluster_lib" in output and "Stage:" not in output and "Traceback" not in output
    other = shutil.copytree(ROOT / "cluster_lib", packages / "cluster_lib")
    (other / "errors.py").write_text((other / "errors.py").read_text() + "\n# another build\n")
    assert "has cluster-lib 0.1.0 (build" in submit(python, status=2)
    shutil.rmtree(other)
    assert "cannot start Python" in submit("/no/such/python", status=2)
