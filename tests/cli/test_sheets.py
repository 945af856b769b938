"""A table comes back as it came."""

import csv
import datetime
import io
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabtrain as tt
from tabtrain.tables.predictions_sheet import PREDICTIONS
from tabtrain.tables.reading import read_table, read_text, table_from_columns
from tabtrain.tables.writing.numbers import spell_array
from tabtrain.tables.writing.saving import file_chunks
from tabtrain.tables.writing.sheet import Labels, Sheet
from tabtrain.tables.writing.spelling import as_text, spell_numbers

TEXTS = ["=1+1", "007", "<r><t>x</t></r>", "http://a.example", "{=A1}", "_x000D_", "é\n漢"]


@pytest.fixture
def half(run):
    """A model that halves x."""
    table = {"x": range(20), "y": [each / 2 for each in range(20)]}
    tt.train(table, "y", model="linear").save("half")


def written(sheet, name="out.csv"):
    return b"".join(piece for _, piece in file_chunks(sheet, name))


def cells_of(source):
    return [list(row) for row in openpyxl.load_workbook(source).active.values]


def test_every_row_is_kept_and_no_formula_runs(run):
    tt.train({"x": range(-9, 9), "y": ["=low"] * 9 + ["-1"] * 9}, "y", model="linear").save("m")
    Path("in.csv").write_text(
        'x,@note,prediction\n-5,=1+1,a\n+7,"-1,5",b\n,-2+3,c\n-1e1,"+cmd|\n",d\n'
    )
    header, *rows = csv.reader(io.StringIO(run("predict", "m", "in.csv", "--flags").out))
    assert header[:4] == ["x", "'@note", "prediction_input", "prediction"]
    assert header[4:] == ["probability_-1", "probability_=low", "prediction_flags"]
    assert [row[0] for row in rows] == ["-5", "+7", "", "-1e1"]
    assert [row[1].strip() for row in rows] == ["'=1+1", "-1,5", "'-2+3", "'+cmd|"]
    assert [row[3] for row in rows[:2]] == ["'=low", "-1"]
    assert [row[-1] for row in rows[1:3]] == ["", "x is empty"]


def test_a_carriage_return_starts_no_row():
    table = table_from_columns({"x": [2], "note": ["é\r=1+1"]})
    sheet = Sheet(PREDICTIONS, table, {"prediction": np.array([2.0])})
    assert written(sheet).decode() == '\ufeffx,note,prediction\n2,"é\r=1+1",2\n'


def test_a_file_keeps_its_dialect_and_lines_up_with_its_source(run, half):
    Path("in.csv").write_bytes(
        "Mieten\nOrt;x\nKöln;1,5\n\nBonn;3\nUlm;5\nQuelle: Stadt\n".encode("windows-1252")
    )
    expected = "Ort;x;prediction\nKöln;1,5;0,75\n;;\nBonn;3;1,5\nUlm;5;2,5\nQuelle: Stadt;;\n"
    run("predict", "half", "in.csv", "--out", "out.csv")
    assert Path("out.csv").read_bytes() == expected.encode("utf-8-sig")
    printed = run("predict", "half", "in.csv").out
    assert printed.startswith('Ort,x,prediction\nKöln,"1,5",0.75\n,,\n')
    again = run("predict", "half", "out.csv").out
    assert again.startswith('Ort,x,prediction_input,prediction\nKöln,"1,5","0,75",0.75\n')


def test_a_workbook_comes_back_as_a_workbook(run, half):
    day, header = datetime.datetime(2020, 1, 2), ["x", "note", "day", "paid", "took"]
    took = datetime.timedelta(hours=30)
    rows = [[at + 0.5, text, day, True, took] for at, text in enumerate(TEXTS)]
    rows.insert(3, [None] * 5)
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    for row in [header, *rows]:
        book.active.append(row)
    book.active["B2"].data_type = "s"
    book.active["B8"] = "_x005F_x000D_"
    book.save("in.xlsx")
    run("predict", "half", "in.xlsx", "--out", "out.XLSX")
    data = Path("out.XLSX").read_bytes()
    sheet = openpyxl.load_workbook(io.BytesIO(data))["Sales"]
    assert {cell.data_type for cell in sheet["B"] if cell.value} == {"s"}
    found = cells_of(io.BytesIO(data))
    assert found[0] == [*header, "prediction"]
    assert [[row[0], *row[2:5]] for row in found[1:]] == [[row[0], *row[2:]] for row in rows]
    assert [row[5] for row in found[1:]] == pytest.approx([row[0] and row[0] / 2 for row in rows])
    assert read_table(data).spell(np.arange(len(TEXTS)))[1] == TEXTS
    assert run("predict", "half", "in.xlsx").out.splitlines()[1].startswith("0.5,'=1+1,2020-01-02")


def test_text_becomes_a_workbook_with_numbers_as_numbers(run, half):
    Path("in.csv").write_text("x;code;size\n1,5;007;3 kg\n-3;012;4 kg\nn/a;100;5 kg\n")
    run("predict", "half", "in.csv", "--out", "out.xlsx")
    expected = [[1.5, "007", "3 kg"], [-3, "012", "4 kg"], ["n/a", "100", "5 kg"]]
    assert [row[:3] for row in cells_of("out.xlsx")[1:]] == expected


def test_cells_can_be_filled_and_rows_can_be_new():
    table = read_text("a;b\n1,5;x\n;y\n2;\n")
    filled = {"a": np.array([np.nan, 0.25, np.nan]), "b": Labels(np.array([-1, -1, 0]), ["z"])}
    sheet = Sheet(PREDICTIONS, table, {"row": lambda rows: [f"r{at}" for at in rows]}, filled)
    assert written(sheet).decode("utf-8-sig") == "a;b;row\n1,5;x;r0\n0,25;y;r1\n2;z;r2\n"
    assert cells_of(io.BytesIO(written(sheet, ".xlsx")))[2:] == [[0.25, "y", "r1"], [2, "z", "r2"]]
    new = Sheet(PREDICTIONS, table, {"next": np.array([0.5])}, new_rows=1)
    assert written(new).decode("utf-8-sig") == "next\n0,5\n"


def test_what_no_workbook_can_hold_is_refused():
    table = table_from_columns({"x": [1], "note": ["a" * 40_000]})
    for sheet in (Sheet(PREDICTIONS, table, {}), Sheet(PREDICTIONS, table, {}, new_rows=2**20)):
        with pytest.raises(tt.TabtrainError, match="Write a CSV file"):
            written(sheet, ".xlsx")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.text("-+=@ \t\r\n\",.;19ae'＝\xa0\u200b\ufeffé", max_size=4), min_size=1))
def test_arrays_of_cells_are_written_as_single_cells_would_be(texts):
    codes = np.arange(len(texts))
    added = {"a": Labels(codes, texts), "b": Labels(codes[::-1], texts)}
    sheet = Sheet(PREDICTIONS, table_from_columns({"x": [1]}), added, new_rows=len(texts))
    rows = zip(map(as_text, texts), map(as_text, texts[::-1]), strict=True)
    lines = []  # only with its own line end does the writer quote a carriage return
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    assert written(sheet).decode() == "\ufeffa,b\n" + "".join(f"{e[:-2]}\n" for e in lines)


def test_arrays_of_numbers_are_spelled_as_single_numbers_would_be():
    random = np.random.default_rng(0)
    any_size = random.normal(size=30_000) * 10.0 ** random.integers(-110, 20, 30_000)
    short = random.integers(-9999, 9999, 30_000) * 10.0 ** random.integers(-12, 12, 30_000)
    halves = (random.integers(10**11, 10**12, 5000) + 0.5) / 10.0 ** random.integers(0, 18, 5000)
    powers = np.outer(10.0 ** np.arange(-101, 14), [1, 1 - 1e-16, 1 - 4e-13, 1 - 6e-13]).ravel()
    values = np.concatenate([any_size, short, halves, powers, [0, -0.0, 1e300, 5e-324, -np.inf]])
    assert spell_array(values, ".").texts() == spell_numbers(values)
    assert spell_array(np.array([np.nan, -1.5e-7, 2.5e30]), ",").texts() == [
        "",
        "-1,5e-07",
        "2,5e+30",
    ]


def test_guarded_text_reads_back_as_it_was(run):
    table = {"@sign": ["+", "-A", "=x"] * 6, "y": [1, 2, 3] * 6}
    tt.train(table, "y", model="linear", task="regression").save("m")
    Path("in.csv").write_text("@sign,n\n+,1\n-A,2\n=x,3\n")
    run("predict", "m", "in.csv", "--out", "out.csv")
    again = run("predict", "m", "out.csv")
    assert again.out.splitlines()[1:] == ["'+,1,1,1", "'-A,2,2,2", "'=x,3,3,3"]


def test_percentages_without_their_sign_keep_their_scale_in_a_workbook():
    table = read_text("name,share\n" + "a,10%\nb,15\nc,20%\n" * 4)
    data = written(Sheet(PREDICTIONS, table, {}), ".xlsx")
    assert read_table(data)["share"].values[:3].tolist() == [0.1, 0.15, 0.2]
