"""The ranked list, and a workbook that comes back whole."""

import io

import openpyxl
from playwright.sync_api import expect

from tests.browser.table_support import choose, go, pick, predict_file, saved_by, train
from tests.browser.test_every_route import violations

NAME = "=<b>x</b>"


def customers():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["name", "calls", "left"])
    for row in range(60):
        calls = row * 7 % 60
        left = "yes" if calls + 9 * (row % 3) > 50 else "no"
        book.active.append([f"{NAME}{row}", calls, None if row == 8 else left])
        book.active.cell(row + 2, 1).data_type = "s"
    book.create_sheet("Notes")["A1"] = "=COUNTA(Sheet!C:C)"
    book.save(data)
    return data.getvalue()


def opened(data):
    sheet, notes = openpyxl.load_workbook(io.BytesIO(data))
    assert notes["A1"].value == "=COUNTA(Sheet!C:C)"
    return sheet


def test_a_workbook_is_filled_predicted_and_ranked(tab):
    tab.open("#/table?model=linear")
    go(tab, "data")
    pick(tab, "customers.xlsx", customers())
    go(tab, "train")
    choose(tab, "Target", "left")
    choose(tab, "Class to look for", "no")
    train(tab)
    go(tab, "predict", "blanks")
    filled = opened(saved_by(tab, lambda: tab.press("Download it filled")))
    assert (filled["C10"].value, filled["F1"].value) == ("yes", "filled_probability_no")

    assert opened(predict_file(tab, customers(), "new.xlsx"))["D1"].value == "prediction"
    lines = tab.page.locator("[data-part=ranked] tbody tr")
    expect(lines.first).to_contain_text(f"{NAME}0")
    choose(tab, "Rank by", "yes")
    lines.nth(3).click()
    expect(tab.page.locator("[data-panel=ranked_row]")).to_contain_text("Rank 4 is row 10 ")
    assert violations(tab) == []

    tab.page.get_by_label("Rows from the top").fill("2")
    data = saved_by(tab, lambda: tab.press("Download the list"))
    _, *listed = openpyxl.load_workbook(io.BytesIO(data)).active.rows
    found = [(name.value, name.data_type, rank.value) for name, _, _, rank, *_ in listed]
    assert found == [(f"{NAME}17", "s", 1), (f"{NAME}34", "s", 2)]
