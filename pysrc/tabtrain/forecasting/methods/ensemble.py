"""Every method's forecast of some histories.

Each history is adjusted for its seasons and exogenous variables twice: as it is (additive), and as
a logarithm (multiplicative). The methods forecast what is left.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods import exponential_smoothing as smoothing
from tabtrain.forecasting.methods.averages import decay_weights, interpolated, padded, weighted_mean
from tabtrain.forecasting.methods.decomposition import seasonal_component
from tabtrain.forecasting.methods.regression import autoregress, exogenous_effects
from tabtrain.steps import Steps

# Each method's weight before any backtest, in the order of Ensemble.forecasts. The second is for
# dense series, which have enough values for a regression and return to their mean.
PRIORS = {
    "Theta": (1.5, 1.0),
    "damped smoothing": (1.0, 1.0),
    "damped smoothing of the logarithm": (1.0, 1.0),
    "regression on lags": (1.0, 3.0),
    "last season": (0.05, 0.2),
    "last season plus growth": (0.1, 0.1),
}
# The shorter of two seasons changes with the weather, so it is corrected by its latest cycles.
_RECENT_HALF_LIFE, _RECENT_CYCLES = 1.5, 35
_LOG_PREFERENCE = 1.1  # the logarithm wins a near tie, as its intervals stay above zero


class Ensemble(NamedTuple):
    forecasts: Array
    """Of shape (methods, rows, horizon)."""
    logarithmic: Array
    """Whether each row's noise grows with its level. If so, the rest are of its logarithm."""
    standard_errors: Array
    """As exponential smoothing expects them, of shape (rows, horizon)."""
    components: Array
    """Each season's, and last the exogenous effects: (rows, seasons + 1, periods + horizon)."""
    season_errors: Array
    """The standard error of each season's component, of shape (rows, seasons)."""
    lifts: Array
    """As `Regression.estimates`."""


def _decompose(
    values: Array, exogenous: Array, seasons: Sequence[float], horizon: int
) -> tuple[Array, Array, Array]:
    """As the last three fields of `Ensemble`."""
    rows, length = values.shape
    components = np.zeros((rows, len(seasons) + 1, length + horizon))
    errors = np.zeros((rows, len(seasons)))
    components[:, -1], lifts = exogenous_effects(values, exogenous, seasons)
    adjusted = values - components[:, -1, :length]
    for at, season in enumerate(seasons):
        components[:, at], errors[:, at] = seasonal_component(adjusted, season, horizon)
        adjusted -= components[:, at, :length]
    if len(seasons) > 1:
        recent = adjusted[:, -round(_RECENT_CYCLES * seasons[0]) :]
        lately = seasonal_component(recent, seasons[0], horizon, _RECENT_HALF_LIFE)[0]
        components[:, 0, -lately.shape[1] :] += lately
    return components, errors, lifts


def seasonal_naive(values: Array, season: int, horizon: int) -> Array:
    """Each period as it last was. Where it never was, the latest value."""
    latest = values[:, -season:]
    if latest.shape[1] < season or np.isnan(latest).any():
        by_cycle = padded(values, -values.shape[1] % season, 0).reshape(len(values), -1, season)
        by_cycle = by_cycle[:, ::-1]
        latest = np.take_along_axis(by_cycle, np.isnan(by_cycle).argmin(axis=1)[:, None], 1)[:, 0]
        latest = np.where(np.isnan(latest), interpolated(values)[:, -1:], latest)
    return latest.take(np.arange(horizon) % season, 1)


def _seasonal_drift(values: Array, season: int, horizon: int) -> Array:
    gains = values[:, season:] - values[:, :-season]
    recent = np.isfinite(gains) * decay_weights(gains.shape[1], max(season / 2, 2))
    return weighted_mean(gains, recent) * (np.arange(horizon) // season + 1)


def forecast_ensemble(
    values: Array,
    exogenous: Array,
    seasons: Sequence[float],
    naive_season: int,
    horizon: int,
    is_dense: bool,
) -> Steps[Ensemble]:
    length, observed = values.shape[1], ~np.isnan(values)
    scale = weighted_mean(np.abs(values), observed.astype(float))
    scale = np.where(scale > 0, scale, 1.0)
    values = values / scale
    positive = ~(values <= 0).any(axis=1, keepdims=True)
    logs = np.log(np.where(positive, values, 1.0))

    # The two forms go through each step as one array, the logarithms second.
    both = np.vstack([values, logs])
    parts = _decompose(both, np.vstack([exogenous, exogenous]), seasons, horizon)
    yield 0.4
    patterns = parts[0].sum(axis=1)
    both -= patterns[:, :length]
    adjusted, log_adjusted = np.split(both, 2)
    shifts, log_shifts = np.split(patterns[:, length:], 2)
    factors = np.exp(log_shifts)
    # Until a season has been seen, its rise looks like growth.
    trend = smoothing.trend_shrinkage(adjusted) if seasons else np.ones_like(scale)
    smoothed = smoothing.smooth(
        both, smoothing.DAMPED_TREND, horizon, np.vstack([trend] * 2), is_dense
    )
    (damped, logged), (variances, log_variances) = (np.split(each, 2) for each in smoothed)
    damped = damped + shifts
    yield 0.8
    # The two variances compare once the logarithm's is brought back by the squared geometric mean.
    recency = decay_weights(length, smoothing.half_life(is_dense))
    squared = np.exp(2 * weighted_mean(logs, observed * recency))
    logarithmic = positive & (log_variances[:, :1] * squared < _LOG_PREFERENCE * variances[:, :1])

    # Growth compounds, so it is held to as much again as the whole history has seen.
    highest, lowest = (
        each.reduce(log_adjusted, axis=1, keepdims=True) for each in (np.fmax, np.fmin)
    )
    cap = 2 * highest - lowest
    in_units = np.where(logarithmic, np.exp(log_adjusted), adjusted)
    theta = smoothing.smooth(in_units, smoothing.THETA, horizon, trend, is_dense)[0]
    lag = round(seasons[0]) if seasons else 1
    lagged = autoregress(np.where(logarithmic, log_adjusted, adjusted), lag, horizon)
    lagged = np.where(logarithmic, np.exp(np.minimum(lagged, cap)) * factors, lagged + shifts)
    effects = parts[0][: len(values), -1]
    naive = (
        seasonal_naive(values - effects[:, :length], naive_season, horizon) + effects[:, length:]
    )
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
    rows = np.arange(len(values)) + len(values) * logarithmic[:, 0]
    chosen = ((each[rows].T * np.where(logarithmic, 1, scale)[:, 0]).T for each in parts)
    return Ensemble(np.maximum(forecasts, floor) * scale, logarithmic, errors, *chosen)
