"""Every method's forecast of some histories, on the plain scale and on the logarithmic one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.regression import autoregress, known_effects
from tabtrain.forecasting.methods.rows import fading, filled, mean
from tabtrain.forecasting.methods.seasons import seasonal_pattern
from tabtrain.forecasting.methods.smoothing import DAMPED, THETA, smooth, trust_in_trend
from tabtrain.steps import Steps

# How much each method counts before any backtest, in the order of Members.forecasts.
PRIORS = {
    "Theta": 1.5,
    "damped smoothing": 1.0,
    "damped smoothing of the logarithm": 1.0,
    "regression on lags": 1.0,
    "last season": 0.05,
    "last season plus growth": 0.1,
}


@dataclass(frozen=True)
class Parts:
    """What the seasons and the known columns add, over the history and the horizon."""

    seasons: Array
    """Of shape (seasons, rows, periods + horizon)."""
    known: Array

    @property
    def total(self) -> Array:
        total: Array = self.seasons.sum(axis=0) + self.known
        return total


@dataclass(frozen=True)
class Members:
    forecasts: Array
    """Of shape (methods, rows, horizon)."""
    logarithmic: Array
    """Whether each row's noise grows with its level. If so, the next two are of its logarithm."""
    spreads: Array
    """The standard deviation of an error that smoothing expects, of shape (rows, horizon)."""
    parts: Parts


def _take_apart(values: Array, inputs: Array, seasons: Sequence[float], horizon: int) -> Parts:
    rows, length = values.shape
    known = np.zeros((rows, length + horizon))
    if inputs.shape[1]:
        known = known_effects(values, inputs, seasons)
    patterns = np.zeros((len(seasons), rows, length + horizon))
    for at, season in enumerate(seasons):
        rest = values - (known + patterns.sum(axis=0))[:, :length]
        patterns[at] = seasonal_pattern(rest, season, horizon)
    return Parts(patterns, known)


def repeat_season(values: Array, season: int, horizon: int) -> Array:
    """Each period as it last was. Where it never was, the latest value."""
    cycles = -(-values.shape[1] // season)
    padded = np.pad(
        values, [(0, 0), (cycles * season - values.shape[1], 0)], constant_values=np.nan
    )
    folded = padded.reshape(len(values), cycles, season)[:, ::-1]
    latest = np.take_along_axis(folded, np.isfinite(folded).argmax(axis=1)[:, None], 1)[:, 0]
    latest = np.where(np.isnan(latest), filled(values)[:, -1:], latest)
    return latest[:, np.arange(horizon) % season]


def _growth(values: Array, season: int, horizon: int) -> Array:
    gains = values[:, season:] - values[:, :-season]
    recent = np.isfinite(gains) * fading(gains.shape[1], max(season / 2, 2))
    growth: Array = mean(gains, recent) * (np.arange(horizon) // season + 1)
    return growth


def forecast_members(
    values: Array, inputs: Array, seasons: Sequence[float], cycle: int, horizon: int
) -> Steps[Members]:
    """`cycle` is the season, in whole periods, that the naive methods repeat."""
    length, observed = values.shape[1], ~np.isnan(values)
    size = mean(np.abs(values), observed.astype(float))
    size = np.where(size > 0, size, 1.0)
    values = values / size
    positive = ~(values <= 0).any(axis=1, keepdims=True)
    logs = np.log(np.where(positive, values, 1.0))

    added = _take_apart(values, inputs, seasons, horizon)
    yield 0.15
    multiplied = _take_apart(logs, inputs, seasons, horizon)
    yield 0.3
    shifts, factors = added.total, np.exp(multiplied.total)
    plain_rest, log_rest = values - shifts[:, :length], logs - multiplied.total[:, :length]
    # Until a season has been seen, its rise looks like growth.
    trust = trust_in_trend(plain_rest) if seasons else np.ones_like(size)
    plain = smooth(plain_rest, DAMPED, horizon, trust)
    yield 0.55
    logged = smooth(log_rest, DAMPED, horizon, trust)
    yield 0.8
    # Likelihoods on the two scales compare once the logarithm's is brought back to plain units.
    typical = np.exp(2 * mean(logs, observed * fading(length, 60)))
    logarithmic = positive & (logged.variances[:, :1] * typical < 1.1 * plain.variances[:, :1])

    def from_plain(forecasts: Array) -> Array:
        result: Array = forecasts + shifts[:, length:]
        return result

    def from_logs(forecasts: Array) -> Array:
        # Growth compounds, so it is held to as much again as the whole history has seen.
        whole = filled(log_rest)
        most = whole.max(axis=1, keepdims=True) + np.ptp(whole, axis=1, keepdims=True)
        result: Array = np.exp(np.minimum(forecasts, most)) * factors[:, length:]
        return result

    rest = np.where(logarithmic, np.exp(log_rest), plain_rest)
    theta = smooth(rest, THETA, horizon, trust).forecasts
    lag = round(seasons[0]) if seasons else 1
    lagged = autoregress(np.where(logarithmic, log_rest, plain_rest), lag, horizon)
    naive = repeat_season(values - added.known[:, :length], cycle, horizon)
    naive += added.known[:, length:]
    lagged = np.where(logarithmic, from_logs(lagged), from_plain(lagged))
    forecasts = [
        np.where(logarithmic, theta * factors[:, length:], from_plain(theta)),
        from_plain(plain.forecasts),
        np.where(positive, from_logs(logged.forecasts), from_plain(plain.forecasts)),
        trust * lagged + (1 - trust) * from_plain(plain.forecasts),
        naive,
        naive + trust * _growth(values, cycle, horizon),
    ]
    floor = np.where((values < 0).any(axis=1, keepdims=True), -np.inf, 0)
    spreads = np.where(logarithmic, np.sqrt(logged.variances), np.sqrt(plain.variances) * size)
    parts = Parts(
        np.where(logarithmic, multiplied.seasons, added.seasons * size),
        np.where(logarithmic, multiplied.known, added.known * size),
    )
    return Members(np.maximum(forecasts, floor) * size, logarithmic, spreads, parts)
