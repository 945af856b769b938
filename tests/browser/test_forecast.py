import csv
import io

import pytest
from playwright.sync_api import expect

import tabtrain as tt
from tests.browser.table_support import choose, download, go, pick
from tests.forecasting.test_scenario import shop

HOSTILE = "<img src=x onerror=alert(1)>"

# On a busy machine the run could end before a click from outside the page arrives.
PAUSE_AT_ONCE = """() => new MutationObserver((_, observer) => {
    if (document.documentElement.dataset.run !== "running") return;
    observer.disconnect();
    document.querySelector("[data-action=train]").click();
}).observe(document.documentElement, { attributeFilter: ["data-run"] })"""


def finished(tab):
    tab.settle()
    tab.wait(run="done")
    tab.settle()


def downloaded(tab):
    go(tab, "keep")
    return list(csv.DictReader(io.StringIO(download(tab, "Download as CSV").decode("utf-8-sig"))))


def shops(count, years=3):
    names = [HOSTILE, *(f"shop {number}" for number in range(1, count))]
    rows = [
        f"{name},{2020 + month // 12}-{month % 12 + 1:02}-01,{100 * size + month % 12 + month},7"
        for size, name in enumerate(names, 1)
        for month in range(12 * years)
    ]
    return "\n".join(["shop,month,sales,staff", *rows, "new,2022-12-01,5,1"]).encode()


@pytest.mark.main_job
def test_the_sample_is_forecast_as_in_python(tab):
    finished(tab.open("#/forecast?sample=turnover&horizon=6"))
    expected = tt.forecast(tt.datasets.load("turnover"), horizon=6)
    assert tab.panel("headline") == expected.headline
    expect(tab.page.locator('[data-panel="outlook"] canvas')).to_be_visible()
    rows = downloaded(tab)
    assert [row["month"] for row in rows] == expected.columns()["month"]
    assert [float(row["prediction_high"]) for row in rows] == pytest.approx(
        expected.columns()["prediction_high"], rel=1e-4
    )


def test_many_series_are_searched_chosen_and_reported(tab, tmp_path, monkeypatch, capsys):
    tab.open("#/forecast")
    go(tab, "data")
    pick(tab, "shops.csv", shops(20))
    finished(tab)
    choose(tab, "Column to forecast", "sales")
    finished(tab)
    assert "There are 21 series, by 'shop'" in tab.panel("description")
    choose(tab, "Series", HOSTILE)
    assert tab.panel("chosen").startswith(f"'{HOSTILE}' is forecast")
    tab.type("Find a series", "SHOP 12")
    tab.press("shop 12")
    tab.settle()
    assert tab.panel("chosen").startswith("'shop 12' is forecast")
    assert float(tab.rows("values")[0][1].replace(",", "")) == pytest.approx(1336, rel=0.01)
    tab.type("Find a series", "new")
    assert "a forecast needs 3" in tab.text(".series-list li:not([hidden]) p")

    assert "Total" not in {row["shop"] for row in downloaded(tab)}
    tab.page.get_by_label("Add rows for the total").check()
    assert downloaded(tab)[-1]["shop"] == "Total"
    report = download(tab, "Download a report").decode()
    assert "shops.csv" in report
    assert "No forecast for" in report
    assert HOSTILE not in report
    assert "shop" not in tab.page.url

    (tmp_path / "shops.csv").write_bytes(shops(20))
    monkeypatch.chdir(tmp_path)
    exec(tab.panel("code"), {})
    assert tab.panel("description") in capsys.readouterr().out


def test_a_wrong_choice_is_explained_and_can_be_undone(tab):
    finished(tab.open("#/forecast?sample=turnover"))
    choose(tab, "Column to forecast", "month")
    expect(tab.page.locator(".questions legend")).to_contain_text("does not hold numbers")
    assert tab.panel("headline") == ""
    tab.page.locator(".questions button[value=turnover]").click()
    finished(tab)
    assert "typically off by" in tab.panel("headline")


def test_a_long_run_can_be_paused(tab):
    tab.open("#/forecast")
    go(tab, "data")
    tab.page.evaluate(PAUSE_AT_ONCE)
    pick(tab, "shops.csv", shops(500), settle=False)
    tab.wait(run="paused")
    tab.settle()
    assert tab.panel("headline") == ""
    tab.press("Resume")
    finished(tab)
    assert "of 500 series" in tab.panel("headline")


def test_holidays_are_offered_and_only_then_fetched(new_tab):
    tab = new_tab(locale="de-DE").open("#/forecast")
    pick(tab, "shop.csv", shop()[["day", "sales"]].to_csv(index=False).encode())
    finished(tab)
    tab.wait(offline="ready")
    assert not [path for path in tab.host.requests if "holidays" in path]
    tab.press("Add holidays: Germany")
    finished(tab)
    choose(tab, "Region", "Bayern")
    finished(tab)
    assert tab.page.url.endswith("holidays=DE-BY")
    expect(tab.page.get_by_role("combobox", name="Holidays")).to_have_value("DE")
    expected = tt.forecast(shop()[["day", "sales"]], holidays="DE-BY").columns()["prediction"]
    assert [float(e["prediction"]) for e in downloaded(tab)] == pytest.approx(expected, rel=1e-4)


def test_a_browser_whose_language_is_no_tag_forecasts_without_an_offer(new_tab):
    tab = new_tab()
    tab.page.add_init_script("Object.defineProperty(navigator, 'language', { value: 'C' })")
    tab.open("#/forecast")
    pick(tab, "shop.csv", shop()[["day", "sales"]].to_csv(index=False).encode())
    finished(tab)
    expect(tab.page.locator("[data-action=holidays]")).to_be_hidden()
    choose(tab, "Holidays", "DE")
    finished(tab)
    assert tab.page.url.endswith("holidays=DE")


def test_filling_in_the_coming_periods_moves_the_forecast_and_can_be_undone(tab):
    def first_days():
        finished(tab)
        return [float(row[1]) for row in tab.rows("values")[:3]]

    tab.open("#/forecast?horizon=7")
    pick(tab, "shop.csv", shop().to_csv(index=False).encode())
    choose(tab, "Column to forecast", "sales")
    plain = first_days()
    assert "'promo' and 'price' are not used" in tab.text(".remarks")
    tab.page.get_by_text("Fill in the coming periods of").click()
    second_day = tab.page.get_by_label("Wed 12 Apr")
    second_day.check()
    finished(tab)
    expect(second_day).to_be_focused()
    choose(tab, "Column", "price")
    tab.type("Thu 13 Apr", "cheap")
    expect(tab.page.locator(".coming .problem")).to_contain_text("must be a number")
    tab.type("Thu 13 Apr", "0,3")
    assert first_days() == pytest.approx([150, 200, 170], abs=3)
    expect(second_day).to_have_value("0.5")
    assert "promo" not in tab.page.url
    tab.press("Clear my values")
    assert (first_days(), tab.panel("moved")) == (plain, "")
    tab.press("Undo")
    assert first_days() == pytest.approx([150, 200, 170], abs=3)
