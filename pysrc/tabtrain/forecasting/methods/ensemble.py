"""Every method's forecast of some histories.

Each history is adjusted for its seasons and exogenous variables twice: as it is (additive), and as
a logarithm (multiplicative). The methods forecast what is left.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods import exponential_smoothing as smoothing
from tabtrain.forecasting.methods.averages import decay_weights, interpolated, weighted_mean
from tabtrain.forecasting.methods.decomposition import seasonal_component
from tabtrain.forecasting.methods.regression import autoregress, exogenous_effects
from tabtrain.steps import Steps

# Each method's weight before any backtest, in the order of Ensemble.forecasts.
PRIORS = {
    "Theta": 1.5,
    "damped smoothing": 1.0,
    "damped smoothing of the logarithm": 1.0,
    "regression on lags": 1.0,
    "last season": 0.05,
    "last season plus growth": 0.1,
}
_LOG_PREFERENCE = 1.1  # the logarithm wins a near tie, as its intervals stay above zero


class Ensemble(NamedTuple):
    forecasts: Array
    """Of shape (methods, rows, horizon)."""
    logarithmic: Array
    """Whether each row's noise grows with its level. If so, the next two are of its logarithm."""
    standard_errors: Array
    """As exponential smoothing expects them, of shape (rows, horizon)."""
    components: Array
    """Each season's, and last the exogenous effects: (seasons + 1, rows, periods + horizon)."""


def _decompose(values: Array, exogenous: Array, seasons: Sequence[float], horizon: int) -> Array:
    rows, length = values.shape
    components = np.zeros((len(seasons) + 1, rows, length + horizon))
    if exogenous.shape[1]:
        components[-1] = exogenous_effects(values, exogenous, seasons)
    for at, season in enumerate(seasons):
        adjusted = values - components.sum(axis=0)[:, :length]
        components[at] = seasonal_component(adjusted, season, horizon)
    return components


def seasonal_naive(values: Array, season: int, horizon: int) -> Array:
    """Each period as it last was. Where it never was, the latest value."""
    padded = np.pad(values, [(0, 0), (-values.shape[1] % season, 0)], constant_values=np.nan)
    by_cycle = padded.reshape(len(values), -1, season)[:, ::-1]
    latest = np.take_along_axis(by_cycle, np.isfinite(by_cycle).argmax(axis=1)[:, None], 1)[:, 0]
    latest = np.where(np.isnan(latest), interpolated(values)[:, -1:], latest)
    return latest[:, np.arange(horizon) % season]


def _seasonal_drift(values: Array, season: int, horizon: int) -> Array:
    gains = values[:, season:] - values[:, :-season]
    recent = np.isfinite(gains) * decay_weights(gains.shape[1], max(season / 2, 2))
    return weighted_mean(gains, recent) * (np.arange(horizon) // season + 1)


def forecast_ensemble(
    values: Array, exogenous: Array, seasons: Sequence[float], naive_season: int, horizon: int
) -> Steps[Ensemble]:
    length, observed = values.shape[1], ~np.isnan(values)
    scale = weighted_mean(np.abs(values), observed.astype(float))
    scale = np.where(scale > 0, scale, 1.0)
    values = values / scale
    positive = ~(values <= 0).any(axis=1, keepdims=True)
    logs = np.log(np.where(positive, values, 1.0))

    additive = _decompose(values, exogenous, seasons, horizon)
    yield 0.15
    multiplicative = _decompose(logs, exogenous, seasons, horizon)
    yield 0.3
    shifts, log_shifts = additive.sum(axis=0), multiplicative.sum(axis=0)
    adjusted, log_adjusted = values - shifts[:, :length], logs - log_shifts[:, :length]
    shifts, factors = shifts[:, length:], np.exp(log_shifts)[:, length:]
    # Until a season has been seen, its rise looks like growth.
    trend = smoothing.trend_shrinkage(adjusted) if seasons else np.ones_like(scale)
    damped, variances = smoothing.smooth(adjusted, smoothing.DAMPED_TREND, horizon, trend)
    damped = damped + shifts
    yield 0.55
    logged, log_variances = smoothing.smooth(log_adjusted, smoothing.DAMPED_TREND, horizon, trend)
    yield 0.8
    # The two variances compare once the logarithm's is brought back by the squared geometric mean.
    squared = np.exp(2 * weighted_mean(logs, observed * decay_weights(length, smoothing.HALF_LIFE)))
    logarithmic = positive & (log_variances[:, :1] * squared < _LOG_PREFERENCE * variances[:, :1])

    # Growth compounds, so it is held to as much again as the whole history has seen.
    whole = interpolated(log_adjusted)
    cap = whole.max(axis=1, keepdims=True) + np.ptp(whole, axis=1, keepdims=True)
    in_units = np.where(logarithmic, np.exp(log_adjusted), adjusted)
    theta = smoothing.smooth(in_units, smoothing.THETA, horizon, trend)[0]
    lag = round(seasons[0]) if seasons else 1
    lagged = autoregress(np.where(logarithmic, log_adjusted, adjusted), lag, horizon)
    lagged = np.where(logarithmic, np.exp(np.minimum(lagged, cap)) * factors, lagged + shifts)
    naive = seasonal_naive(values - additive[-1, :, :length], naive_season, horizon)
    naive += additive[-1, :, length:]
    forecasts = [
        np.where(logarithmic, theta * factors, theta + shifts),
        damped,
        np.where(positive, np.exp(np.minimum(logged, cap)) * factors, damped),
        trend * lagged + (1 - trend) * damped,
        naive,
        naive + trend * _seasonal_drift(values, naive_season, horizon),
    ]
    floor = np.where((values < 0).any(axis=1, keepdims=True), -np.inf, 0)
    errors = np.where(logarithmic, np.sqrt(log_variances), np.sqrt(variances) * scale)
    components = np.where(logarithmic, multiplicative, additive * scale)
    return Ensemble(np.maximum(forecasts, floor) * scale, logarithmic, errors, components)
