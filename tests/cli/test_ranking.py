"""A list to act on."""

import csv
import io
from pathlib import Path

import openpyxl
import pytest

import tabtrain as tt

NEW = "Customers\n\nname,calls,plan\nAda,5,a\nBo,30,b\nCy,,a\nDi,12,b\n\nEd,12,b\nFay,1,a\n"


def rows(done):
    return list(csv.DictReader(io.StringIO(done.out)))


@pytest.fixture(autouse=True)
def models(run):
    calls = [*range(40)] * 2
    inputs = {"calls": calls, "plan": ["a"] * 40 + ["b"] * 40}
    left = ["yes" if count + 7 * (at % 3) > 32 else "no" for at, count in enumerate(calls)]
    size = ["small" if count < 8 else "medium" if count < 25 else "large" for count in calls]
    for name, answers in {
        "left": left,
        "size": size,
        "bill": [2 * n + n % 3 for n in calls],
    }.items():
        tt.train(inputs | {name: answers}, name, model="linear", split_as="random").save(name)
    Path("new.csv").write_text(NEW)


def test_the_top_rows_are_the_whole_files_own_in_order(run):
    every = [row for row in rows(run("predict", "left", "new.csv")) if row["name"]]
    every.sort(key=lambda row: -float(row["probability_yes"]))
    lines = {line.split(",")[0]: str(at) for at, line in enumerate(NEW.splitlines(), 1)}
    ranked = [e | {"rank": str(at), "file_row": lines[e["name"]]} for at, e in enumerate(every, 1)]
    assert rows(run("predict", "left", "new.csv", "--top", "4")) == ranked[:4]
    assert rows(run("predict", "left", "new.csv", "--top", "99")) == ranked
    assert [row["name"] for row in ranked[:4]] == ["Bo", "Cy", "Di", "Ed"]


def test_reasons_are_for_the_class_that_is_ranked_by(run):
    found = rows(run("predict", "left", "new.csv", "--top", "6", "--why"))
    assert {row["prediction"] for row in found} == {"yes", "no"}
    for row in found:
        parts = [float(value) for name, value in row.items() if name.startswith("why_")]
        assert sum(parts) == pytest.approx(float(row["probability_yes"]), abs=1e-6)
    assert found[0]["reasons"].startswith("calls is 30 (+")
    assert "calls" not in found[-1]["reasons"]


@pytest.mark.parametrize(
    ("model", "by", "first"),
    [
        ("left", "No", "Fay"),
        ("size", "large", "Bo"),
        ("bill", None, "Bo"),
        ("bill", "lowest", "Fay"),
    ],
)
def test_any_class_or_either_end_can_come_first(run, model, by, first):
    order = ["--rank-by", by] if by else []
    [row] = rows(run("predict", model, "new.csv", "--top", "1", "--why", *order))
    assert (row["name"], row["reasons"][:8]) == (first, "calls is")


def test_a_slight_input_is_no_reason_and_a_reason_is_no_formula(run):
    table = {"=big": [*range(30)], "slight": [0, 1, 2] * 10}
    table["y"] = [1000 * big + slight for big, slight in zip(*table.values(), strict=True)]
    tt.train(table, "y", model="linear", split_as="random", keep=["=big"]).save("m")
    Path("two.csv").write_text("=big,slight\n29,2\n")
    [row] = rows(run("predict", "m", "two.csv", "--top", "1", "--why"))
    assert float(row["why_slight"]) > 0
    assert row["reasons"].startswith("'=big is 29 (+")
    assert "slight" not in row["reasons"]


def test_an_open_order_is_asked_for(run):
    assert "--rank-by" in run("predict", "size", "new.csv", "--top", "2", status=1).err
    wrong = run("predict", "left", "new.csv", "--top", "2", "--rank-by", "x", status=1)
    assert "'yes' and 'no'" in wrong.err
    assert "--top" in run("predict", "left", "new.csv", "--rank-by", "no", status=1).err
    assert "from 1" in run("predict", "left", "new.csv", "--top", "0", status=2).err


def test_python_gives_the_commands_list(run):
    run("predict", "left", "new.csv", "--top", "2", "--why", "--flags", "--out", "command.csv")
    ranking = tt.rank(tt.load("left"), "new.csv")
    ranking.save("python.csv", 2, why=True)
    assert Path("python.csv").read_bytes() == Path("command.csv").read_bytes()
    assert ranking.reasons(1)[0].startswith("calls is 30 (+")
    lowest = tt.rank(tt.load("bill"), {"calls": [9, 2, 5], "plan": ["a"] * 3}, "lowest")
    assert lowest.order.tolist() == [1, 2, 0]
    lowest.save("all.xlsx")
    assert [row[0] for row in openpyxl.load_workbook("all.xlsx").active.values][1:] == [2, 5, 9]
    with pytest.raises(tt.TabtrainError, match="from 1"):
        lowest.reasons(-1)


def test_a_list_is_a_workbook_of_its_own(run):
    run("predict", "bill", "new.csv", "--top", "2", "--out", "top.xlsx")
    header, *top = openpyxl.load_workbook("top.xlsx").active.values
    assert header == ("name", "calls", "plan", "rank", "file_row", "prediction")
    assert [row[:4] for row in top] == [("Bo", 30, "b", 1), ("Cy", None, "a", 2)]


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_filled_class_comes_with_the_positive_ones_probability(run, positive):
    known = "".join(f"{x},{'yes' if x + 5 * (x % 3) > 25 else 'no'}\n" for x in range(40))
    Path("gaps.csv").write_text(f"x,y\n{known}1,\n38,\n")
    command = ("fill", "gaps.csv", "--target", "y", "--model", "linear", "--positive", positive)
    for row in rows(run(*command))[-2:]:
        own = float(row["filled_probability"])
        expected = own if row["y"] == positive else 1 - own
        assert float(row[f"filled_probability_{positive}"]) == pytest.approx(expected)
    for _ in range(2):
        run(*command, "--out", "out.csv")


def test_a_row_of_stacked_sheets_is_listed_where_a_spreadsheet_shows_it(run):
    book = openpyxl.Workbook()
    for sheet, calls in ((book.active, [3, 20, 5]), (book.create_sheet("Feb"), [1, 2, 30])):
        for line in (["calls", "plan"], *([count, "a"] for count in calls)):
            sheet.append(line)
    book.save("months.xlsx")
    found = rows(run("predict", "bill", "months.xlsx", "--stack", "--top", "2"))
    assert [(e["file_sheet"], e["file_row"]) for e in found] == [("Feb", "4"), ("Sheet", "3")]
    [alone] = rows(run("predict", "bill", "months.xlsx", "--sheet", "Feb", "--top", "1"))
    assert (alone["file_row"], "file_sheet" in alone) == ("4", False)


def test_a_cost_may_have_commas_between_its_thousands(run):
    said = run("threshold", "left", "--costs", "1,000", "1,250.50").out
    assert "With a miss costing 1,000 and a false alarm 1,250" in said
