"""Tables as people keep them become the right series."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tests.forecasting.support import MONTHS, noisy, times


def opening_hours():
    hours = pd.date_range("2024-01-01", "2024-02-02 23:00", freq="h")
    return hours[(hours.hour >= 9) & (hours.hour < 17) & (hours.day_of_week < 5)]


@pytest.mark.parametrize(
    ("dates", "every", "following"),
    [
        (
            pd.date_range("2024-01-01", periods=95, freq="h"),
            "hour",
            ["2024-01-04 23:00", "2024-01-05 00:00"],
        ),
        (opening_hours(), "hour", ["2024-02-05 09:00", "2024-02-05 10:00"]),
        (pd.date_range("2024-01-01", periods=59), "day", ["2024-02-29", "2024-03-01"]),
        (pd.bdate_range("2024-01-01", periods=39), "working day", ["2024-02-23", "2024-02-26"]),
        (pd.date_range("2024-01-07", periods=30, freq="W"), "week", ["2024-08-04", "2024-08-11"]),
        (
            pd.date_range("2024-01-05", periods=9, freq="28D"),
            "28 days",
            ["2024-09-13", "2024-10-11"],
        ),
        (MONTHS, "month", ["2024-01-01", "2024-02-01"]),
        (MONTHS + pd.Timedelta(days=14), "month", ["2024-01-15", "2024-02-15"]),
        (MONTHS + pd.offsets.MonthEnd(), "month", ["2024-01-31", "2024-02-29"]),
        (MONTHS + pd.offsets.BMonthEnd(), "month", ["2024-01-31", "2024-02-29"]),
        (
            pd.date_range("2019-03-31", periods=13, freq="QE"),
            "quarter",
            ["2022-06-30", "2022-09-30"],
        ),
        (pd.date_range("2001-06-30", periods=9, freq="12ME"), "year", ["2010-06-30", "2011-06-30"]),
        (np.arange(2001, 2020), "year", ["2020", "2021"]),
        (np.array(MONTHS.strftime("%Y%m"), int), "month", ["2024-01-01", "2024-02-01"]),
        (np.arange(45_292, 45_400, 7), "week", ["2024-04-22", "2024-04-29"]),
        (np.arange(1, 31), "step", ["31", "32"]),
    ],
)
def test_the_calendar_goes_on_as_the_file_keeps_it(dates, every, following):
    forecast = tt.forecast({"period": dates, "y": noisy(len(dates))}, "y", horizon=2)
    assert f"every {every}," in forecast.description
    assert times(forecast) == following


def test_order_and_layout_do_not_change_the_forecast():
    values = (noisy(48) + 20 * (MONTHS.month == 12)).round(1)
    clean = pd.DataFrame({"date": MONTHS, "y": values})
    grid = pd.DataFrame(values.reshape(4, 12), columns=MONTHS[:12].strftime("%b"))
    layouts = [
        clean.sample(frac=1, random_state=0),
        clean.set_index("date")["y"],
        clean.set_index("date").to_period("M"),
        {"Year": MONTHS.year, "Month": MONTHS.month_name(), "y": values},
        {"year": MONTHS.year, "month": MONTHS.month, "y": values},
        grid.assign(Year=range(2020, 2024)),
        {"shop": ["a"]} | dict(zip(MONTHS.strftime("%b %Y"), values[:, None], strict=True)),
        pd.concat([clean, clean[7:8]]),  # a row that was pasted twice
        pd.concat([clean, clean[7:8].assign(date=pd.Timestamp("2202-08-01"))]),
    ]
    expected = tt.forecast(clean, "y")
    for layout in layouts:
        forecast = tt.forecast(layout, "y")
        assert forecast.columns()["prediction"] == expected.columns()["prediction"]
        assert times(forecast) == times(expected)


def test_a_date_and_a_time_of_day_join(tmp_path):
    hours = pd.date_range("2024-03-20", periods=72, freq="h")
    rows = [
        f"{hour:%d/%m/%Y},{hour:%H:%M},{value:.1f}"
        for hour, value in zip(hours, noisy(72), strict=True)
    ]
    (tmp_path / "air.csv").write_text("\n".join(["Date,Time,y", *rows]))
    assert times(tt.forecast(tmp_path / "air.csv"))[:2] == ["2024-03-23 00:00", "2024-03-23 01:00"]


def test_a_gap_is_not_a_zero():
    kept = np.arange(48) % 5 != 2
    forecast = tt.forecast({"date": MONTHS[kept], "y": noisy(48)[kept]}, "y")
    assert forecast.series[0].prediction == pytest.approx(100, abs=4)
    assert "Gaps are bridged, not taken for zeros: 9 months." in forecast.notes


def sales(days, count=4000):
    random = np.random.default_rng(1)
    moments = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.uniform(0, days, count), "D")
    return {"when": moments.round("s"), "amount": random.gamma(4, 5, count).round(2)}


def test_transactions_are_summed_and_an_unfinished_month_is_no_collapse():
    table = sales(days=740)  # ends on 10 January
    daily, monthly = (tt.forecast(table, every=each, combine="sum") for each in (None, "month"))
    assert daily.series[0].prediction.mean() == pytest.approx(4000 * 20 / 740, rel=0.15)
    assert times(monthly)[0] == "2024-01-01"
    assert monthly.series[0].prediction.mean() == pytest.approx(4000 * 20 / 740 * 30.4, rel=0.1)
    assert [each.topic for each in monthly.assumptions] == ["last period"]


def test_readings_of_a_level_stay_at_that_level():
    moments = pd.date_range("2024-01-01", periods=1200, freq="10min")
    heat = 20 + 5 * np.sin(np.arange(1200) / 144 * 2 * np.pi) + noisy(1200, 0, 0.2)
    forecast = tt.forecast({"time": moments, "heat": heat}, "heat")
    assert forecast.series[0].prediction == pytest.approx(heat[-144:-96], abs=1)


def test_a_collapse_in_the_last_total_stays():
    forecast = tt.forecast({"date": MONTHS, "y": noisy(48) * np.where(np.arange(48) == 47, 0.4, 1)})
    assert forecast.series[0].history.values[-1] == pytest.approx(40, abs=3)
    assert (times(forecast)[0], forecast.assumptions) == ("2024-01-01", ())


def test_each_series_is_forecast_as_if_alone_and_a_bad_one_stops_no_other():
    lengths = {"long": 48, "short": 7, "tiny": 2}
    parts = [
        pd.DataFrame({"date": MONTHS[-count:], "shop": shop, "y": noisy(count, 10 * count, 1)})
        for shop, count in lengths.items()
    ]
    forecast = tt.forecast(pd.concat(parts), "y", horizon=3)
    assert list(forecast.columns())[:2] == ["shop", "date"]
    assert forecast.refusals == [
        "No forecast for 'tiny'. It has values for 2 months, and a forecast needs 3."
    ]
    for together, part in zip(forecast.series, parts[:2], strict=True):
        (alone,) = tt.forecast(part, "y", horizon=3).series
        assert together.prediction == pytest.approx(alone.prediction, rel=1e-5)
        assert together.high == pytest.approx(alone.high, rel=1e-5)


def test_counts_without_a_row_for_zero():
    counts = np.random.default_rng(2).poisson(0.6, (20, 48))
    items, months = np.nonzero(counts)
    table = {"item": items, "date": MONTHS[months], "sold": counts[items, months]}
    forecast = tt.forecast(table, "sold", by="item")
    assert np.mean(forecast.columns()["prediction"]) == pytest.approx(0.6, abs=0.15)
    assert set(times(forecast)) == {f"2024-{month:02}-01" for month in range(1, 13)}


def test_columns_that_are_known_ahead_are_used(tmp_path):
    random = np.random.default_rng(3)
    promotion, price = random.random(48) < 0.25, random.uniform(8, 12, 48).round(2)
    promotion[-4:] = False, True, False, False
    truth = 500 + 80 * promotion - 15 * price
    sold = np.where(np.arange(48) < 44, truth + random.normal(0, 3, 48), np.nan)
    table = {"date": MONTHS, "offer": np.where(promotion, "yes", "no"), "price": price}
    pd.DataFrame(table | {"visits": sold * 2, "sold": sold}).to_csv(tmp_path / "t.csv", index=False)
    forecast = tt.forecast(tmp_path / "t.csv", "sold")
    assert forecast.series[0].prediction == pytest.approx(truth[-4:], abs=8)
    assert "It uses 'offer' and 'price', known ahead." in forecast.description


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"a": [1.5, 2.5, 9.1], "y": [1, 2, 3]}, {}, "No column holds dates"),
        ({"year": [2020, 2021], "y": [1, 2]}, {}, "a forecast needs 3"),
        ({"year": [2020] * 4, "y": [1, 2, 3, 4]}, {}, "two different times"),
        ({"date": MONTHS, "y": ["a", "b"] * 24}, {}, "does not hold numbers"),
        ({"date": MONTHS, "y": noisy(48)}, {"every": "day"}, "not dated finely enough"),
        ({"date": MONTHS, "y": noisy(48)}, {"horizon": 10**6}, "the limit is 1,000"),
        ({"date": MONTHS, "y": noisy(48)}, {"horizon": 0}, "at least 1"),
        ({"date": MONTHS, "y": noisy(48)}, {"by": "y"}, "different columns"),
        ({"date": MONTHS, "y": noisy(48)}, {"time": "when"}, "no column named 'when'"),
    ],
)
def test_what_cannot_be_forecast_is_explained(table, options, cause):
    with pytest.raises(tt.TabtrainError, match=cause):
        tt.forecast(table, "y", **options)
