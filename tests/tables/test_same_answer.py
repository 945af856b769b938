"""The command, the Python API and the exported script read a table alike."""

import gzip
import io
import subprocess
import sys

import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.exports.python import to_python
from tests.tables.excel_files import TARGET, write_excel_files

ONLY_NUMPY = """
import runpy, sys
sys.modules.update(dict.fromkeys(["tabtrain", "pandas", "bs4", "chardet", "python_calamine"]))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""
COUNTRIES = ["us", "uk", "de"]
HEADER = "Order date,Region,Units,Unit price,Discount,Weight\n"


class Orders:
    def __init__(self, folder):
        self.workbook, self.files, self.rows = write_excel_files(folder)
        self.model = tt.train(self.workbook, TARGET, model="linear", split_as="random")
        self.saved, self.script = folder / "model", folder / "exported.py"
        self.model.save(self.saved)
        self.model.export("python", self.script)
        self.module = {"__name__": "orders"}
        exec(to_python(self.model), self.module)

    def by_script(self, *arguments):
        command = [sys.executable, "-W", "error", "-c", ONLY_NUMPY, self.script, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    def by_both(self, capsys, *arguments):
        status = main(["predict", *map(str, (self.saved, *arguments))])
        printed, done = capsys.readouterr(), self.by_script(*arguments)
        assert (done.returncode, done.stdout) == (status, printed.out), done.stderr
        return done


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    return Orders(tmp_path_factory.mktemp("orders"))


@pytest.mark.parametrize("country", COUNTRIES)
def test_excels_files_predict_as_their_true_values_do(orders, capsys, country):
    path, right = orders.files[country], orders.model.predict(orders.rows)
    same = pytest.approx(right, rel=1e-10)
    printed = pd.read_csv(io.StringIO(orders.by_both(capsys, path).stdout))
    assert printed.prediction.tolist() == same
    assert orders.model.predict(path) == same
    assert orders.module["predict"](path) == same


@pytest.mark.parametrize("country", COUNTRIES)
def test_columns_of_text_are_read_whole(orders, country):
    frame = pd.read_csv(orders.files[country], sep=";" if country == "de" else ",", dtype=str)
    same = pytest.approx(orders.model.predict(orders.rows), rel=1e-10)
    for table in (frame, frame.to_dict("list")):
        assert orders.model.predict(table) == same
        assert orders.module["predict"](table) == same


def test_titles_totals_archives_and_json_are_read_alike(orders, capsys, tmp_path):
    rows = "".join(f"2024-03-{n:02},West,{n},{100 * n},0.05,{n}\n" for n in range(1, 9))
    titled = f"New orders\n\n{HEADER}{rows}Total,,36,3600,0.4,36\n".encode()
    records = pd.read_csv(io.StringIO(HEADER + rows)).to_json(orient="records").encode()
    for content in (titled, gzip.compress(titled), records):
        (path := tmp_path / "new").write_bytes(content)
        printed = pd.read_csv(io.StringIO(orders.by_both(capsys, path).stdout))
        assert printed.prediction.count() == 8


def test_a_question_stops_both_and_its_flag_answers_it(orders, capsys, tmp_path):
    (path := tmp_path / "new.csv").write_text(HEADER + "3/4/2024,West,3,500,5%,2\n")
    asked = orders.by_both(capsys, path)
    assert (asked.returncode, "--date-order dmy" in asked.stderr) == (1, True)
    answers = [orders.by_both(capsys, path, "--date-order", each) for each in ("dmy", "mdy")]
    assert "" != answers[0].stdout != answers[1].stdout != ""
    flags = ["--date-order=dmy", "--header", "--header-row=1", "--missing=3", "--separator=,"]
    assert "'Units' is empty" in orders.by_both(capsys, path, *flags).stderr


def test_what_needs_another_library_is_refused(orders, capsys, tmp_path):
    refused = orders.by_script(orders.workbook)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Save the table as CSV" in refused.stderr
    for encoding in ("cp1252", "utf-16"):
        text = orders.files["de"].read_text("utf-8-sig")
        (path := tmp_path / "new.csv").write_text(text, encoding)
        refused = orders.by_script(path)
        assert (refused.returncode, refused.stdout, "--encoding" in refused.stderr) == (1, "", True)
        assert orders.by_both(capsys, path, "--encoding", encoding).returncode == 0
