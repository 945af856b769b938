"""What will not happen again moves neither the forecast nor its band."""

import numpy as np
import pandas as pd
import pytest

from tests.forecasting.support import ahead, forecast_of, trade


@pytest.mark.parametrize("at", [0, 100, -10, -2, -1])
@pytest.mark.parametrize("factor", [100, 0])
def test_one_freak_value_moves_nothing(at, factor):
    hits = trade("2024-01-01", "2024-07-18")
    (clean,) = forecast_of(hits).series
    hits.iloc[at] *= factor
    (series,) = forecast_of(hits).series
    assert [each.value for each in series.findings.outliers] == [hits.iloc[at]]
    for part in ("prediction", "low", "high"):
        assert getattr(series, part) == pytest.approx(getattr(clean, part), rel=0.02)


def test_a_new_level_is_no_freak():
    hits = trade("2024-01-01", "2024-07-18")
    hits.iloc[-10:] *= 3
    (series,) = forecast_of(hits).series
    assert not series.findings.outliers
    assert series.prediction[:7].mean() == pytest.approx(hits.iloc[-7:].mean(), rel=0.15)


def test_the_first_days_at_a_lower_level_are_no_freaks():
    hits = trade("2024-01-01", "2024-09-02")
    hits.iloc[-3:] *= 0.4
    assert not forecast_of(hits).series[0].findings.outliers


def test_spikes_that_keep_coming_are_no_freaks_and_count_in_the_error():
    sales = trade("2023-01-01", "2024-10-20", noise=0.06)
    sales.iloc[::28] *= 3
    sales.iloc[200] *= 100
    forecast = forecast_of(sales[:-28])
    real = np.abs(forecast.series[0].prediction - sales[-28:]).mean()
    assert forecast.score.error == pytest.approx(real, rel=0.25)
    freak, spikes = forecast.assumptions
    assert "a freak value: 2023-07-20" in freak
    assert "keep coming back" in spikes
    assert "keep coming back" in forecast.columns()["caution"][0]


def test_the_baseline_that_is_saved_repeats_no_freak():
    hits = trade("2024-01-01", "2024-07-18")
    hits.iloc[-3] *= 100
    assert max(forecast_of(hits).columns()["baseline"]) < 1700


def test_months_without_an_order_are_no_freaks_among_sparse_orders():
    months, random = pd.date_range("2018", periods=48, freq="MS"), np.random.default_rng(0)
    orders = (random.random((20, 48)) < 0.15) * random.integers(5, 40, (20, 48))
    found = [forecast_of(pd.Series(each, months)).series[0].findings.outliers for each in orders]
    assert not [odd for each in found for odd in each if odd.value == 0]


def guests():
    months = pd.date_range("2015-01-01", "2021-12-01", freq="MS")
    usual = 1000 - 250 * np.cos((months.month.to_numpy() - 1) * np.pi / 6)
    return pd.Series(np.random.default_rng(0).normal(usual, 20), months), usual[:12]


def test_shut_months_do_not_erase_the_season():
    values, usual = guests()
    values["2020-04":"2020-07"] *= 0.05
    (series,) = forecast_of(values).series
    assert series.prediction == pytest.approx(usual, rel=0.05)
    assert np.all(series.high < 1.2 * usual)


def test_months_that_are_shut_every_year_are_the_season():
    values, usual = guests()
    values[values.index.month.isin([1, 2])] *= 0.05
    usual[:2] *= 0.05
    assert ahead(values).tolist() == pytest.approx(usual, abs=50)


@pytest.mark.parametrize("seed", range(3))
def test_a_series_that_never_fell_is_not_forecast_to(seed):
    days = pd.date_range("2024-01-01", periods=200)
    new = np.random.default_rng(seed).poisson(70 * 0.985 ** np.arange(200) * (days.day_of_week < 5))
    (series,) = forecast_of(pd.Series(new.cumsum(), days)).series
    assert np.diff(series.prediction, prepend=new.sum()).min() >= 0
    assert series.low.min() >= new.sum()


@pytest.mark.parametrize("at", [-1, -50])
def test_a_slip_in_a_running_total_is_a_freak(at):
    days = pd.date_range("2024-01-01", periods=200)
    total = pd.Series(np.random.default_rng(0).poisson(30, 200).cumsum(), days)
    last = total.iloc[-2]
    total.iloc[at] *= 10
    (series,) = forecast_of(total).series
    assert series.prediction[-1] == pytest.approx(last + 29 * 30, rel=0.03)
    assert series.low.min() >= last - 30


def test_days_near_zero_do_not_blow_up_the_band():
    items = trade("2021-06-01", "2023-12-05", 3000, 0.05)
    items[(items.index.month == 12) & (items.index.day == 25)] = 3
    items["2023-11-23"] = 1
    assert ahead(items, "high").max() < 1.2 * items.max()


def test_a_daily_band_covers_what_it_promises():
    covered = []
    for seed in range(16):
        sales = trade("2023-01-01", "2023-10-31", noise=0.1, seed=seed)
        (series,) = forecast_of(sales[:-28]).series
        covered += [*sales[-28:].between(series.low, series.high)]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)
