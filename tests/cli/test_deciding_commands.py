import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tests.bench import hard_tables as hard


@pytest.fixture
def rare(run):
    table, new = hard.rare_cases(np.random.default_rng(0), 1500)
    table.to_csv("rare.csv", index=False)
    new.assign(x1=new.x1 + 1).to_csv("new.csv", index=False)
    return run("train", "rare.csv", "--target", "y", "--model", "linear", "--out", "m", "--json")


def test_train_reports_the_split_and_the_ranking(rare):
    summary = json.loads(rare.out)
    assert (summary["split"], summary["training_rows"]) == ("random", 1500)
    assert summary["scores"]["model"]["auc"] > 0.8
    assert (summary["positive"], summary["gains"][0]["rows"]) == ("yes", 15)
    assert sum(each["rows"] for each in summary["calibration"]) == 1500


def test_a_threshold_is_saved_and_exported(run, rare):
    assert "the model said" in run("threshold", "m").out
    assert "--out" in run("threshold", "m", "--budget", 0.1).err
    assert tt.load("m").threshold is None
    assert "flags 150 of the 1,500" in run("threshold", "m", "--budget", 0.1, "--out", "m").out
    predicted = pd.read_csv(io.StringIO(run("predict", "m", "rare.csv").out)).prediction
    assert (predicted == "yes").mean() == pytest.approx(0.1, abs=0.02)
    run("export", "m", "--to", "python", "--out", "script.py")
    exported = subprocess.check_output([sys.executable, "script.py", "rare.csv"], text=True)
    assert pd.read_csv(io.StringIO(exported)).prediction.equals(predicted)


def test_evaluate(run, rare):
    summary = json.loads(run("evaluate", "m", "new.csv", "--json").out)
    assert (summary["test_rows"], [*summary["shifted"]]) == (hard.NEW_ROWS, ["x1"])
    assert "x1 has shifted: 70% of the rows are above" in run("evaluate", "m", "new.csv").out
    assert "column 'y'" in run("evaluate", "m", "sums.csv", status=1).err


def test_why_adds_up_beside_each_row(run):
    Path("t.csv").write_text(Path("sums.csv").read_text().replace("id,a,b", "id,base,b"))
    run("train", "t.csv", "--target", "total", "--out", "m")
    found = pd.read_csv(io.StringIO(run("predict", "m", "t.csv", "--why").out))
    parts = found[["why_base", "why_base_input", "why_b"]]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(found.prediction)
    assert found.why_b.to_numpy() == pytest.approx(found.b - found.b.mean(), abs=1e-6)
