"""Tables with the same columns, side by side or on several sheets."""

import pandas as pd
import pytest

from tabtrain.assumptions import AmbiguousError
from tabtrain.cli.main import main
from tabtrain.tables.reading import ReadOptions, read_table, read_text
from tests.tables.reading.support import xlsx

PAIRS = [[n, 3 * n + n % 4] for n in range(1, 61)]


def beside(gap, pairs=PAIRS):
    left, right = (
        [["size", "price"], *pairs[:35]],
        [["size", "price"], *pairs[35:], *[["", ""]] * 10],
    )
    rows = ([*one, *gap, *other] for one, other in zip(left, right, strict=True))
    return "\n".join(",".join(map(str, row)) for row in rows)


@pytest.mark.parametrize(("gap", "shapes"), [([""], [(60, 2), (35, 4)]), ([], [(35, 4), (60, 2)])])
def test_tables_side_by_side_are_an_assumption(gap, shapes):
    table = read_text(beside(gap))
    (assumption,) = table.assumptions
    other = read_text(beside(gap), ReadOptions(**assumption.alternatives[0].options))
    assert [(each.rows, len(each.names)) for each in (table, other)] == shapes
    assert (table if gap else other)["size"].values.tolist() == [*range(1, 61)]


def test_a_model_of_four_columns_keeps_them():
    formats = read_text(beside([""]), ReadOptions(stack=False)).formats
    assert read_text(beside([""]), ReadOptions(formats=formats)).names == (*formats,)


def yearly(pairs=PAIRS):
    return xlsx(
        {
            "2022": [["Prices"], ["size", "price"], *pairs[:20], [], ["Source: the shop"]],
            "About": [["key", "meaning"], ["size", "in cm"]],
            "2023": [["Price", "Size"], *(pair[::-1] for pair in pairs[20:45])],
            "2024": [["size", "price"], *pairs[45:]],
            "2025": [["size", "price"]],
        }
    )


def test_sheets_with_the_same_columns_are_a_question():
    with pytest.raises(AmbiguousError) as raised:
        read_table(yearly())
    answers = raised.value.ambiguities[0].answers
    tables = [read_table(yearly(), ReadOptions(**each.options)) for each in answers]
    assert [each.rows for each in tables] == [60, 20, 25, 15]
    assert tables[0]["price"].values.tolist() == [price for _, price in PAIRS]
    assert read_table(yearly(), ReadOptions(allow_ambiguous=True)).rows == 20
    assert read_table(yearly(), ReadOptions(stack=False)).rows == 20


def test_rows_are_numbered_on_through_the_sheets():
    table = read_table(yearly(), ReadOptions(stack=True, skip_rows=26, last_row=27))
    assert table["size"].values.tolist()[-3:] == [20, 21, 23]


def test_a_sheet_that_is_chosen_for_the_user_is_an_assumption():
    data = xlsx({"About": [["Prose."]] * 3, "Data": [["size", "price"], *PAIRS]})
    (assumption,) = read_table(data).assumptions
    assert read_table(data, ReadOptions(**assumption.alternatives[0].options)).sheet == "About"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_stacked_table_is_written_back(tmp_path, suffix):
    pairs = [[size, "" if size % 10 == 5 else price] for size, price in PAIRS]
    source, out = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    source.write_bytes(yearly(pairs) if suffix == ".xlsx" else beside([""], pairs).encode())
    assert main(["fill", str(source), "--target", "price", "--stack", "--out", str(out)]) == 0
    filled = read_table(out.read_bytes(), ReadOptions(stack=True))
    assert filled["size"].values.tolist() == [*range(1, 61)]
    assert filled["price"].values.tolist() == pytest.approx([price for _, price in PAIRS], abs=6)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_each_row_of_a_stacked_table_gets_its_own_prediction(tmp_path, suffix):
    source, model, out = tmp_path / f"in{suffix}", tmp_path / "m.tabtrain", tmp_path / "out.csv"
    source.write_bytes(yearly() if suffix == ".xlsx" else beside([""]).encode())
    assert main(["train", str(source), "--target", "price", "--stack", "--out", str(model)]) == 0
    assert main(["predict", str(model), str(source), "--stack", "--out", str(out)]) == 0
    written = pd.read_csv(out).dropna()  # remarks are written back as they were
    assert written[["size", "price"]].to_numpy(int).tolist() == PAIRS
    assert written.iloc[:, 2].tolist() == pytest.approx([price for _, price in PAIRS], abs=6)


def test_different_tables_side_by_side_are_named_in_a_note():
    table = read_text(beside([""]).replace(",,size,price", ",,age,rent"))
    assert table.names == ("size", "price", "age", "rent")
    assert "An empty column sets off 'age'" in " ".join(table.notes)


def test_an_empty_sheet_is_no_alternative():
    assert not read_table(xlsx({"Data": [["size", "price"], *PAIRS], "Sheet2": []})).notes
