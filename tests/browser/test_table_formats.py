"""The reader's libraries reach the browser when a file first needs them."""

import gzip

from tests.browser.table_support import cards, go, pick
from tests.tables.reading.support import xls


def test_a_gzipped_legacy_text_and_an_xls_workbook(tab):
    rows = [["город", "цена"], *([("Самара", "Казань")[n % 2], n] for n in range(12))]
    text = "\n".join(f"{town};{price}" for town, price in rows)
    tab.open("#/table")
    go(tab, "data")
    for name, data in (
        ("a.csv.gz", gzip.compress(text.encode("cp1251"))),
        ("b.xls", xls({"S": rows[:9]})),
    ):
        pick(tab, name, data)
        assert cards(tab)["город"][2] == "2 values: Казань, Самара"
    assert tab.text(".file-shape") == "8 rows, 2 columns"
