"""Spellings that once lost their meaning, each with its right values."""

import datetime
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.parsing.scalars import read_category, read_measure
from tabtrain.tables.reading import ReadOptions, read_text, table_from_columns
from tabtrain.tables.reading.values import date_inference
from tabtrain.tables.table import iso_date
from tabtrain.tables.writing.spelling import spell_measure, spell_predictions


def column(texts, name="x", **options):
    """The same from many cells, which numpy reads, as from one at a time."""
    read = table_from_columns({name: texts * 12}, ReadOptions(**options))[name]
    if read.levels:
        keys = [None if at < 0 else read.levels[at] for at in read.values[: len(texts)]]
        assert [read_category(text, read.format) for text in texts] == [
            read_category(key, read.format) for key in keys
        ]
    else:
        alone = [read_measure(text, read.format) for text in texts]
        np.testing.assert_array_equal(read.values[: len(texts)], alone)
    return read.take(np.arange(len(texts)))


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["1:42:25", "0:59:03", "26:00:01"], [6145, 3543, 93601]),
        (["59:30", "1:02:10"], [3570, 3730]),
        (["08:15", "23:59", "-01:30"], [29700, 86340, -5400]),
        (["45:10", "7:05"], [2710, 425]),
        (["1:02.35", "0:58.90"], [62.35, 58.9]),
        (["9:30 AM", "12:05 AM", "12:00 PM", "4:45 PM"], [34200, 300, 43200, 60300]),
        (["1h 30m", "45m", "2h 5s"], [5400, 2700, 7205]),
    ],
)
def test_durations_are_quantities_and_spell_themselves_back(texts, seconds):
    read = column(texts)
    assert (read.kind, read.values.tolist()) == ("number", seconds)
    assert [spell_measure(value, read.format) for value in seconds] == texts


@pytest.mark.parametrize("mark", ".,")
def test_a_percentage_is_spelled_so_that_it_reads_back(mark):
    form = column([each.replace(".", mark) for each in ("4.12%", "4.13%", "3.5", "5.5%")]).format
    assert (form.percent, form.decimal) == (True, mark)
    assert read_measure(spell_measure(0.04125, form), form) == pytest.approx(0.04125)


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["09:30", "10:15:20"], [34200, 36920]),
        (["PT1H2M", "PT30S"], [3720, 30]),
        ([datetime.timedelta(days=1, seconds=5), datetime.timedelta(hours=-1)], [86405, -3600]),
        ([pd.Timedelta(minutes=90), datetime.time(6, 30)], [5400, 23400]),
    ],
)
def test_other_durations(texts, seconds):
    assert column(texts).values.tolist() == seconds


@pytest.mark.parametrize(
    ("name", "texts", "first"),
    [
        ("x", ["2019-Q3", "2019Q4", "Q1 2020", "2Q20"], "2019-07-01"),
        ("x", ["2021M11"], "2021-11-01"),
        ("x", ["2023/06/09 1:05:00 AM GMT+2"], "2023-06-09T01:05:00"),
        ("x", ["Fri Jun 09 2023 10:00:00 GMT-0530 (IST)"], "2023-06-09T10:00:00"),
        ("x", ["2024-W05", "2024W06", "W07 2024"], "2024-01-29"),
        ("x", ["20180101:0300", "20180101:0400"], "2018-01-01T03:00:00"),
        ("x", ["Jan-21", "Feb-21", "Mar-21"], "2021-01-01"),
        ("x", ["Mar-15", "Mar-16", "Mar-17"], "2015-03-01"),
        ("x", [*pd.date_range("2001-01", "2024-12", freq="MS").strftime("%b-%y")], "2001-01-01"),
        ("x", [*pd.date_range("2008-04", "2014-12", freq="QS").strftime("%b-%y")], "2008-04-01"),
        ("x", ["20230609T101500Z", "20230610_1015"], "2023-06-09T10:15:00"),
        ("x", [f"202306091015{n}0" for n in range(5)], "2023-06-09T10:15:00"),
        ("x", [f"202306091015{n}000" for n in range(5)], "2023-06-09T10:15:00"),
        ("x", [f"1686305{7 + n // 3}{n}0000000" for n in range(5)], "2023-06-09T10:15:00"),
        ("x", ["4 May 2022", "5 May 2022", "9 May 2022", *["Pending"] * 4], "2022-05-04"),
        ("x", [f"25/12/{n % 100:02}" for n in range(30, 106)], "1930-12-25"),
        ("x", [f"25/12/{n}" for n in range(22, 61)], "1922-12-25"),
        ("x", [f"25/12/{n}" for n in range(20, 50)], "2020-12-25"),
        ("born", ["25/12/38", "14/02/04"], "1938-12-25"),
        ("dob", [f"25/12/{n}" for n in range(30, 50)], "1930-12-25"),
        ("x", ["25/12/48", "14/02/62", "14/02/81"], "1948-12-25"),
        ("due", ["25/12/31", "14/02/24"], "2031-12-25"),
        ("x", [f"23-06-{day:02}" for day in range(1, 31)], "2023-06-01"),
        ("x", [f"31.12.{year:02}" for year in range(1, 21)], "2001-12-31"),
    ],
)
def test_dates(name, texts, first, monkeypatch):
    today = SimpleNamespace(today=lambda: datetime.date(2026, 6, 1))
    monkeypatch.setattr(date_inference, "datetime", SimpleNamespace(date=today))
    read = column(texts, name)
    assert (read.kind, iso_date(read.values[0])) == ("date", first)
    assert read.missing == texts.count("Pending")


@pytest.mark.parametrize(
    "texts",
    [
        ["2004/05", "2005/06", "2006/07"],
        ["2014", "2015", "2014 Q1", "2014 Q2", "2014 JAN", "2014 FEB"],
        ["2014", *(f"2014-{month:02}" for month in range(1, 13))],
        *(
            [*pd.date_range(start, periods=count, freq=step).strftime("%b-%d")]
            for start, count, step in [
                ("2024-01-01", 12, "D"),
                ("2024-01-01", 366, "D"),
                ("2023-11-20", 60, "B"),
                ("2023-03-06", 30, "7D"),
            ]
        ),
        ["3.1", "3.9", "3.10", "3.11"],
        ["1.2", "1.9", "1.10", "2.0"],
        ["1E2", "1E3", "10E1"],
        [*(f"{row}E{place}" for row in (1, 2) for place in range(1, 9)), "1F1"],
        ["1", "2-", "2", "3-"],
        ["BB", "Bb", "bb"],
        ["AaBb", "AABB", "aabb"],
        ["mW", "MW", "kW", "GW", "W"],
        ["Na", "K", "Cl", "Mg"],
        ["Nan", "Phrae", "Lampang"],
        ["NA", "EMEA", "APAC"],
        ["null", "full", "half"],
        ["12345678901234567", "12345678901234568", "1234567890123456"],
        ["1", "2", "2a", "2b", "3"],
        ["2D", "3D"],
    ],
)
def test_values_that_differ_stay_apart(texts):
    read = column(texts)
    assert (sorted(read.levels), read.missing) == (sorted(texts), 0)


@pytest.mark.parametrize(
    ("texts", "levels"),
    [
        (["Oslo", "oslo ", "Oslo", "Rome"], ("Oslo", "Rome")),
        (["M", "m", "F", "f"], ("F", "M")),
        (["NY", "ny", "CA", "ca"], ("CA", "NY")),
        (["YES", "NO", "NA"], ("NO", "YES")),
        (["Red", "Blue", "null"], ("Blue", "Red")),
        (["Na", "K", "Cl", "NA"], ("Cl", "K", "Na")),
        (["'=a", "=a", "'-"], ("-", "=a")),
    ],
)
def test_typing_variants_still_merge(texts, levels):
    assert column(texts).levels == levels


def test_a_word_read_as_missing_is_noted_and_can_be_kept():
    text = "size,mood\n1,glad\nnull,sad\n3,null\n4,N/A"
    table = read_text(text)
    assert table["mood"].levels == ("glad", "sad")
    assert [note[-20:] for note in table.notes] == ["not_missing='null').", "(not_missing='N/A')."]
    kept = read_text(text, ReadOptions(not_missing=["n/a"]))
    assert (kept["mood"].levels, kept["size"].missing) == (("glad", "N/A", "sad"), 1)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["10%", "15", "2.5"], [0.1, 0.15, 0.025]),
        (["10%", 15, "0"], [0.1, 0.15, 0]),
        (["10%", "0.15"], [0.1, 0.15]),
        (["1.2k", "950", "3M", "-4K"], [1200, 950, 3e6, -4000]),
        (["£1.5m", "£2bn"], [1.5e6, 2e9]),
        (["64.8 p", "5.0", "7.5*", "3.25(e)", "1.5[2]", "2"], [64.8, 5, 7.5, 3.25, 1.5, 2]),
        (["2.5", "2.50", "3.75"], [2.5, 2.5, 3.75]),
        (["1E3", "250", "1.5E2"], [1000, 250, 150]),
        (["1200-", "35"], [-1200, 35]),
        (["<0.5", "0.5", "> 100", "≤5", ">=7.5", "<0"], [0.49, 0.5, 100.1, 5, 7.5, -0.1]),
        (["88", "89", "90+"], [88, 89, 90]),
        (["<-2,5", "-2,5", ">1.000,5", "<1e-3"], [-2.51, -2.5, 1000.51, 0.0009]),
        (["<0.5 mg/L", "0.7 mg/L"], [0.49, 0.7]),
        (["<1%", "12%"], [0.009, 0.12]),
    ],
)
def test_numbers(texts, values):
    assert column(texts).values.tolist() == values


@pytest.mark.parametrize(
    ("others", "extreme", "is_sentinel"),
    [
        (range(15, 30), -999, True),
        (range(15, 30), 9999.9, True),
        (range(0, 90_000, 5000), -99, True),
        ([*range(1, 6)] * 4, 99, True),
        ([1, 2] * 9, 99, True),
        ([*range(11)] * 3, -9, True),
        ([*range(11)] * 3, 98, True),
        (range(105), 999, True),
        (range(10_000, 150_000, 500), 9_999_999, True),
        (range(120, 230, 5), 999, False),
        ([n / 2 for n in range(4, 20)], 99, False),
        (range(150, 200), 999, True),
        ([10, 12, 15] * 20, 99, False),
        ([*range(10, 16)] * 9, 99, False),
        ([10, 25, 50] * 20, 999, False),
        (range(0, 999, 20), 999, False),
        ([10, 12, 99] * 20, -99, False),
        (range(40, 98), 99, False),
        (range(-900, 900, 50), -999, False),
        (range(15, 30), 1234, False),
        (range(15, 30), -200, False),
        ((9, 19, 29, 49, 79), 999, False),
    ],
)
def test_a_repeated_sentinel_is_missing(others, extreme, is_sentinel):
    assert column([*others, extreme]).missing == is_sentinel
    assert column([*others, extreme], not_missing=[extreme]).missing == 0


def test_sentinels_that_need_more_evidence():
    once = table_from_columns({"x": [*range(20), -999]})
    assert (once["x"].missing, once.assumptions[0].decision) == (0, "In 'x', -999 is kept")
    assert table_from_columns({"x": [*range(1, 6)] * 4 + [99] * 4})["x"].missing == 4
    assert table_from_columns({"x": [*range(1, 6)] * 4 + [99] * 9})["x"].missing == 0
    assert table_from_columns({"x": [*range(10, 30), *[9999] * 10]})["x"].missing == 10
    table = table_from_columns({"x": [*range(20), -200, -200], "y": [-200, -200, *range(20)]})
    assert [each.missing for each in table.columns] == [2, 2]
    assert "not_missing='-200'" in table.notes[0]
    assert table_from_columns({"x": [*range(20), *[-999] * 30]})["x"].missing == 30
    assert table_from_columns({"x": [*range(-9, 9), *[-999] * 30]})["x"].missing == 0


def test_a_large_number_that_another_column_explains_is_kept():
    prices = [*range(20, 80), 999, 999]
    plans = [*["small", "large"] * 30, "site", "site"]
    assert (
        table_from_columns({"price": prices, "plan": plans[1:] + plans[:1]})["price"].missing == 2
    )
    table = table_from_columns({"price": prices, "plan": plans})
    assert table["price"].missing == 0
    assert table.assumptions[0].alternatives[0].options == {"missing": "999"}


def test_a_saved_model_reads_a_bound_as_training_did():
    model = tt.load(line(["<0.5", "2.5", "0.75"] * 20).to_bytes())
    assert model.predict({"x": ["<0.5", ">3"]}) == pytest.approx(model.predict({"x": [0.49, 3.1]}))
    assert math.isnan(read_measure("<0.5", ColumnFormat("number", edition=2)))


def test_a_version_1_format_reads_no_new_spelling():
    number, date = ColumnFormat("number"), ColumnFormat("date", date_order="dmy")
    for text in ("1.2k", "5.0 p", "1:30"):
        assert math.isnan(read_measure(text, number))
    for text in ("2019-Q3", "2023/06/09 1:05 GMT+2", "1686305700", "20230609T101500"):
        assert math.isnan(read_measure(text, date))
    assert (read_measure("¥5", number), iso_date(read_measure("1/2/45", date))) == (5, "2045-02-01")
    words = ColumnFormat("category")
    assert [read_category(text, words) for text in ("Aa", "Na", "007")] == ["aa", None, "007"]
    later = read_text("n,d\n1.2k,2019-Q3\n1,1/2/45", ReadOptions(formats={"n": number, "d": date}))
    assert [each.missing for each in later.columns] == [1, 1]


def test_a_format_of_the_second_edition_still_moves_times_to_utc():
    form = ColumnFormat("date", edition=2)
    later = read_text("d\n2020-01-31T23:30-02:00\n2024-W05", ReadOptions(formats={"d": form}))["d"]
    assert (iso_date(later.values[0]), later.missing) == ("2020-02-01T01:30:00", 1)
    assert read_measure("2020-01-31T23:30-02:00", form) == later.values[0]


def line(inputs):
    table = {"x": inputs, "y": [5.5, 50.5, 7.5] * 20}
    return tt.train(table, "y", model="linear", task="regression")


def test_a_categorical_is_a_category():
    model = line(pd.Categorical([10, 20, 30] * 20))
    assert model.predict({"x": [10, 20, 30]}) == pytest.approx([5.5, 50.5, 7.5], abs=0.5)


def test_a_code_matches_without_its_leading_zeros():
    model = line(["01420", "00730", "55101"] * 20)
    assert model.predict({"x": 730}) == pytest.approx(50.5, abs=0.5)
    assert model.predict({"x": [730.0, 1420.0]}) == pytest.approx([50.5, 5.5], abs=0.5)


@pytest.mark.parametrize(("spelling", "other"), [("${}", "¥20"), ("{} kg", "20 lb")])
def test_a_value_in_another_currency_or_unit_is_flagged(spelling, other):
    model = line([spelling.format(n) for n in (10, 20, 30)] * 20)
    texts = [other, spelling.format(20), "20", "soon"]
    said = [["x is in another currency or unit than in training"], [], [], ["x is empty"]]
    assert [model.predictions({"x": text}).notes() for text in texts] == said
    assert [model.predictions({"x": texts}).notes(row) for row in range(4)] == said
    assert model.predictions(table_from_columns({"x": [other]})).notes() == said[0]


def test_a_time_is_scored_and_predicted_in_its_own_spelling():
    laps = {"n": range(30), "took": [f"1:{n + 10}:{n * 7 % 9:02}" for n in range(30)]}
    model = tt.load(tt.train(laps, "took", model="linear").to_bytes())
    assert "off by 0:00:03 in took" in model.headline
    assert spell_predictions(model.predictor.target, model.predict({"n": [20]})) == ["1:30:04"]
