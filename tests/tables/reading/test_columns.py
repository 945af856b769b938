import csv
import datetime
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabtrain as tt
from tabtrain.errors import TabtrainError
from tabtrain.tables.reading import ReadOptions, read_text, table_from_columns
from tabtrain.tables.table import AmbiguousError, ColumnFormat, describe, iso_date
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
        ([*map(str, range(100, 160)), "136A"], "text", 0),
        ([*map(str, range(100, 160)), "136a", "137b", "C12"] * 3, "category", 0),
        ([*map(str, range(20, 60))] * 5 + ["4O"], "number", 1),
        ([*"4468" * 20, "rotary"], "category", 0),
        (["1.5", "2.5", "4.5"] * 7 + ["broken"], "number", 1),
        (["9.99", "19.99"] * 20 + ["free"] * 3, "category", 0),
        ([*"4468" * 50, "oops"], "number", 1),
        ([*"4468" * 50, "other", "other"], "category", 0),
        ([*map(str, range(50)), "5 ft 4", "6 ft", "5'9", "6'1"], "text", 0),
        ([*map(str, range(150, 200)), "17o", "l65"], "number", 2),
        ([*map(str, range(50, 100))] * 4 + ["70kg", "82kg", "6O"], "number", 3),
        ([*"12345" * 12, "three", "3?"], "number", 2),
        ([f"2023-02-{n}" for n in range(10, 31)], "date", 2),
        (["<=50K", ">50K"] * 9, "category", 0),
        (["<18", "18-64", "65+"] * 9, "category", 0),
        (["0", "1+", "2+", "3+"] * 9, "category", 0),
        (["1A", "2A", "3A"], "category", 0),
        ([*map(str, range(1, 17)), "C", "D"], "text", 0),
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


TOWNS = [f"Town {letter}" for letter in "ABCDEFGHIJKLMNOP"]


@pytest.mark.parametrize(
    ("copies", "slips", "joined"),
    [
        (3, ["town a"], True),
        (3, ["TOWN A"], True),
        (3, ["Town  A"], True),
        (8, ["Town a"], True),
        (3, ["Town a", "Town b", "Town c"], True),
        (3, ["Town a"], False),
    ],
)
def test_a_long_list_is_joined_if_anything_shows_a_slip(copies, slips, joined):
    assert len(column(TOWNS * copies + slips).levels) == 17 - joined
    assert len(column(TOWNS * copies + slips, kinds={"x": "category"}).levels) == 16


@pytest.mark.parametrize("slips", [[], ["town a"]])
def test_a_saved_model_knows_a_category_in_any_case(slips):
    towns = TOWNS * 5 + slips
    table = {"x": towns, "y": [ord(town[-1].upper()) + 0.5 for town in towns]}
    model = tt.load(tt.train(table, "y", model="linear", task="regression").to_bytes())
    assert len({*model.predict({"x": ["Town A", "town a", "TOWN  A "]})}) == 1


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


def serials(step, count=40):
    return (pd.date_range("2020-01-06", periods=count, freq=step) - pd.Timestamp(1899, 12, 30)).days


@pytest.mark.parametrize(
    ("numbers", "first"),
    [
        ([20200131, 20200201, 20200207, 20200305, 20211130], "2020-01-31"),
        ([20100101, 20100102, 20100203], None),
        (serials("7D"), "2020-01-06"),
        (serials("B"), "2020-01-06"),
        (serials("MS"), "2020-02-01"),
        (serials("QE"), "2020-03-31"),
        (range(1_686_305_700, 1_686_400_000, 900), "2023-06-09T10:15:00"),
        (range(1_686_305_700_000, 1_686_400_000_000, 3_600_000), "2023-06-09T10:15:00"),
        ([31_000, 45_000, 52_000], None),
        (range(31_000, 52_000, 500), None),
        (range(21_000, 52_000, 3500), None),
        (range(43_831, 43_900), None),
        (range(1_000_000_001, 1_000_000_099), None),
        (range(700_000_000, 2_000_000_000, 50_000_000), None),
        (range(612_345_678_901, 912_345_678_901, 9_876_543_211), None),
        ([20200131, 20200201, 20200232], None),
    ],
)
def test_numbers_are_dates_if_their_values_show_it(numbers, first):
    read = column([*numbers])
    assert (dates(read)[0] if read.kind == "date" else None) == first
    assert column([*numbers], kinds={"x": "number"}).values.tolist() == [*numbers]


@pytest.mark.parametrize(
    ("name", "numbers", "first"),
    [
        ("Order Date", [44_931, 44_948, 45_310], "2023-01-05"),
        ("startDate", [20200101], "2020-01-01"),
        ("created_at", [1_686_305_701, 1_686_391_234], "2023-06-09T10:15:01"),
        ("timestamp", [830_000_001, 1_540_000_007], "1996-04-20T11:33:21"),
        ("date", [31_000, 45_000, 42_500], None),
        ("date", [44_931, 61_007], None),
        ("Salary at start date", [44_931, 44_948, 45_310], None),
        ("candidates", [44_931, 44_948, 45_310], None),
        ("overtime", [44_931, 44_948, 45_310], None),
    ],
)
def test_a_name_makes_dates_only_of_values_that_bear_it_out(name, numbers, first):
    read = column(numbers, name)
    assert (dates(read)[0] if read.kind == "date" else None) == first
    assert column(numbers).kind == "number"


def test_day_counts_as_spread_out_as_amounts_are_asked_about():
    text = "hire date,n\n36549,1\n41003,2\n45519,4"
    with pytest.raises(AmbiguousError, match="2000-01-24 to 2024-08-15") as caught:
        read_text(text)
    assert caught.value.ambiguities[0].choices == ("hire date=date", "hire date=number")
    for kind in ("date", "number"):
        assert read_text(text, ReadOptions(kinds={"hire date": kind}))["hire date"].kind == kind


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


SALES = {
    "price": [421.6, 1550.5, 880.25, 2310.0] * 6,
    "day": [datetime.date(2024, 3, day) for day in range(1, 25)],
    "y": [float(n % 7) + 0.5 for n in range(24)],
}
LOCALES = {
    "us": (",", '"${:,.0f}"', "%m/%d/%Y"),
    "uk": (",", '"${:,.0f}"', "%d/%m/%Y"),
    "de": (";", "{:_.0f} $", "%d.%m.%Y"),
    "pasted": ("\t", "{:_.0f} $", "%d.%m.%Y"),
}


def saved_as(locale):
    """No price has cents, so none shows the decimal mark."""
    separator, money, day = LOCALES[locale]
    rows = zip(SALES["price"], SALES["day"], strict=True)
    lines = [f"{money.format(p).replace('_', '.')}{separator}{d:{day}}" for p, d in rows]
    return "\n".join([f"price{separator}day", *lines])


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize(
    ("decimal", "order"), [(None, None), (".", "mdy"), (".", "dmy"), (",", "dmy")]
)
def test_a_later_file_is_read_by_its_own_convention(locale, decimal, order):
    formats = table_from_columns(SALES).formats
    assert (formats["price"].decimal, formats["day"].date_order) == (None, None)
    formats = {name: replace(f, decimal=decimal, date_order=order) for name, f in formats.items()}
    later = read_text(saved_as(locale), ReadOptions(formats=formats))
    assert later["price"].values.tolist() == [*map(round, SALES["price"])]
    assert dates(later["day"]) == [*map(str, SALES["day"])]


@pytest.mark.parametrize("locale", ["de", "pasted"])
@pytest.mark.parametrize(
    "form",
    [
        ColumnFormat("number", ".", edition=2),
        table_from_columns({"price": [2.5, 900]}).formats["price"],
    ],
)
def test_a_model_that_cannot_tell_asks(locale, form):
    with pytest.raises(AmbiguousError, match=r"1\.550"):
        read_text(saved_as(locale), ReadOptions(formats={"price": form}))


def test_one_column_that_proves_another_convention_settles_the_rest():
    options = ReadOptions(formats=read_text("a,b,c,d\n1.5,2.5,1/31/2020,1/31/2020").formats)
    later = read_text("a\tb\tc\td\n1,5\t1,250\t31/1/2020\t3/4/2020", options)
    assert (later["b"].values[0], dates(later["d"])) == (1.25, ["2020-04-03"])


def test_a_model_trained_without_a_mark_reads_a_typed_number():
    model = tt.load(tt.train(SALES, "y", model="linear").to_bytes())
    for text, number in (("1.550", 1550), ("1,550", 1550), ("999.125", 999.125)):
        typed, exact = ({"price": each, "day": "2024-03-02"} for each in (text, number))
        assert model.predict(typed) == model.predict(exact)


MEASURED = [f"{n * 37 % 101 / 4:.2f}" for n in range(60)]
UNTIDY = {
    "sentinel": ["-999", "-999", *MEASURED[2:]],
    "strays": ["broken"] * 5 + MEASURED[5:],
    "censored": ["<0.25", ">30", *MEASURED[2:]],
    "footnotes": ["3.25 p", *MEASURED[1:]],
    "percent": ["12%", "15", "9%"] * 20,
    "shortened": ["1.2k", "950"] * 30,
    "codes": ["136A", "140B", *map(str, range(100, 158))],
    "spellings": ["Oslo", "oslo", "Rome"] * 20,
    "missing": ["NA", "EMEA", "APAC"] * 20,
    "century": [f"25/12/{n % 50 + 40}" for n in range(60)],
    "dates": [str(20200101 + n % 28) for n in range(60)],
    "date_order": [f"0{n % 9 + 1}.04.2020" for n in range(60)],
    "decimal": [f"1,{n + 100}" for n in range(60)],
}


def as_csv(columns):
    return pd.DataFrame(columns).to_csv(index=False, quoting=csv.QUOTE_ALL)


def contents(read):
    if not read.levels:
        return read.kind, [*map(str, read.values)]
    return read.kind, [read.levels[at] if at >= 0 else None for at in read.values]


def test_the_note_on_shortened_numbers_gives_its_reason():
    (assumed,) = read_text(as_csv({"x": UNTIDY["shortened"]})).assumptions
    assert assumed.sentence == "In 'x', 1.2k is read as 1200, because such letters shorten numbers."


@pytest.mark.parametrize("topic", UNTIDY)
def test_each_decision_is_an_assumption_that_its_option_reverses(topic):
    text = as_csv({"n": range(60), "x": UNTIDY[topic]})
    table = read_text(text)
    (assumed,) = table.assumptions
    ((option, value),) = assumed.alternatives[0].options.items()
    chosen = dict([value.split("=")]) if option == "kinds" else value
    again = read_text(text, ReadOptions(**{option: chosen}))
    assert assumed.topic == topic
    assert topic not in [each.topic for each in again.assumptions]
    assert contents(again["x"]) != contents(table["x"])
    assert again["x"].kind != "text" or contents(again["x"])[1] == UNTIDY[topic]


PLAIN = {
    "salary": [str(31_000 + 350 * (n * n % 59)) for n in range(60)],
    "moment": [str(1_686_305_700 + 900 * n * n) for n in range(60)],
    "due": [f"14/02/{n % 10 + 15}" for n in range(60)],
    "version": ["2.10", "2.25", "3.5"] * 20,
    "no year": [*pd.date_range("2023-01-01", periods=60).strftime("%b-%d")],
    "season": [f"{2000 + n % 9}/{n % 9 + 1:02}" for n in range(60)],
}
NAMES = ["date", "Order Date", "birth", "dob", "created_at", "timestamp", "version", "id", "Datum"]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*UNTIDY.values(), *PLAIN.values()]), min_size=2, max_size=6),
    st.permutations(NAMES),
    st.permutations(range(60)),
)
def test_names_and_order_change_no_kind_and_no_value(cells, names, rows):
    options = ReadOptions(allow_ambiguous=True)
    first = table_from_columns(dict(zip("abcdef", cells, strict=False)), options)
    shuffled = [[each[row] for row in rows] for each in reversed(cells)]
    second = table_from_columns(dict(zip(names, shuffled, strict=False)), options)
    expected = [contents(each) for each in first.take(rows).columns]
    assert [contents(each) for each in reversed(second.columns)] == expected


@pytest.mark.parametrize(("repeats", "missing"), [(3, 1), (0, 0)])
def test_a_lone_sentinel_is_missing_only_if_another_column_proves_it(repeats, missing):
    rows = [f"{-999 if n < repeats else n + 0.5},{-999 if n == 9 else n % 7}" for n in range(40)]
    assert read_text("\n".join(["a,b", *rows]))["b"].missing == missing


@pytest.mark.parametrize(("named", "topics"), [((), ["missing"]), (("-",), [])])
def test_what_the_user_named_as_missing_is_no_assumption(named, topics):
    table = read_text("a,b\n1,2.5\n2,-\n3,4.5", ReadOptions(missing=named))
    assert [each.topic for each in table.assumptions] == topics


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("01 01.1 01.11 01.3 01.30 02 10.1", "text"),
        ("01 01.1 01.3 02 10.1", "text"),
        ("01.50 02.25 10.00 07.75 12.10", "number"),
        ("1.5 02 10.25 7 12.1", "number"),
    ],
)
def test_a_hierarchy_of_padded_codes_is_no_amount(cells, kind):
    rows = [f"{cell},a" for cell in cells.split()]
    assert read_text("\n".join(["x,y", *rows]))["x"].kind == kind


@pytest.mark.parametrize(("word", "missing"), [("Na", 0), ("NaN", 1)])
def test_sodium_is_a_value_among_tests_of_any_case(word, missing):
    names = ["WBC", "RBC", "Hb", "PLT", "Fibrinogen", "ALT", "K", word, "Cl"]
    table = read_text("\n".join(["test,value", *(f"{e},{n}.5" for n, e in enumerate(names))]))
    assert table["test"].missing == missing
