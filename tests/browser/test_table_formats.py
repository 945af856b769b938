"""The reader's libraries reach the browser when a file first needs them."""

import gzip

from tests.browser.table_support import cards, go, pick, predict_file, train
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


def test_times_are_shown_and_predicted_in_their_own_spelling(tab):
    minutes = [n * 7 % 40 for n in range(40)]
    rows = "".join(f"09:{n:02},1:{n + 10}:{n * 7 % 9:02}\n" for n in minutes)
    tab.open("#/table?model=linear")
    go(tab, "data")
    pick(tab, "laps.csv", f"start,took\n{rows}".encode())
    assert cards(tab)["start"][2] == "09:00 to 09:39"
    assert "off by 0:00:0" in train(tab)
    assert b"09:20,1:30:04" in predict_file(tab, b"start\n09:20\n")
    go(tab, "predict", "row")
    assert tab.text("output[name=prediction]") == "1:30:04"
