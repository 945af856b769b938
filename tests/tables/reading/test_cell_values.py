import datetime
import math
import subprocess
import sys

import numpy as np
import pytest

from tabtrain.errors import TabtrainError
from tabtrain.tables.parsing.dates import parse_date
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.parsing.numerals import parse_number
from tabtrain.tables.parsing.scalars import read_category, read_measure
from tabtrain.tables.reading import ReadOptions, read_text
from tabtrain.tables.table import iso_date


def column_of(texts, kind, **options):
    """Enough copies of each cell to go through numpy."""
    rows = "".join(f'"{text}",k\n' for text in texts * 60)
    return read_text("x,y\n" + rows, ReadOptions(kinds={"x": kind}, **options))["x"]


# fmt: off
NUMBERS = [
    ("1234.5", ".", 1234.5), ("-.5", ".", -0.5), ("+3504.", ".", 3504), ("1.5E-3", ".", 0.0015),
    ("1,234,567.25", ".", 1234567.25), ("1.234.567,25", ",", 1234567.25), (",5", ",", 0.5),
    ("1\u202f234,5", ",", 1234.5), ("1'234.5", ".", 1234.5), ("12,34,567", ".", 1234567),
    ("$32,370.00 ", ".", 32370), ("($4,533.75)", ".", -4533.75), ("$ (4.50)", ".", -4.5),
    ("-$5", ".", -5), ("$-5", ".", -5), (" $-   ", ".", 0), ("12,50 €", ",", 12.5),
    ("CHF 20", ".", 20), ("R$ 1.200,00", ",", 1200), ("12.3%", ".", 0.123), ("(7 %)", ".", -0.07),
    ("−4", ".", -4), ("4-", ".", -4), ("'42", ".", 42), ("１２.５", ".", 12.5),
    ("9007199254740993", ".", 9007199254740992),
    ("2.2250738585072011e-308", ".", 2.225073858507201e-308),
]
DATES = [
    ("2020-01-31", "2020-01-31"), ("2020/1/31", "2020-01-31"), ("31.01.2020", "2020-01-31"),
    ("31/1/20", "2020-01-31"), ("31-Jan-99", "1999-01-31"), ("31JAN2020", "2020-01-31"),
    ("January 31st, 2020", "2020-01-31"), ("Fri, 31 Jan 2020", "2020-01-31"),
    ("31. März 2020", "2020-03-31"), ("3 de agosto de 2020", "2020-08-03"),
    ("2020-02", "2020-02-01"),
    ("Feb-20", "2020-02-01"),
    ("Feb 2020", "2020-02-01"), ("2020年1月31日", "2020-01-31"), ("20200131", "2020-01-31"),
    ("2000-02-29", "2000-02-29"), ("1900-03-01", "1900-03-01"),
    ("2020-01-31 13:45", "2020-01-31T13:45:00"), ("31/01/2020 12:05 AM", "2020-01-31T00:05:00"),
    ("31/01/2020 1:05:09 pm", "2020-01-31T13:05:09"),
    ("2020-01-31T13:45:10.25Z", "2020-01-31T13:45:10.250000"),
    ("2020-01-31T23:30:00-02:00", "2020-01-31T23:30:00"),
]
# fmt: on


@pytest.mark.parametrize(("text", "decimal", "expected"), NUMBERS)
def test_number_spellings(text, decimal, expected):
    assert parse_number(text, decimal) == expected
    assert set(column_of([text], "number", decimal=decimal).values) == {expected}


@pytest.mark.parametrize(
    "text", ["", "-", "1_000", "inf", "1e999", "1,23", "1.2.3", "--1", "(1", "1 2", "0x1F", "5%$"]
)
def test_not_numbers(text):
    assert math.isnan(parse_number(text, "."))


@pytest.mark.parametrize(("text", "expected"), DATES)
def test_date_spellings(text, expected):
    days = parse_date(text, "dmy")
    assert iso_date(days) == expected
    assert set(column_of([text], "date", date_order="dmy").values) == {days}


@pytest.mark.parametrize(
    "text", ["2021-02-29", "1900-02-29", "2020-13-01", "31/04/2020", "5 Foo 2020", "0000-00-00"]
)
def test_not_dates(text):
    assert math.isnan(parse_date(text, "dmy"))


def test_every_day_of_three_centuries():
    days = np.arange(-26_000, 84_000)
    text = "day\n" + "\n".join(days.astype("datetime64[D]").astype(str))
    assert np.array_equal(read_text(text)["day"].values, days)


def test_every_iso_week_of_three_decades():
    days = [datetime.date(2000, 1, 1) + datetime.timedelta(n) for n in range(11_000)]
    read = read_text("day\n" + "\n".join(day.strftime("%G-W%V-%u") for day in days))["day"]
    assert [*map(iso_date, read.values)] == [*map(str, days)]
    for text in ("2021-W53", "2021-W00", "2021-W05-8"):
        assert math.isnan(parse_date(text, "dmy"))


def test_raw_values_are_read_by_the_format():
    german = ColumnFormat("number", decimal=",", missing=("-200",))
    assert read_measure("1.234", german) == 1234
    assert read_measure(1.234, german) == 1.234
    assert read_measure("2.5", german) == 2.5
    for absent in (None, "n/a", "-200,0", -200, math.nan, math.inf, "abc"):
        assert math.isnan(read_measure(absent, german))
    american = ColumnFormat("date", date_order="mdy")
    assert read_measure("01/02/1970", american) == 1
    assert read_measure(datetime.datetime(1970, 1, 2, 12), american) == 1.5
    assert read_measure("19700103", american) == 2
    assert read_measure(25_572, american) == 3
    with pytest.raises(TabtrainError, match="ambiguous"):
        read_measure("01/02/1970", ColumnFormat("date"))


def test_raw_categories_are_read_by_the_format():
    plain, yes_no = ColumnFormat("category"), ColumnFormat("category", yes_no=True)
    assert read_category(" Dark  RED", plain) == read_category("dark red", plain)
    assert read_category(3.0, plain) == read_category("3", plain) == read_category("3.0", plain)
    assert read_category("NA", plain) is None
    assert read_category("NA", ColumnFormat("category", kept=("na",))) == "na"
    assert {read_category(each, yes_no) for each in (True, "Y", "TRUE", 1)} == {"yes"}


def test_cell_parsers_need_none_of_the_reader():
    script = "import sys, tabtrain.tables.parsing.scalars; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tabtrain.tables.cells", "tabtrain.tables.table"} & set(loaded)
