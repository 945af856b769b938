"""What the pages assumed or have to ask, and the clicks that change it."""

import random
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

import tabtrain as tt
from tests.browser.table_support import (
    choose,
    download,
    go,
    pick,
    predict_file,
    rows_of,
    saved_by,
    shop_csv,
    train,
)
from tests.browser.test_every_route import violations
from tests.browser.test_forecast import downloaded, finished
from tests.browser.test_table import HOSTILE, begin
from tests.tables.excel_files import TARGET, write_excel_files

SOURCE = "[data-part=source]"


def assumed(tab, within):
    return tab.page.locator(f"{within} .assumed li")


def change(tab, within, about):
    assumed(tab, within).filter(has_text=about).get_by_role("button").first.click()
    tab.settle()


def with_total(rows=300):
    draw = random.Random(0)
    cells = [(n % 7 + 1, draw.randint(1000, 9000)) for n in range(rows)]
    lines = [f"shop {n % 5},{staff},{sales}" for n, (staff, sales) in enumerate(cells)]
    total = ",".join(map(str, map(sum, zip(*cells, strict=True))))
    return "\n".join(["shop,staff,sales", *lines, f"<b>Chain</b>,{total}"]).encode()


def test_a_clean_table_has_nothing_to_say(tab):
    begin(tab)
    pick(tab, "shop.csv", shop_csv())
    train(tab)
    assert tab.page.locator(".assumed li, .questions fieldset").count() == 0


def test_an_assumption_is_listed_reported_and_reversed(tab):
    begin(tab)
    pick(tab, "chain.csv", with_total())
    assert tab.text(".file-shape") == "300 rows, 3 columns"
    sentence = assumed(tab, SOURCE).locator("p").text_content()
    assert "302" in sentence
    assert violations(tab) == []
    train(tab)
    expect(assumed(tab, "#tab-score").filter(has_text=sentence)).to_be_visible()
    report = download(tab, "Download a report").decode()
    assert "302" in report.partition("What was assumed")[2].partition("Cautions")[0]
    assert "Chain" not in report

    go(tab, "data")
    change(tab, SOURCE, "302")
    assert tab.text(".file-shape") == "301 rows, 3 columns"
    assert "keep_rows=['302']" in tab.panel("code")
    tab.press("Undo the last change")
    tab.settle()
    assert tab.text(".file-shape") == "300 rows, 3 columns"
    expect(tab.page.get_by_text("Undo the last change")).to_be_hidden()

    train(tab)
    change(tab, "#tab-score", "302")
    expect(tab.page.locator("[data-action=train]")).to_be_focused()
    expect(tab.page.locator("[data-action=train]")).to_be_in_viewport()


def test_an_answer_is_used_again_only_where_the_new_file_needs_it(tab):
    def diary(last_day):
        lines = [f"{n % 12 + 1}/{last_day - n % 9}/2024,{n * 7 % 30}" for n in range(30)]
        return "\n".join(["day,steps", *lines]).encode()

    begin(tab)
    pick(tab, "first.csv", diary(12))
    tab.page.locator(".questions button[value=dmy]").click()
    tab.settle()
    pick(tab, "also open.csv", diary(11))
    assert "date_order='dmy'" in tab.panel("code")
    pick(tab, "month first.csv", diary(28))
    assert "date_order" not in tab.panel("code")
    assert tab.page.locator(".questions fieldset, .sheet-rows .unreadable").count() == 0


def test_any_row_is_reached_skipped_and_kept(tab):
    begin(tab)
    pick(tab, "chain.csv", with_total())
    tab.page.get_by_label("Go to row").fill("150")
    tab.press("Go")
    tab.press("Skip it")
    tab.settle()
    assert tab.text(".file-shape") == "299 rows, 3 columns"
    expect(tab.page.locator('[data-number="150"] .mark')).to_have_text("Skipped: your choice")
    train(tab)
    assert b"rows skipped by choice: 150" in download(tab, "Download a report")
    go(tab, "data")
    tab.press("Row 150")
    tab.press("Keep it")
    tab.settle()
    assert tab.text(".file-shape") == "300 rows, 3 columns"
    tab.page.get_by_role("button", name="Show rows 161 to").click()
    tab.press("Row 170")
    tab.press("Skip it")
    tab.settle()

    pick(tab, "next month.csv", with_total(310))
    assert tab.text(".file-shape") == "310 rows, 3 columns"


def test_the_split_is_changed_beside_the_score(tab):
    draw = random.Random(0)
    levels = [draw.gauss(0, 9) for _ in range(60)]
    lines = [
        f"p{n % 60},{(x := draw.gauss(0, 1)):.3f},{levels[n % 60] + x + draw.gauss(0, 1):.2f}"
        for n in range(360)
    ]
    begin(tab)
    name = HOSTILE.replace('"', "")
    pick(tab, "marks.csv", "\n".join([f"{name},x,y", *lines]).encode())
    train(tab)
    by_pupil = tab.value("test-error")
    change(tab, "#tab-score", "whole groups")
    train(tab)
    assert tab.value("test-error") < by_pupil / 3


def test_a_typed_dash_is_filled_only_when_chosen(tab):
    begin(tab)
    pick(tab, "stock.csv", shop_csv() + b"5,red,\r\n6,red,-\r\n")
    train(tab)
    go(tab, "predict", "blanks")

    def last_two():
        rows = rows_of(saved_by(tab, lambda: tab.press("Download it filled")))[-2:]
        return [row["filled"] for row in rows], rows[-1]["price"].lstrip("'")

    assert last_two() == (["yes", ""], "-")
    change(tab, "[data-part=fill]", "'-'")
    filled, price = last_two()
    assert (filled, float(price)) == (["yes", "yes"], pytest.approx(12, abs=1))


def test_excels_files_predict_on_the_page_as_in_python(tab, tmp_path):
    workbook, files, rows = write_excel_files(tmp_path)
    begin(tab)
    pick(tab, workbook.name, workbook.read_bytes())
    choose(tab, "Target", TARGET)
    train(tab)
    (tmp_path / "model").write_bytes(download(tab, "Download the model"))
    right = tt.load(tmp_path / "model").predict(rows)
    for country, path in files.items():
        separator = ";" if country == "de" else ","
        found = rows_of(predict_file(tab, path.read_bytes()), separator)
        values = [float(row["prediction"].replace(",", ".")) for row in found]
        assert values == pytest.approx(right, rel=1e-5)

    # One row leaves its date open, and the answer must not settle the next file.
    header = files["us"].read_bytes().splitlines()[0]
    for _ in range(2):
        pick(tab, "one.csv", header + b"\n3/4/2024,West,5,900,5%,2.5", "Predict a file")
        answer = tab.page.locator("[data-part=batch] .questions button[value=dmy]")
        (found,) = rows_of(saved_by(tab, answer.click))
    row = dict(zip(rows[0], [date(2024, 4, 3), "West", 5, 900, 0.05, 2.5], strict=True))
    assert float(found["prediction"]) == pytest.approx(tt.load(tmp_path / "model").predict(row))


def tickets(names):
    draw, first = random.Random(0), date(2024, 1, 1)
    days = [first + timedelta(n) for n in range(90) for _ in range(draw.randint(9, 11))]
    return "\n".join([names, *(f"{day},{draw.randint(8, 12)}" for day in days)]).encode()


def test_a_forecast_asks_how_to_combine_rows_for_each_table(tab):
    tab.open("#/forecast")
    for names, answer, about in (("day,amount", "sum", 100), ("when,stars", "mean", 10)):
        go(tab, "data")
        pick(tab, "rows.csv", tickets(names))
        finished(tab)
        assert (tab.panel("headline"), violations(tab)) == ("", [])
        tab.page.locator(f".questions button[value={answer}]").click()
        finished(tab)
        assert float(downloaded(tab)[0]["prediction"]) == pytest.approx(about, rel=0.15)
        assert tab.page.url.endswith("#/forecast")  # or a reload would answer for any file


def test_a_forecasts_answer_outlasts_another_route_but_not_its_column(tab):
    rows = tickets("day,paid").decode().splitlines()
    lines = [f"{row},{n * n % 5 + 1 if n else 'rating'}" for n, row in enumerate(rows)]
    tab.open("#/forecast")
    go(tab, "data")
    pick(tab, "rated.csv", "\n".join(lines).encode())
    choose(tab, "Column to forecast", "1")
    question = tab.page.locator(".questions button[value=sum]")
    question.click()
    finished(tab)
    tab.open("#/table").open("#/forecast")
    expect(tab.page.locator("[data-setting=combine] select")).to_have_value("sum")
    choose(tab, "Column to forecast", "2")
    expect(question).to_be_visible()
