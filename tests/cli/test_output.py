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
