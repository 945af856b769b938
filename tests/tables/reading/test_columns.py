import datetime
import json

import numpy as np
import pandas as pd
import pytest

from tabtrain.errors import TabtrainError
from tabtrain.tables.reading import ReadOptions, read_text, table_from_columns
from tabtrain.tables.table import AmbiguousError, describe, iso_date
from tests.tables.reading.support import spelled_rows


def column(texts, name="x", **options):
    return table_from_columns({name: texts}, ReadOptions(**options))[name]


def dates(read):
    return [iso_date(days) for days in read.values]


@pytest.mark.parametrize(
    ("texts", "kind", "missing"),
    [
        (["1", "NA", "n/a", "?", "", "#DIV/0!", "-", "None", "2"], "number", 7),
        (["02134", "56762"], "text", 0),
        (["01", "02"] * 3, "category", 0),
        (["0", "0.5", "10"], "number", 0),
        (["4000123412341234", "4000123412341235"], "text", 0),
        (["NA", "ZA", "BW"], "category", 0),
        (["NA", "male", "female"], "category", 1),
        (["None", "Low", "High"], "category", 0),
        (["1", "2", "3", "4+"] * 9, "category", 0),
        ([*"12345" * 20, *["Missing"] * 5], "number", 5),
        ([*map(str, range(50)), *["refused"] * 30], "number", 30),
        (["1A", "2A", "3A"], "category", 0),
        (["12 kg", "13.5 kg", ""], "number", 1),
        (["12 kg", "13 lb"], "category", 0),
        (["2020-01-01", "2020-01-02", "2020-01-03", "soon"], "date", 1),
        ([f"person {n}" for n in range(30)], "text", 0),
        (["", "NA"], "text", 2),
        (["word"] * 5000 + ["1"] * 10, "category", 0),
        ([""] * 5000 + ["1.5", "2"], "number", 5000),
        ([*map(str, range(5000)), *(f"k{n}" for n in range(2000))], "text", 0),
    ],
)
def test_kind_comes_from_all_values(texts, kind, missing):
    read = column(texts)
    assert (read.kind, read.missing) == (kind, missing)


def test_stray_words_are_counted_with_an_example():
    table = table_from_columns({"x": [*map(str, range(20)), "oops", "NA", "oops"]})
    read = table["x"]
    assert (read.missing, read.stray_rows.tolist(), read.stray_example) == (3, [20, 22], "oops")
    assert "2 cells" in table.notes[0]
    assert table.take([22, 0])["x"].stray_rows.tolist() == [0]


def test_categories_join_across_case_and_padding():
    read = column(["red ", "Red", "Red", " RED", "blue", "Zu\u0308rich", "Zürich"])
    assert read.levels == ("blue", "Red", "Zürich")
    assert read.values.tolist() == [1, 1, 1, 1, 0, 2, 2]
    assert column(["yes", "Y", "TRUE", "no", "false", "yes"]).levels == ("no", "yes")


def test_text_keeps_its_case_and_order():
    read = column(["b", "B", " b", "", "a"], kinds={"x": "text"})
    assert (read.levels, read.values.tolist()) == (("b", "B", "a"), [0, 1, 0, -1, 2])


def test_declared_missing_values_match_by_value():
    table = read_text("a;b\n-200,0;x\n1,5;-200\n-200;y", ReadOptions(missing=["-200"]))
    assert (table["a"].missing, table["b"].missing) == (2, 1)


def test_kinds_can_be_given():
    assert column(["007", "010"], kinds={"x": "number"}).values.tolist() == [7, 10]
    assert column([3, 1, 2, 10], kinds={"x": "category"}).levels == ("1", "2", "3", "10")
    assert dates(column([43831, 20200102], kinds={"x": "date"})) == ["2020-01-01", "2020-01-02"]
    with pytest.raises(TabtrainError, match="no column named 'y'"):
        column(["1"], kinds={"y": "text"})
    with pytest.raises(TabtrainError, match="must be one of"):
        ReadOptions(kinds={"x": "blob"})


def test_numbers_are_dates_only_under_a_name_that_says_so():
    assert dates(column(["43831"], "Order Date")) == dates(column(["20200101"], "startDate"))
    for name in ("candidates", "sales to date", "price"):
        assert column(["43831"], name).kind == "number"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\ty\n1,234\ta\n2,5\tb", [1.234, 2.5]),
        ("x\ty\n1,234\ta\n1,000,000\tb", [1234, 1e6]),
        ("x\ty\n1,234\ta\n0,567\tb", [1.234, 0.567]),
        ("x\ty\n1,234\t1.5\n2,345\t2", [1234, 2345]),
        ("x\ty\n1.234\t1,5\n2.345\t2", [1234, 2345]),
        ('x,y\n"1,234",a\n"2,345",b', [1234, 2345]),
        ("x,y\n1.234,a\n2.345,b", [1.234, 2.345]),
        ("x;y\n1,234;a\n2,345;b", [1.234, 2.345]),
        ("x;y\n1.5;a\n2,5;b", [1.5, 2.5]),
    ],
)
def test_clues_settle_the_decimal_mark(text, expected):
    assert read_text(text)["x"].values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("x\n03/04/2020\n13/04/2020", "2020-04-03"),
        ("x\n03/04/2020\n04/13/2020", "2020-03-04"),
        ("x,y\n03/04/2020,12/31/2020", "2020-03-04"),
        ("x\n03.04.2020", "2020-04-03"),
        ("x\n03/03/2020", "2020-03-03"),
        ("x\n03-04-05\n99-12-31", "2003-04-05"),
        (
            "x\n" + "\n".join(f"01/{n % 12 + 1}/{2020 + n // 12}" for n in range(1, 15)),
            "2020-02-01",
        ),
    ],
)
def test_clues_settle_the_date_order(text, first):
    assert dates(read_text(text)["x"])[0] == first


@pytest.mark.parametrize(
    ("text", "option", "readings"),
    [
        ("x\n03/04/2020\n05/06/2020", "date_order", ("2020-04-03", "2020-03-04")),
        ("x\n03/04/2020\n13/04/2020\n04/13/2020", "date_order", ("2020-04-03", "2020-03-04")),
        ("x\ty\n1,234\ta\n950\tb", "decimal", ("1234", "1.234")),
        ("x;y\n1.234;a\n950;b", "decimal", ("1.234", "1234")),
    ],
)
def test_true_ambiguity_is_asked_about(text, option, readings):
    with pytest.raises(AmbiguousError, match=f"{option}=") as caught:
        read_text(text)
    (doubt,) = caught.value.ambiguities
    assert (doubt.column, doubt.option) == ("x", option)
    assert tuple(each.label.split(", ")[0] for each in doubt.answers) == readings
    left = read_text(text, ReadOptions(allow_ambiguous=True))
    assert (left.ambiguities, left["x"].kind) == ((doubt,), "text")
    for choice, reading in zip(doubt.choices, readings, strict=True):
        value = read_text(text, ReadOptions(**{option: choice}))["x"].values[0]
        assert (iso_date(value) if option == "date_order" else f"{value:g}") == reading


def test_a_later_row_is_read_as_the_training_file_was():
    first = "n;d;zip;land\n1.234,5;13/04/2020;02134;NA\n2;01/02/2020;10001;ZA\n3;;10002;BW"
    options = ReadOptions(formats=read_text(first).formats)
    later = read_text("Land,zip,d,n,other\nNA,10001,03/04/2020,1.234,05/06/2020", options)
    assert later["n"].values[0] == 1234
    assert dates(later["d"]) == ["2020-04-03"]
    assert (later["zip"].levels, later["land"].levels) == (("10001",), ("NA",))
    typed = table_from_columns({"n": "1.234", "d": "03/04/2020"}, options)
    assert (typed["n"].values[0], dates(typed["d"])) == (1234, ["2020-04-03"])


def test_a_later_value_in_another_unit_is_a_stray():
    formats = read_text("x,y\n12 kg,1\n13 kg,2").formats
    later = read_text("x,y\n5 kg,5 k\n6,\n7 lb,", ReadOptions(formats=formats))
    assert (later["x"].stray_rows.tolist(), later["y"].stray_rows.tolist()) == ([2], [0])


def test_a_later_file_has_a_header_only_if_the_first_had():
    headerless = ReadOptions(formats=read_text("a,x\nb,x\na,y\nb,y").formats)
    assert spelled_rows(read_text("b,y", headerless)) == [("b", "y")]
    assert read_text("b,", headerless)["column_2"].missing == 1
    numbered = ReadOptions(formats=read_text("1,2\n5,6", ReadOptions(header=True)).formats)
    assert read_text("2,1\n7,8", numbered)["1"].values.tolist() == [8]


def test_data_frame():
    frame = pd.DataFrame(
        {
            "float": [1.234, np.nan, np.inf],
            "nullable": pd.array([1, None, 3], "Int64"),
            "when": pd.to_datetime(["2020-01-01", None, "2020-01-03"]),
            "zoned": pd.to_datetime(["2020-01-01 01:00+01:00"] * 3),
            "day": [datetime.date(2020, 1, 1), None, datetime.date(2020, 1, 2)],
            "flag": [True, False, True],
            "kind": pd.Categorical(["a", None, "b"]),
            "words": pd.array(["a", pd.NA, "b"], "string"),
            7: [1.234, "2,5", None],
        }
    )
    table = table_from_columns(frame)
    assert "".join(read.kind[0] for read in table.columns) == "nndddcccn"
    assert [read.missing for read in table.columns] == [2, 1, 1, 0, 1, 0, 1, 1, 1]
    assert table["7"].values[:2].tolist() == [1.234, 2.5]
    assert dates(table["zoned"])[0] == "2020-01-01T01:00:00"
    assert spelled_rows(table)[0][:3] == ("1.234", "1", "2020-01-01")


@pytest.mark.parametrize("columns", [{}, {"a": []}, {"a": [1], "b": [1, 2]}, [1], {"a": np.eye(2)}])
def test_unusable_columns(columns):
    with pytest.raises(TabtrainError):
        table_from_columns(columns)


def test_describe_and_take():
    table = read_text("n,d,c\n1e308,2020-01-02,b\n1.5e308,2020-03-04 12:00,a\n,,b")
    assert json.loads(json.dumps(describe(table), allow_nan=False))["columns"] == [
        {
            "name": "n",
            "kind": "number",
            "missing": 1,
            "min": 1e308,
            "max": 1.5e308,
            "mean": 1.25e308,
        },
        {
            "name": "d",
            "kind": "date",
            "missing": 1,
            "min": "2020-01-02",
            "max": "2020-03-04T12:00:00",
        },
        {"name": "c", "kind": "category", "missing": 0, "levels": ["a", "b"]},
    ]
    some = table.take([2, 0]).take(np.array([False, True]))
    assert spelled_rows(some) == [("1e308", "2020-01-02", "b")]
    assert (some["c"].values.tolist(), table.take([]).rows) == ([1], 0)
