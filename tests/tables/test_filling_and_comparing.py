import csv
import io
import random
import re

import openpyxl
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.cli.main import main
from tabtrain.steps import finish
from tabtrain.tables.deciding.surprises import check_every_row
from tabtrain.tables.reading import read_table


def shop(rows=120, **changed):
    """price is 0.3 * size, and 200 more for oak. Changes go by the row number in the file."""
    draw, lines = random.Random(0), ["Shop list", "size;noise;wood;price"]
    for number in range(3, rows + 3):
        size, wood = draw.randint(1, 400), ("oak", "fir")[number % 2]
        price = f"{0.3 * size + 200 * (wood == 'oak') + draw.uniform(-1, 1):.1f}".replace(".", ",")
        cells = {"size": size, "noise": draw.randint(0, 9), "wood": wood, "price": price}
        cells |= changed.get(f"row{number}", {})
        lines.append(";".join(map(str, cells.values())))
    return "\n".join(lines).encode()


@pytest.fixture
def file(tmp_path):
    def write(data):
        (path := tmp_path / "shop.csv").write_bytes(data)
        return path

    return write


def test_blanks_are_filled_and_marked_and_nothing_else_changes(file, tmp_path, capsys):
    data = shop(
        row6={"size": 100, "price": ""},
        row9={"price": "ask Sam"},
        row11={"size": "", "price": " "},
    )
    out = tmp_path / "filled.csv"
    command = ["fill", str(file(data)), "--target=price", "--model=linear", f"--out={out}"]
    assert (main(command), main(command)) == (0, 0)  # it may replace its own file
    assert "Filled 2 empty cells of 'price'. Left 1 cell as typed" in capsys.readouterr().err
    header, *rows = csv.reader(io.StringIO(out.read_text("utf-8-sig")), delimiter=";")
    assert header[4:] == ["filled", "filled_low", "filled_high", "filled_flags"]
    marked = {number: row for number, row in enumerate(rows, 3) if row[4]}
    assert list(marked) == [6, 11]
    price, low, high = (float(marked[6][at].replace(",", ".")) for at in (3, 5, 6))
    assert low < 230 < high
    assert price == round(price, 1) == pytest.approx(230, abs=0.4)
    assert marked[11][-1] == "size is empty"
    before = [line.split(";") for line in data.decode().splitlines()[2:]]
    kept = [pair for pair in zip(before, rows, strict=True) if not pair[1][4]]
    assert all([*old, "", "", "", ""] == new for old, new in kept)


TYPED = {5: "-", 7: "-  ", 12: "N/A", 20: "#DIV/0!", 31: "-999", 32: "-999,0", 33: "-999"}


def typed_shop():
    changes = {f"row{number}": {"price": text} for number, text in (TYPED | {6: ""}).items()}
    return shop(400, **changes)


def test_what_someone_typed_is_left_and_counted_apart(file, capsys):
    assert main(["fill", str(file(typed_shop())), "--target=price", "--model=linear"]) == 0
    printed = capsys.readouterr()
    rows = dict(enumerate(csv.DictReader(io.StringIO(printed.out)), 3))
    assert [number for number, row in rows.items() if row["filled"]] == [6]
    assert {number: rows[number]["price"] for number in TYPED} == TYPED
    assert "Filled 1 empty cell of 'price'. Left 7 cells as typed, such as '-'." in printed.err
    assert "fill 'N/A' too (--missing N/A)" in printed.err


def test_each_spelling_that_is_left_can_be_filled_by_its_own_option(file):
    path = file(typed_shop())
    filled = {}
    for each in tt.fill(path, "price", model="linear").assumptions:
        (change,) = each.alternatives
        again = tt.fill(path, "price", model="linear", **change.options)
        filled[change.options["missing"]] = again.table.row_numbers[again.rows].tolist()
    sentinels = [6, 31, 32, 33]
    assert filled == {
        "-": [5, 6, 7],
        "N/A": [6, 12],
        "#DIV/0!": [6, 20],
        "-999": sentinels,
        "-999,0": sentinels,
    }
    every = tt.fill(path, "price", model="linear", missing=["-", "n/a", "#DIV/0!", -999])
    assert every.sentence == "Filled 1 empty cell of 'price', and 7 that you named as missing."
    assert every.assumptions == ()


def test_a_typed_word_and_an_error_are_left_among_classes_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("size", "wood"), *((n, ("oak", "fir")[n > 20]) for n in range(40))]:
        book.active.append(row)
    book.active["B3"], book.active["B4"], book.active["B5"] = "N/A", None, "#REF!"
    book.save(tmp_path / "shop.xlsx")
    tt.fill(tmp_path / "shop.xlsx", "wood", model="linear").save(tmp_path / "filled.xlsx")
    page = openpyxl.load_workbook(tmp_path / "filled.xlsx").active
    assert [page[f"B{number}"].value for number in (3, 4, 5)] == ["N/A", "oak", "#REF!"]


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_every_gap_of_a_data_frame_is_empty(dtype):
    wood = pd.Series(["oak", "fir"] * 10 + [None, pd.NA, "n/a"], dtype=dtype)
    filling = tt.fill(pd.DataFrame({"odd": wood.index % 2, "wood": wood}), "wood", model="linear")
    assert filling.rows.tolist() == [20, 21]


def test_classes_are_filled_in_a_workbook_with_their_probability(file, tmp_path):
    filling = tt.fill(file(shop(row4={"wood": ""}, row5={"wood": ""})), "wood", model="linear")
    assert (filling.rows.tolist(), filling.values.tolist()) == ([1, 2], ["oak", "fir"])
    filling.save(tmp_path / "filled.xlsx")
    header, first, second, *_ = openpyxl.load_workbook(tmp_path / "filled.xlsx").active.values
    assert (header[5], first[4], second[2], second[4]) == ("filled_probability", None, "oak", "yes")
    assert second[5] > 0.9


@pytest.mark.parametrize(("target", "typo"), [("price", "900,0"), ("wood", "fir")])
def test_a_typo_is_the_first_surprise_and_a_clean_table_has_none(file, target, typo):
    clean = tt.fill(file(shop()), target, model="linear")
    assert (clean.surprises.rows, len(clean.rows)) == ((), 0)
    found = tt.fill(file(shop(row40={target: typo})), target, model="linear").surprises
    assert (found.rows[0].number, found.rows[0].value, found.unchecked) == (40, typo, 0)


def test_a_time_is_filled_and_expected_in_its_own_spelling(file, tmp_path):
    times = {km: f"{km // 12}:{km % 12 * 5:02}:{km % 3:02}" for km in range(1, 40)}
    times |= {6: "", 20: "9:40:00"}
    data = "km,time\n" + "".join(f"{km},{time}\n" for km, time in times.items())
    filling = tt.fill(file(data.encode()), "time", model="linear")
    filling.save(out := tmp_path / "filled.csv")
    rows = out.read_text("utf-8-sig").splitlines()
    assert rows[5] == "5,0:25:02,,,,"
    assert re.fullmatch(r"6,0:\d\d:\d\d,yes,[-\d:]+,[\d:]+,", rows[6])
    assert filling.surprises.rows[0].expected.startswith("1:40:0")


def test_every_row_of_a_large_table_can_be_checked():
    table = read_table(shop(7000, row5000={"price": "900,0"}))
    found = finish(check_every_row(table, tt.Recipe("price", "linear")))
    assert (found.checked, [each.number for each in found.rows]) == (7000, [5000])


def test_runs_are_scored_on_the_rows_that_all_held_out(file):
    runs = {
        "all": {},
        "no noise": {"drop": ["noise"]},
        "no wood": {"drop": ["wood"], "test_fraction": 0.25},
        "by wood": {"split_by": "wood"},
        "of size": {"target": "size"},
    }
    comparison = tt.compare(file(shop()), "price", runs, model="linear")
    verdicts = [each.verdict for each in comparison.standings.values()]
    assert sorted(verdicts[:2]) == ["best", "not clearly worse"]
    assert verdicts[2:] == ["clearly worse", "another kind of split", "another target"]
    fewest = comparison.standings["no wood"]
    assert (comparison.rows, fewest.metrics) == (30, fewest.model.scores.model)
    with pytest.raises(tt.TabtrainError, match="Unknown option 'dorp'"):
        tt.compare(file(shop()), "price", {"a": {"dorp": 1}})


def test_the_command_compares_models_and_columns(file, capsys):
    arguments = ["compare", str(file(shop())), "--target=price", "--model=linear"]
    assert main([*arguments, "--against=trees", "--without=size"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split("  ")[0] for line in lines[2:]] == ["linear", "trees", "without size"]
    assert (lines[2].endswith("best"), lines[4].endswith("  clearly worse")) == (True, True)
