import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tabtrain as tt
from tabtrain.resources import DATA

TRAIN = ("train", "sums.csv", "--target", "total", "--out", "m")


def test_inspect_with_reading_flags(run):
    Path("t.csv").write_text("when;v;code\n03/04/2020;1,5;1\n05/04/2020;-200;2\n")
    flags = ["--date-order", "dmy", "--missing", "-200", "--kind", "code=category"]
    assert json.loads(run("inspect", "t.csv", "--json", *flags).out)["columns"] == [
        {"name": "when", "kind": "date", "missing": 0, "min": "2020-04-03", "max": "2020-04-05"},
        {"name": "v", "kind": "number", "missing": 1, "min": 1.5, "max": 1.5, "mean": 1.5},
        {"name": "code", "kind": "category", "missing": 0, "levels": ["1", "2"]},
    ]
    assert "2020-04-03 to 2020-04-05" in run("inspect", "t.csv", *flags).out
    assert "--date-order" in run("inspect", "t.csv", status=1).err


def test_cells_cannot_steer_the_terminal(run):
    Path("t.csv").write_text("a,b\n" + "1,x\x1b[2Jy\n2,z\n" * 20)
    assert "x\\x1b[2Jy" in run("inspect", "t.csv").out


def test_train_reports_coefficients_and_leaks(run):
    printed = run(*TRAIN, "--model", "linear", "--test-fraction", 0, "--json")
    summary = json.loads(printed.out)
    assert summary["coefficients"] == pytest.approx({"a": 1, "b": 1})
    assert summary["intercept"] == pytest.approx(0, abs=1e-10)
    assert (summary["training_rows"], summary["left_out"]) == (40, {"id": "identifier"})
    assert "total = a + b" in printed.err
    plain, statistics = run(*TRAIN).out.split("The statistics")
    assert plain.startswith("Do not trust the model yet")
    assert ("total = a + b" in plain, "On 40 rows it never saw" in statistics) == (True, True)


def test_the_walk_s_commands_run_and_open_with_the_costs(run):
    walk = (Path(__file__).parents[2] / "docs" / "walk.md").read_text(encoding="utf-8")
    shutil.copytree(DATA, "data")
    commands = [line.split()[1:] for line in walk.splitlines() if line.startswith("tabtrain ")]
    opening = run(*commands[0], "--model", "linear").out.splitlines()[0]
    assert "against 125,700 for flagging no row and 79,050 for flagging every row" in opening
    run(*commands[1])
    run(*commands[2], "--model", "linear")
    summary = json.loads(run("threshold", "churn.tabtrain", "--json").out)
    assert summary["verdict"]["opening"] == opening
    assert summary["policies"]["outcomes"]["none"]["cost"] == 125_700


def test_predict_numbers(run):
    run(*TRAIN)
    Path("new.csv").write_text("b,remark,a\n2,=x,100\n,hi,5\n")
    printed = run("predict", "m", "new.csv")
    assert printed.out.splitlines()[:2] == ["b,remark,a,prediction", "2,'=x,100,102"]
    assert "'b' is empty in row 3" in printed.err
    run("predict", "m", "new.csv", "--ranges", "--flags", "--out", "out.csv")
    first, second = csv.DictReader(io.StringIO(Path("out.csv").read_text()))
    assert float(first["prediction_low"]) == pytest.approx(102)
    assert second["prediction_flags"] == "b is empty"


def test_predict_classes_as_python_does(run):
    penguins = DATA / "penguins.csv"
    run("train", penguins, "--target", "species", "--out", "m", "--model", "linear", "--seed", 3)
    rows = list(csv.DictReader(io.StringIO(run("predict", "m", penguins).out)))
    model = tt.train(penguins, "species", model="linear", seed=3)
    assert [row["prediction"] for row in rows] == model.predict(penguins).tolist()
    chances = [float(row["probability_Gentoo"]) for row in rows]
    assert chances == pytest.approx(model.probabilities(penguins)[:, 2])


def test_export(run):
    run(*TRAIN, "--model", "network")
    Path("script.py").write_text(run("export", "m", "--to", "python").out, encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "script.py", "sums.csv"], text=True)
    assert printed.split() == run("predict", "m", "sums.csv").out.split()
    topology, weights = map(Path, run("export", "m", "--to", "tfjs").out.split())
    assert json.loads(topology.read_text())["weightsManifest"][0]["paths"] == [weights.name]
    assert weights.stat().st_size == 4 * (3 * 64 + 65 * 32 + 33)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("inspect", "absent.csv"), 1, "No such file"),
        (("inspect", "sums.csv", "--kind", "a"), 1, "COLUMN=KIND"),
        (("predict", "sums.csv", "sums.csv"), 1, "not a Tabtrain model"),
        ((*TRAIN, "--drop", "c"), 1, "no column named 'c'"),
        ((*TRAIN, "--test-fraction", "nan"), 1, "test fraction"),
        ((*TRAIN, "--out", "./sums.csv"), 1, "would replace an input"),
        ((*TRAIN, "--out", "absent/m"), 1, "folder does not exist"),
        (("train", "sums.csv"), 2, "--out"),
        (("train", "sums.csv", "--out", "m"), 1, "--target"),
    ],
)
def test_a_failure_is_one_line(run, arguments, status, cause):
    printed = run(*arguments, status=status)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err
    assert [path.name for path in Path().iterdir()] == ["sums.csv"]


@pytest.mark.parametrize(
    ("arguments", "needed", "spared"),
    [
        (["--help"], "argparse", "numpy"),
        (["train", "--help"], "argparse", "numpy"),
        (["serve", "--help"], "argparse", "builder"),
        (["inspect", DATA / "iris.csv"], "numpy", "tabtrain.core"),
    ],
)
def test_commands_import_only_what_they_need(arguments, needed, spared):
    command = [sys.executable, "-X", "importtime", "-m", "tabtrain", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert needed in imports
    assert spared not in imports
