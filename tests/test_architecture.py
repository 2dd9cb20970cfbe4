import ast
import shutil

from tests.helpers import ROOT, run_python

FLOORS = ["cli", "runs", "ml", "methods", "features", "engine", "kernels", "settings", "journal", "errors"]
SOURCES = sorted(path for path in (ROOT / "cluster_lib").rglob("*.py") if path.name != "__init__.py")


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def place_of(path):
    return path.relative_to(ROOT / "cluster_lib").with_suffix("").parts


def test_imports_point_down():
    for path in SOURCES:
        for module in imports_of(path):
            if module[0] == "cluster_lib" and len(module) > 1:
                assert FLOORS.index(module[1]) >= FLOORS.index(place_of(path)[0]), (path, module)


def test_no_method_imports_another():
    for path in SOURCES:
        for module in imports_of(path):
            if (
                place_of(path)[0] == "methods"
                and module[:2] == ["cluster_lib", "methods"]
                and len(module) > 3
            ):
                assert module[2] == place_of(path)[1], (path, module)


def test_only_the_spark_engine_knows_pyspark_below_ml():
    for path in SOURCES:
        if place_of(path)[0] not in ("cli", "runs", "ml") and place_of(path) != ("engine", "spark"):
            assert "pyspark" not in [module[0] for module in imports_of(path)], path


def test_help_imports_neither_spark_nor_numba():
    code = """
import contextlib, sys
from cluster_lib.cli.main import main
with contextlib.suppress(SystemExit):
    main(["ensemble", "--help"])
print(sorted({"pyspark", "numba", "numpy"} & set(sys.modules)))
"""
    output = run_python(code)
    assert "--handle-invalid" in output and output.endswith("[]")


def test_code_for_executors_loads_no_driver_libraries():
    modules = [".".join(place_of(path)) for path in SOURCES if place_of(path)[0] in ("methods", "engine")]
    code = """
import importlib, sys
for module in sys.argv[1:]:
    importlib.import_module("cluster_lib." + module)
print(sorted({"pyspark", "pandas", "sklearn", "rich", "jinja2", "matplotlib"} & set(sys.modules)))
"""
    assert run_python(code, *modules) == "[]"


def test_kernels_run_from_a_zip_without_a_home_folder(tmp_path):
    home = "/proc/nowhere"
    archive = shutil.make_archive(tmp_path / "package", "zip", ROOT, "cluster_lib")
    code = """
import numpy as np
from cluster_lib.kernels import hashing
print(".zip" in hashing.__file__, len(set(hashing.hash_rows(np.eye(3), 0))))
"""
    assert run_python(code, cwd=tmp_path, PYTHONPATH=archive, HOME=home, XDG_CACHE_HOME=home) == "True 3"
