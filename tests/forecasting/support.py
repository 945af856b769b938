import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.assumptions import AmbiguousError

MONTHS = pd.date_range("2020-01-01", periods=48, freq="MS")
DAYS = pd.date_range("2023-01-01", "2023-12-31")


def noisy(count, level=100.0, noise=2.0, seed=0):
    return np.random.default_rng(seed).normal(level, noise, count).round(2)


def trade(first, last, level=1000.0, noise=0.03, seed=0):
    """A shop's days, which are busiest on Saturdays."""
    days = pd.date_range(first, last)
    usual = level * np.array([1, 1, 1, 1, 1.2, 1.5, 0.8])[days.day_of_week]
    return pd.Series(usual * np.random.default_rng(seed).normal(1, noise, len(days)), days)


def forecast_of(values, **options):
    return tt.forecast({"time": values.index, "y": values.to_numpy()}, "y", **options)


def ahead(values, part="prediction", **options):
    """By date."""
    forecast = forecast_of(values, **options)
    return pd.Series(getattr(forecast.series[0], part), pd.to_datetime(times(forecast)))


def times(forecast):
    return list(forecast.columns().values())[len(forecast.collection.by)]


def history(forecast):
    return forecast.series[0].history.values


def questions(table, target=None, **options):
    """By the option that answers each."""
    with pytest.raises(AmbiguousError) as caught:
        tt.forecast(table, target, **options)
    return {each.option: each for each in caught.value.ambiguities}


def change(forecast, topic, which=0):
    """The options that reverse an assumption."""
    (found,) = (each for each in forecast.assumptions if each.topic == topic)
    return found.alternatives[which].options


def ledger(first, last, a_day, seed=0, **constants):
    """Sales of about 20 each, dated by their day."""
    random, days = np.random.default_rng(seed), pd.date_range(first, last)
    days = days.repeat(random.poisson(a_day, len(days)))
    return pd.DataFrame({"day": days, **constants, "y": random.gamma(4, 5, len(days)).round(2)})
