"""Tables that cannot be shipped. Set TABTRAIN_TABLES to a folder of them to run these."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from tabtrain.tables.reading import read_table
from tests.tables.reading.support import spelled_rows

FOLDER = Path(os.environ.get("TABTRAIN_TABLES", Path(__file__).parents[4] / "shared" / "tables"))
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="TABTRAIN_TABLES is not set")


def read(name):
    return read_table((FOLDER / name).read_bytes())


@pytest.mark.parametrize(
    ("name", "rows", "kinds"),
    [
        ("clean/titanic.csv", 891, "nnntcnnntntc"),
        ("clean/adult.data", 32561, "ncncncccccnnncc"),
        ("clean/winequality-red.csv", 1599, "n" * 12),
        ("messy/AirQualityUCI.csv", 9357, "dc" + "n" * 13),
        ("messy/worldbank_population.csv", 264, "ttcc" + "n" * 57 + "t"),
        ("messy/montreal_bikes_latin1.csv", 310, "dntnnnnnnt"),
        ("messy/auto-mpg.data", 398, "nnnnnnnnt"),
        ("messy/forestfires_two_sheets.xlsx", 517, "nncc" + "n" * 9),
        ("messy/forestfires_word_Missing.csv", 517, "nncc" + "n" * 9),
    ],
)
def test_rows_and_kinds(name, rows, kinds):
    table = read(name)
    assert (table.rows, "".join(column.kind[0] for column in table.columns)) == (rows, kinds)


def test_currency_text_equals_its_workbook():
    book, text = read("messy/financial_sample.xlsx"), read("messy/financial_sample_currency.csv")
    for stored, spelled in zip(book.columns, text.columns, strict=True):
        assert (stored.name, stored.levels) == (spelled.name, spelled.levels)
        np.testing.assert_allclose(stored.values, spelled.values, rtol=0, atol=0.0051)


def test_csv_spectrum():
    paths = sorted(FOLDER.glob("csv-spectrum/json/*.json"))
    assert paths
    for path in paths:
        table = read(f"csv-spectrum/csvs/{path.stem}.csv")
        rows = [dict(zip(table.names, row, strict=True)) for row in spelled_rows(table)]
        assert rows == json.loads(path.read_bytes())
