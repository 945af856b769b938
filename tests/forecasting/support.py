import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.assumptions import AmbiguousError

MONTHS = pd.date_range("2020-01-01", periods=48, freq="MS")
DAYS = pd.date_range("2023-01-01", "2023-12-31")


def noisy(count, level=100.0, noise=2.0, seed=0):
    return np.random.default_rng(seed).normal(level, noise, count).round(2)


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
