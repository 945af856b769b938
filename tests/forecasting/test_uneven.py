import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tests.forecasting.support import noisy, times


def retail_starts(pattern, first=2015, last=2025):
    """The National Retail Federation's years end on the Saturday nearest 31 January."""
    starts = []
    for year in range(first, last):
        week = pd.date_range(f"{year}-01-29", periods=7)
        weeks = np.cumsum([0, *pattern * (52 // sum(pattern))])[:-1]
        starts += [week[week.day_of_week == 6][0] + pd.Timedelta(weeks=each) for each in weeks]
    return pd.DatetimeIndex(starts)


def twice_a_month(days, months=30):
    firsts = pd.date_range("2021-01-01", periods=months, freq="MS")
    return pd.DatetimeIndex([e.replace(day=min(d, e.days_in_month)) for e in firsts for d in days])


def spelled(dates):
    return list(dates.strftime("%Y-%m-%d"))


@pytest.mark.parametrize("pattern", [(4, 4, 5), (4, 5, 4), (5, 4, 4), (4,), (13,)])
@pytest.mark.parametrize("by_end", [False, True])
def test_a_retail_calendar_goes_on_through_its_53rd_weeks(pattern, by_end):
    starts = retail_starts(pattern)
    dates = starts[1:] - pd.Timedelta(days=1) if by_end else starts[:-1]
    sales = np.diff(starts) / np.timedelta64(1, "D") * noisy(len(dates), noise=0.5)
    known = (dates < "2022-06-01").sum()  # 2017 had a 53rd week, and 2023 will
    table = pd.DataFrame({"date": dates, "y": sales})[:known].drop(5)
    forecast = tt.forecast(table, horizon=len(dates) - known)
    assert times(forecast) == spelled(dates[known:])
    assert forecast.series[0].prediction[:4] == pytest.approx(sales[known:][:4], rel=0.05)
    if len(pattern) > 1:
        freq = forecast.collection.frequency
        assert (freq.is_uneven, freq.dated_by_end) == (True, by_end)


def test_a_price_does_not_grow_with_its_period():
    dates = retail_starts((4, 4, 5), 2019, 2022)
    forecast = tt.forecast({"date": dates[1:-4], "price": noisy(31, noise=0.5)}, horizon=4)
    assert times(forecast) == spelled(dates[-4:])
    assert forecast.series[0].prediction == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize("days", [(1, 15), (1, 16), (15, 31), (10, 25)])
@pytest.mark.parametrize("moved", [False, True])
def test_two_dates_a_month_go_on_though_weekends_move_them(days, moved):
    dates = twice_a_month(days)
    past = dates[:-7] - pd.to_timedelta(
        (dates[:-7].day_of_week - 4).to_numpy().clip(0) * moved, "D"
    )
    forecast = tt.forecast({"date": past, "y": noisy(len(past))}, horizon=7)
    assert times(forecast) == spelled(dates[-7:])
    assert "every half month" in forecast.description
    assert not forecast.notes


def test_half_months_add_up_to_months():
    table = {"date": twice_a_month((1, 16), 12), "y": [50] * 24}
    forecast = tt.forecast(table, every="month", combine="sum", horizon=1)
    assert (times(forecast), forecast.columns()["prediction"]) == (["2022-01-01"], [100])


@pytest.mark.parametrize("step", ["14D", "15D", "28D", "91D", "MS"])
@pytest.mark.parametrize("count", [6, 40])
def test_equal_periods_stay_equal(step, count):
    dates = pd.date_range("2021-02-01", periods=count + 3, freq=step)
    forecast = tt.forecast({"date": dates[:-3], "y": noisy(count)}, horizon=3)
    assert times(forecast) == spelled(dates[-3:])
