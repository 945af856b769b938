import re
import subprocess
import sys

import pytest

import tabtrain as tt
from tabtrain.resources import DATA


def test_every_listed_name_loads():
    names = {}
    exec("from tabtrain import *", names)
    assert {"Dense", "datasets", "layers", "train"} <= names.keys() >= set(dir(tt))


def test_a_type_checker_knows_the_names(tmp_path):
    lines = ["import tabtrain as tt", "tt.Dense(3).units", "tt.Densee(3)", "tt.Dense(3).nope()"]
    (tmp_path / "use.py").write_text("\n".join([*lines, "tt.layers.Densee(3)"]))
    command = [sys.executable, "-m", "mypy", str(tmp_path / "use.py")]
    report = subprocess.run(command, cwd=DATA.parent, capture_output=True, text=True).stdout
    assert re.findall(r"use.py:(\d): error", report) == ["3", "4", "5"]


# The manual of version 0.2.0 and its "Show the code" import these, and so do users' scripts.
DEEP_IMPORTS = {
    "drawn.distort": "Distort",
    "drawn.features": "features, polynomials",
    "estimators": "Classifier, Regressor",
    "experiments.line.messages": "LineSetup",
    "protocol.settings": "PACE, Values, learning_rate",
    "page.route": "Route",
    "tables.explaining": "explain",
    "tables.opening": "open_table",
    "tables.reading": "ReadOptions, check_size, read_table, read_table_steps, read_text, "
    "read_text_steps, table_from_columns",
    "tables.reading.steps": "finish",
    "tables.table": "AmbiguousError, NotATableError, describe, iso_date",
}


@pytest.mark.parametrize("module", DEEP_IMPORTS)
def test_released_import_paths_still_work(module):
    exec(f"from tabtrain.{module} import {DEEP_IMPORTS[module]}", {})
