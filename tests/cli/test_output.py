"""A command replaces only what it could have written, and leaves nothing behind when stopped."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pytest

import tabtrain as tt

TRAIN = ("train", "sums.csv", "--target", "total", "--model", "linear", "--out")
PREDICT = ("predict", "m", "sums.csv", "--out")
WRITERS = {
    "model": (TRAIN, "out", "out"),
    "csv": (PREDICT, "out", "out"),
    "xlsx": (PREDICT, "out.xlsx", "out.xlsx"),
    "python": (("export", "m", "--to", "python", "--out"), "out", "out"),
    "onnx": (("export", "m", "--to", "onnx", "--out"), "out", "out"),
    "tfjs": (("export", "m", "--to", "tfjs", "--out"), ".", "model.json"),
    "weights": (("export", "m", "--to", "tfjs", "--out"), ".", "weights.bin"),
}
TABTRAIN = (sys.executable, "-m", "tabtrain")


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("writer", WRITERS)
def test_only_a_file_of_the_same_command_is_replaced(run, writer):
    command, out, name = WRITERS[writer]
    run(*TRAIN, "m")
    other = Path("m").read_bytes() if writer != "model" else b"x,prediction\n1,2\n"
    for content in (b"prediction,actual\n1,2\n", b'{"format": "layers-model"}', other):
        Path(name).write_bytes(content)
        before = folder()
        assert "(--force)" in run(*command, out, status=1).err
        assert folder() == before
    run(*command, out, "--force")
    assert Path(name).read_bytes() != other
    run(*command, out)
    Path(name).write_bytes(b"")
    Path("weights.bin").unlink(missing_ok=True)
    run(*command, out)


SHEET_WRITERS = {
    "predict": ("predict", "m"),
    "fill": ("fill", "--target", "total", "--model", "linear"),
    "forecast": ("forecast", "--target", "total"),
}


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("command", SHEET_WRITERS.values(), ids=SHEET_WRITERS)
def test_a_table_is_replaced_only_if_its_header_is_the_very_same(run, command, out):
    run(*TRAIN, "m")
    rows = "".join(f"{1980 + n};{n};{n % 7};{n + n % 7},5\n" for n in range(40))
    Path("ours.csv").write_text(f"Jahr ß;a;b;total\n{rows}", encoding="utf-8")
    Path("theirs.csv").write_text(f"year;a;b;total\n{rows}")
    run(*command, "theirs.csv", "--out", out)
    before = folder()
    assert "exactly the columns" in run(*command, "ours.csv", "--out", out, status=1).err
    assert folder() == before
    run(*command, "ours.csv", "--out", out, "--force")
    run(*command, "ours.csv", "--out", out)


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("id,a,b,total,prediction\r\n", 0),
        ("match,date,prediction\n", 1),
        ("id,a,b,total,prediction,checked\n", 1),
        ("id,b,a,total,prediction\n", 1),
        ("id,a,b,Total,prediction\n", 1),
    ],
)
def test_a_users_own_predictions_are_spared(run, header, status):
    run(*TRAIN, "m")
    Path("out").write_text(f"{header}mine\n", newline="")
    run(*PREDICT, "out", status=status)
    assert Path("out").read_text().endswith("mine\n") == bool(status)


def test_the_refusal_comes_before_the_long_work(run, monkeypatch):
    run(*TRAIN, "m")
    Path("out").write_text("x,prediction,filled_flags\n1,2,\n")
    explained, why_steps = [], tt.Model.why_steps
    monkeypatch.setattr(
        tt.Model, "why_steps", lambda m, *given: explained.append(given[0]) or why_steps(m, *given)
    )
    monkeypatch.setattr(tt.Job, "run", None)
    run(*PREDICT, "out", "--why", status=1)
    run(*SHEET_WRITERS["fill"], "sums.csv", "--out", "out", status=1)
    assert [cells.shape[1] for cells in explained] == [1]


def test_a_filling_is_saved_over_its_like_only(run):
    filling = tt.fill("sums.csv", "total", model="linear")
    filling.save("out.csv")
    filling.save("out.csv")
    with pytest.raises(tt.TabtrainError, match="force=True"):
        tt.fill({"x": range(30), "y": range(30)}, "y", model="linear").save("out.csv")


def test_a_forecast_is_saved_over_its_like_only(run):
    for _ in range(2):
        tt.forecast({"year": range(1990, 2020), "y": range(30)}, "y").save("out")
    with pytest.raises(tt.TabtrainError, match="force=True"):
        tt.forecast({"Jahr": range(1990, 2020), "y": range(30)}, "y").save("out")


def test_a_workbook_that_someone_edited_is_no_longer_ours(run):
    run(*TRAIN, "m")
    run(*PREDICT, "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.properties.lastModifiedBy = "Ana"
    book.save("out.xlsx")
    assert "is not a file of predictions" in run(*PREDICT, "out.xlsx", status=1).err


def test_not_even_force_replaces_an_input_or_misnames_a_file(run):
    run(*TRAIN, "m")
    assert "an input" in run(*PREDICT, "sums.csv", "--force", status=1).err
    assert "an input" in run(*WRITERS["python"][0], "m", "--force", status=1).err
    assert ".csv or .xlsx" in run(*PREDICT, "out.ods", "--force", status=1).err


def test_python_spares_a_table_too(run):
    model, before = tt.train("sums.csv", "total", model="linear"), folder()
    for save in (model.save, lambda path: model.export("python", path)):
        with pytest.raises(tt.TabtrainError, match="force=True"):
            save("sums.csv")
    assert folder() == before
    model.save("sums.csv", force=True)
    assert tt.load("sums.csv").target == "total"


@pytest.mark.parametrize(
    ("redirection", "status", "cause"),
    [(">&-", 1, "is closed"), (">/dev/full", 1, "No space"), ("--out out >&- 2>&-", 0, "")],
)
def test_an_unusable_output_gets_one_line(run, redirection, status, cause):
    run(*TRAIN, "m")
    command = ["sh", "-c", f'"$@" predict m sums.csv {redirection}', "sh", *TABTRAIN]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, status)
    assert cause in done.stderr


def test_sigterm_leaves_no_traceback_and_no_draft(run):
    run(*TRAIN, "m")
    Path("long.csv").write_text("a,b\n" + "1,2\n" * 200_000)
    Path("scratch").mkdir()
    before = {*Path().rglob("*")}
    with subprocess.Popen(
        [*TABTRAIN, "predict", "m", "long.csv", "--out", "out.xlsx"],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(Path("scratch").resolve())},
    ) as child:
        while not any(Path("scratch").glob("*/*")) and child.poll() is None:
            time.sleep(0.01)
        assert any(Path().glob(".tabtrain-*"))
        child.terminate()
        assert (child.stderr.read(), child.wait()) == (b"", 128 + signal.SIGTERM)
    assert {*Path().rglob("*")} == before
