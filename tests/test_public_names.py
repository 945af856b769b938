import re
import subprocess
import sys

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
