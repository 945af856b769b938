"""Holidays, dates and days of the month count as far as the history bears them out."""

import numpy as np
import pandas as pd
import pytest

from tests.forecasting.support import ahead, forecast_of, trade

THANKSGIVINGS = pd.to_datetime(["2020-11-26", "2021-11-25", "2022-11-24", "2023-11-23"])
DAY = pd.Timedelta(days=1)


def with_thanksgiving(last="2024-11-15"):
    sales = trade("2020-01-01", last)
    sales[THANKSGIVINGS] *= 0.2
    sales[THANKSGIVINGS + DAY] *= 2
    return sales


def test_a_moving_holiday_and_the_day_after_need_their_country():
    sales = with_thanksgiving()
    days = ahead(sales, holidays="US")["2024-11-27":"2024-11-30"]
    assert days.tolist() == pytest.approx([1000, 200, 2400, 1500], rel=0.1)
    assert ahead(sales)["2024-11-28"] == pytest.approx(1000, rel=0.1)


def test_freaks_that_return_each_year_ask_for_a_country():
    sales, once = with_thanksgiving(), trade("2020-01-01", "2024-11-15")
    once.iloc[[500, 900]] *= 9
    assert "choose a country (holidays" in forecast_of(sales).notes[-1]
    assert not forecast_of(sales, holidays="US").notes
    assert forecast_of(sales[:"2022-11-01"]).assumptions[0].topic == "spikes"
    assert [each.topic for each in forecast_of(once).notes] == ["outliers"]


def test_a_holiday_s_effect_has_an_interval_and_others_have_none_to_speak_of():
    (series,) = forecast_of(with_thanksgiving(), holidays="US").series
    effects = {each.name: each for each in series.findings.effects}
    feast = effects.pop("Thanksgiving Day")
    assert -0.9 < feast.low < feast.size < feast.high < -0.7
    assert effects.pop("The day after Thanksgiving Day").size == pytest.approx(1, abs=0.15)
    assert max(abs(each.size) for each in effects.values()) < 0.08


def test_holidays_that_made_no_difference_make_none():
    sales = trade("2020-01-01", "2024-12-15")
    assert ahead(sales, holidays="US").tolist() == pytest.approx(ahead(sales).tolist(), rel=0.04)


def test_the_week_that_holds_a_holiday():
    weeks, easters = (
        pd.date_range("2018-01-01", "2024-03-04", freq="7D"),
        ["2018-03-26", "2019-04-15", "2020-04-06", "2021-03-29", "2022-04-11", "2023-04-03"],
    )
    sales = pd.Series(np.random.default_rng(0).normal(1000, 20, len(weeks)), weeks)
    sales[pd.to_datetime(easters)] *= 1.5
    found = ahead(sales, holidays="GB")["2024-03-18":"2024-04-15"]
    assert found.tolist() == pytest.approx([1000, 1500, 1000, 1000, 1000], rel=0.06)


def test_a_holiday_s_hours_are_a_sunday_s():
    hours = pd.date_range("2023-05-01", "2024-05-26 23:00", freq="h")
    off = ["05-29", "06-19", "07-04", "09-04", "11-23", "12-25"]
    is_off = (hours.day_of_week > 4) | hours.strftime("%m-%d").isin(off)
    load = 100 + 200 * (~is_off & hours.hour.isin(range(8, 18)))
    load = pd.Series(np.random.default_rng(0).normal(load, 5), hours)
    noons = ahead(load, holidays="US").at_time("12:00")
    assert noons.tolist() == pytest.approx([100, 300], abs=30)


@pytest.mark.parametrize(("years", "expected"), [([2020, 2021, 2022], 0), ([2021], 1000)])
def test_a_date_is_learned_if_it_stood_out_every_year(years, expected):
    sales = trade("2020-12-01", "2023-12-13")
    sales[pd.to_datetime([f"{year}-12-25" for year in years])] = 0
    found = ahead(sales)["2023-12-24":"2023-12-26"]
    assert found.tolist() == pytest.approx([800, expected, 1000], abs=60)


@pytest.mark.parametrize(
    ("which", "busy"), [("is_month_start", "2024-03-01"), ("is_month_end", "2024-02-29")]
)
def test_a_day_of_the_month_is_learned(which, busy):
    calls = trade("2021-06-01", "2024-02-19")
    expected = trade("2024-02-20", "2024-03-18", noise=0)
    calls[getattr(calls.index, which)] *= 3
    expected[busy] *= 3
    assert ahead(calls).tolist() == pytest.approx(expected.tolist(), rel=0.06)


def test_quarters_ends_are_not_taken_for_every_month_s():
    sales = trade("2022-01-01", "2024-09-12", noise=0.06)
    sales[sales.index.is_quarter_end] *= 4
    findings = forecast_of(sales).series[0].findings
    ends = {"31 March", "30 June", "30 September", "31 December"}
    assert ({each.name for each in findings.effects}, findings.outliers) == (ends, [])


def test_days_without_a_row_can_be_said_to_be_shut():
    sales = trade("2021-01-01", "2024-12-10")
    is_shut = sales.index.strftime("%m-%d") == "12-25"
    assert "shut, sum each day's rows (combine='sum')" in forecast_of(sales[~is_shut]).notes[0]
    assert ahead(sales[~is_shut], combine="sum")["2024-12-25"] < 50
    assert "shut" not in forecast_of(sales.mask(is_shut)).notes[0]


def test_the_claimed_error_is_that_of_the_season_ahead():
    sales = trade("2019-01-01", "2023-12-28")
    in_december = sales.index.month == 12
    sales[in_december] *= np.random.default_rng(1).uniform(0.6, 1.4, in_december.sum())
    december, june = (forecast_of(sales[:last]) for last in ("2023-11-30", "2023-05-31"))
    real = np.abs(december.series[0].prediction - sales["2023-12-01":]).mean()
    assert december.score.error == pytest.approx(real, rel=0.35)
    assert june.score.error < 0.3 * real
    (series,) = december.series
    assert sales["2023-12-01":].between(series.low, series.high).mean() > 0.75
    assert not series.findings.outliers


def test_a_backtest_knows_no_later_holiday():
    sales = with_thanksgiving("2023-12-10")
    (whole,) = forecast_of(sales, holidays="US").series
    for back in (18, 364):
        cut = ahead(sales[:-back], holidays="US")
        assert cut.tolist() == pytest.approx(whole.backtests[back], rel=0.02)
        changed = pd.concat([sales[:-back], 9 * sales[-back:]])
        (other,) = forecast_of(changed, holidays="US").series
        assert other.backtests[back] == pytest.approx(whole.backtests[back], rel=1e-6)
