"""Imports point one way: page -> protocol <- engine -> tables -> core."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import tabtrain

PACKAGE = Path(tabtrain.__file__).parent
BROWSER = {"js", "pyodide", "pyscript", "pyodide_js"}
MAY_IMPORT = {
    "core": set(),
    "tables": {"core", "modelfile", "files"},
    "drawn": {"core"},
    "protocol": set(),
    "page": {"protocol"},
    "engine": {"protocol", "tables", "drawn", "datasets", "core", "modelfile", "exports"},
}
TOUCH_THE_BROWSER = {
    "page/dom.py",
    "protocol/port.py",
    "engine/worker.py",
    "engine/console/worker.py",
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    found = [name for path in (PACKAGE / layer).rglob("*.py") for name in imports(path)]
    assert found
    ours = {name[1] for name in found if name[0] == "tabtrain" and len(name) > 1}
    assert ours - {layer, "errors", "resources", "steps"} <= MAY_IMPORT[layer]
    if layer in ("page", "protocol"):
        assert not [name for name in found if name[0] == "numpy" or name == ["tabtrain"]]


def test_only_a_thin_edge_touches_the_browser():
    touching = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if any(name[0] in BROWSER for name in imports(path))
    }
    assert touching == TOUCH_THE_BROWSER


def test_training_loads_no_heavy_library():
    code = """import sys, tabtrain as tt
tt.train(tt.datasets.load("iris"), "species", model="linear")
print(*{"pandas", "matplotlib", "bs4", "numpy.random"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
