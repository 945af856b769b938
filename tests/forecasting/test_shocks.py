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
