import csv
import io
from dataclasses import replace

import holidays
import pytest

import tabtrain as tt
from tabtrain.resources import DATA
from tabtrain.routes.forecast.messages import OfferForecast
from tabtrain.routes.forecast.page.countries import COUNTRIES
from tabtrain.studio.messages import BeginUpload, FetchPiece, MakeReport
from tabtrain.studio.page.report import report_pieces
from tabtrain.studio.sheet.messages import CloseSheet, MakeScript
from tests.engine.support import printed_by
from tests.forecasting.test_scenario import SHOPS
from tests.routes.studio_support import SheetPage

VIEWS = ["sheet", "card", "decisions", "headline", "outlook", "values", "series", "chosen", "code"]
VIEWS += ["coming", "moved", "trend", "week", "year", "holidays", "lifts", "outliers"]
TURNOVER = (DATA / "turnover.csv").read_bytes()
QUERY = {"find": "", "page": "", "chosen": "", "column": ""}


def forecasting(data=TURNOVER, query="horizon=6"):
    return SheetPage(f"#/forecast?{query}", VIEWS).load(data)


def shops(count):
    rows = (
        f"<s{size}>,{2020 + month // 12}-{month % 12 + 1:02}-01,{100 * size + month % 12 + month}"
        for size in range(1, count + 1)
        for month in range(36)
    )
    return "\n".join(["shop,month,sales", *rows, "new,2022-12-01,5"]).encode()


def test_the_page_the_download_and_the_code_give_the_package_s_forecast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.csv").write_bytes(TURNOVER)
    page, expected = forecasting().train(), tt.forecast("shop.csv", horizon=6)
    assert (page.panels["headline"].text, page.last.status) == (expected.headline, "Finished.")
    page.request(OfferForecast(".csv"))
    rows = csv.DictReader(io.StringIO(page.request(FetchPiece("exports", 0)).decode("utf-8-sig")))
    predictions = [float(row["prediction"]) for row in rows]
    assert predictions == pytest.approx(expected.columns()["prediction"], rel=1e-4)
    assert page.request(MakeScript("shop.csv")) == page.panels["code"].text
    assert expected.headline in printed_by(page.panels["code"].text)


def test_no_forecast_outlives_its_settings_or_its_table():
    page = forecasting().train()
    page.open(replace(page.setup, options={"horizon": 3}))
    assert page.panels["values"] is None
    assert len(page.train().panels["values"].rows) == 3
    assert page.load(shops(1)).panels["values"] is None
    page.request(MakeReport())
    assert page.last.problems["exports"] == "There is no forecast yet."
    page.request(CloseSheet())
    assert (page.panels["sheet"], page.panels["code"]) == (None, None)
    assert "no table yet" in page.open(page.setup).train().last.problems[""]


def test_many_series_are_paged_searched_and_reported():
    page = forecasting(shops(11)).train()
    assert page.panels["series"].caption == "1–8 of 13"
    assert page.panels["values"].columns[0] == "Total: sales"
    assert page.ask("series", QUERY | {"page": "9"}).panels["series"].caption == "9–13 of 13"
    (new,) = page.ask("series", QUERY | {"find": " NEW"}).panels["series"].items
    assert not new.has_forecast
    (found,) = page.ask("series", QUERY | {"find": "s7"}).panels["series"].items
    page.ask("series", QUERY | {"chosen": str(found.number)})
    assert page.panels["chosen"].text.startswith("'<s7>' is forecast")
    assert page.panels["values"].columns[0] == page.panels["trend"].y.label == "<s7>: sales"
    report = "".join(report_pieces(page.request(MakeReport()), ""))
    assert ("<h2>&lt;s7&gt;</h2>" in report, "<s7" in report) == (True, False)


def test_an_open_question_gives_no_forecast_until_it_is_answered():
    page = forecasting()
    page.open(replace(page.setup, columns={"target": "month"})).train()
    (question,) = page.panels["decisions"].questions
    assert (page.panels["headline"], page.last.status) == (
        None,
        "Answer the question under Forecast.",
    )
    page.open(replace(page.setup, columns=question.changes[0].options)).train()
    assert "typically off by" in page.panels["headline"].text


def test_a_file_that_reads_two_ways_is_not_forecast():
    data = ("day,sales\n" + "".join(f"{n}/3/2024,{n * n}\n" for n in range(1, 13))).encode()
    page = forecasting(data).train()
    assert "two ways" in page.last.problems[""]
    assert page.load(data, date_order="dmy").open(page.setup).train().panels["outlook"]


def test_a_size_is_refused_before_any_byte_arrives():
    (page := forecasting()).request(BeginUpload("source", "a", 2**33))
    assert "limit" in page.last.problems["source"]


def test_the_page_lists_the_countries_of_the_package():
    assert sorted(holidays.list_supported_countries(include_aliases=False)) == COUNTRIES


def test_values_that_are_filled_in_move_the_forecast_and_reach_the_code_and_the_report():
    page = forecasting(SHOPS.to_csv(index=False).encode())
    chosen = {"target": "sales"}
    page.open(replace(page.setup, columns=chosen)).train()
    coming = page.panels["coming"]
    assert (coming.columns, coming.is_used, page.panels["moved"]) == (
        ["promo", "price"],
        False,
        None,
    )
    row = {coming.time: coming.periods[1], "promo": "on"}
    page.open(replace(page.setup, columns=chosen | {"future": [row]}))
    assert page.panels["outlook"]  # it stays in view meanwhile, but is no longer handed out
    page.request(MakeReport())
    assert page.last.problems["exports"] == "There is no forecast yet."
    assert page.train().panels["coming"].values == ["off", "on", "off", "off", "off", "off"]
    assert page.panels["moved"].text.startswith("With your values")
    assert repr([row]) in page.panels["code"].text
    assert "for 2023-04-12" in "".join(report_pieces(page.request(MakeReport()), ""))
    page.open(replace(page.setup, columns=chosen | {"future": [{"promo": "?"}]})).train()
    assert (page.panels["outlook"], "must be one of" in page.last.problems[""]) == (None, True)


def test_understand_finds_what_the_sample_was_made_with():
    page = forecasting((DATA / "shops.csv").read_bytes(), "holidays=US").train()
    page.ask("series", QUERY | {"chosen": "2"})
    panels = page.panels
    effects = {
        name: effect for name, effect, _ in (*panels["holidays"].rows, *panels["lifts"].rows)
    }
    assert effects["Columbus Day"] == "none clear"
    for name, made in (("Christmas Day", -90), ("promotion: yes", 25)):
        assert float(effects[name][:-1].replace("−", "-")) == pytest.approx(made, abs=4)
    assert panels["week"].summary.startswith("Highest on Sat")
    assert panels["year"].summary.startswith("Highest around Dec")
    assert panels["outliers"].columns[0] == "Riverside: sales"
    assert [row[:2] for row in panels["outliers"].rows] == [["2025-10-14", "30,172"]]
    assert panels["outlook"].y.high < 15_000  # so the freak value does not flatten the chart
