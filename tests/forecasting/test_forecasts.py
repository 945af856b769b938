"""Forecasts are good, their claims hold on what comes next, and they never see it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabtrain as tt


def monthly(values):
    values = np.atleast_2d(values)
    months = pd.date_range("2000-01-01", periods=values.shape[1], freq="MS")
    names = np.repeat([f"s{at}" for at in range(len(values))], len(months))
    return {"name": names, "date": np.tile(months, len(values)), "y": values.ravel()}


def drawn(kind, count, length):
    random, time = np.random.default_rng(5), np.arange(length)
    noise, season = random.normal(size=(count, length)), np.sin(time * np.pi / 6)
    return {
        "seasonal": 100 + 0.3 * time + 20 * season + 4 * noise,
        "growing": 50 * np.exp(0.01 * time + 0.2 * season + 0.05 * noise),
        "walk": noise.cumsum(axis=1),
        "noise": 10 + noise,
        "sparse": random.poisson(0.5, (count, length)) * 1.0,
    }[kind]


def test_no_value_after_an_origin_changes_the_forecast_made_there():
    values = drawn("growing", 1, 96)[0]
    (whole,) = tt.forecast(monthly(values), "y").series
    assert len(whole.backtests) == 8
    for back, tried in whole.backtests.items():
        other_future = np.concatenate([values[:-back], -1000 * values[-back:][::-1]])
        (changed,) = tt.forecast(monthly(other_future), "y").series
        (cut,) = tt.forecast(monthly(values[:-back]), "y").series
        assert changed.backtests[back].tolist() == tried.tolist()
        assert cut.prediction == pytest.approx(tried, rel=1e-5)
        assert changed.prediction[0] != pytest.approx(whole.prediction[0], rel=0.5)


@pytest.mark.parametrize("kind", ["seasonal", "growing", "walk", "noise", "sparse"])
def test_the_claimed_error_and_the_band_hold_on_what_comes_next(kind):
    values = drawn(kind, 100, 96)
    forecast, future = tt.forecast(monthly(values[:, :84]), "y"), values[:, 84:]
    predicted, low, high = (
        np.array([getattr(each, part) for each in forecast.series])
        for part in ("prediction", "low", "high")
    )
    assert forecast.score.error == pytest.approx(np.abs(predicted - future).mean(), rel=0.2)
    assert 0.85 <= np.mean((low <= future) & (future <= high)) <= 0.97
    assert (high - low)[:, -1].mean() > (high - low)[:, 0].mean()
    assert forecast.seasons == (["year"] if kind in ("seasonal", "growing") else [])


def test_trend_and_season_are_found_apart():
    (series,) = tt.forecast(monthly(drawn("seasonal", 1, 120)), "y").series
    trend, season, time = series.findings.trend, series.findings.seasons["year"], np.arange(132)
    assert np.abs(trend.values - (100 + 0.3 * time)).mean() < 2
    assert np.corrcoef(season.values, np.sin(time[-12:] * np.pi / 6))[0, 1] > 0.95


def test_a_week_and_a_year_repeat_in_daily_values():
    days = pd.date_range("2020-01-01", periods=1228)
    truth = 100 + 20 * np.sin(days.day_of_year / 365.25 * 2 * np.pi) + 8 * (days.day_of_week > 4)
    values = truth + np.random.default_rng(0).normal(0, 2, len(days))
    forecast = tt.forecast({"day": days[:1200], "y": values[:1200]}, "y")
    assert forecast.seasons == ["week", "year"]
    assert np.abs(forecast.series[0].prediction - truth[1200:].to_numpy()).mean() < 1.5


def test_the_sentence_says_when_last_year_is_as_good():
    repeated = np.tile(drawn("noise", 1, 12), 6)
    assert "no better than “same as last year”" in tt.forecast(monthly(repeated), "y").headline
    assert (
        "for “same as last year”." in tt.forecast(monthly(drawn("seasonal", 1, 72)), "y").headline
    )


def test_a_constant_and_a_line_go_on_exactly():
    assert tt.forecast(monthly(np.full(30, 5.0)), "y").columns()["prediction"] == [5.0] * 12
    line = tt.forecast({"year": range(2000, 2020), "y": range(7, 107, 5)}, "y")
    assert line.columns()["prediction"] == pytest.approx([107, 112, 117, 122, 127])


def test_one_busy_month_in_four_is_no_growth_but_a_steady_rise_is():
    (busy,), (rising,) = (
        tt.forecast(monthly(e), horizon=12).series for e in ([51, 53, 45, 86], [50, 61, 69, 80])
    )
    assert busy.prediction.mean() < 86
    assert rising.prediction[-1] > 120


def test_the_unit_does_not_matter():
    values = drawn("growing", 1, 60)
    (small,), (large,) = (tt.forecast(monthly(values * unit), "y").series for unit in (1e-6, 1e12))
    assert large.high == pytest.approx(small.high * 1e18, rel=1e-4)


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from([0.0, 0.0, 1.0, np.nan, 1e-30, 1e15]) | st.floats(0, 1000),
        min_size=3,
        max_size=50,
    ),
    st.sampled_from([1, -1]),
)
def test_any_series_gets_a_finite_ordered_band_and_keeps_its_sign(values, sign):
    table = monthly(sign * np.array([*values, 2, 5, 3]))
    (series,) = tt.forecast(table, "y", horizon=30, combine="mean").series
    assert np.isfinite([series.low, series.high]).all()
    assert np.all((series.low <= series.prediction) & (series.prediction <= series.high))
    assert sign < 0 or series.low.min() >= 0


def test_one_busy_month_of_a_new_series_is_no_growth_but_a_steady_rise_is():
    months = np.arange("2024-09", "2025-01", dtype="M8[M]").astype("M8[D]")
    busy, rising = (
        tt.forecast({"a": months, "y": values}, horizon=12).series[0].prediction
        for values in ([50, 53, 46, 86], [50, 61, 69, 80])
    )
    assert busy == pytest.approx(66, abs=5)
    assert rising[-1] > 130
