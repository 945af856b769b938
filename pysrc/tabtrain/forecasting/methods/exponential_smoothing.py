"""Simple exponential smoothing, Holt's damped trend and the Theta method, in error-correction form.

No parameter is optimised. Every point of a grid is run, and weighted by its likelihood.

Gardner and McKenzie (1985), "Forecasting trends in time series", damped the trend. Hyndman and
Billah (2003), "Unmasking the Theta method", show that Theta is smoothing with half the drift.
"""

from itertools import product

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods import averages
from tabtrain.forecasting.methods.averages import SIGNIFICANT, TINY, weighted_mean

_ALPHAS = (0.02, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.2)  # the level's rate, stable below 2
_BETAS = (0.05, 0.15, 0.4)  # the trend's rate, as a share of the level's
_PHIS = (0.8, 0.92, 0.98)  # the damping, over the range that statsmodels' ETS allows
_TREND_UNCERTAINTY = 0.5  # trends break: this share of the expected rise is added to the spread
_LONGEST = 400  # periods; earlier ones no longer move the level or the trend
HALF_LIFE = 60.0  # periods, of a value's weight in the drift and the likelihood
_INITIAL_VALUES = 4  # make the first level, so that one odd value does not decide it
_FEW_VALUES = 8  # in fewer, one busy month looks like growth
_TEMPERING = 0.6  # the likelihood's power: real series follow no model exactly

# Each column is an alpha, a beta, a phi, and the share of the long-run slope that is a drift.
THETA = np.array([*product(_ALPHAS, [0], [0], [0.5])]).T
DAMPED_TREND = np.array(
    [
        *product(_ALPHAS, [0], [0], [0, 1]),
        *product(_ALPHAS[1:-1], _BETAS, _PHIS, [0]),
        *product(_ALPHAS[1:-1], _BETAS, _PHIS[:1], [1]),
    ]
).T


def trend_shrinkage(values: Array) -> Array:
    """From 0 to 1, of shape (rows, 1). In a few values, a trend counts as far as it stands out."""
    time, weights = np.arange(values.shape[1], dtype=float), averages.has_started(values) * 1.0
    whole, count = averages.interpolated(values), weights.sum(axis=1, keepdims=True)
    line = averages.slope(whole, weights) * (time - weighted_mean(time, weights))
    residuals = whole - weighted_mean(whole, weights) - line
    noise = weighted_mean(np.square(residuals), weights) / (count - 2).clip(1)
    kept = averages.shrinkage(weighted_mean(line * line, weights), SIGNIFICANT * noise)
    return np.where(count < _FEW_VALUES, kept, 1)


def smooth(values: Array, grid: Array, horizon: int, trend_share: Array) -> tuple[Array, Array]:
    """The forecasts and their variances, each of shape (rows, horizon)."""
    values = values[:, -_LONGEST:]
    alpha, beta, phi, drift_share = grid
    started, whole = averages.has_started(values), averages.interpolated(values)
    recency = averages.decay_weights(values.shape[1], HALF_LIFE)
    drift = trend_share * averages.slope(whole, started * recency)
    has_previous = np.pad(started[:, :-1], [(0, 0), (1, 0)])
    age = np.cumsum(started, axis=1) - 1
    initial = weighted_mean(whole - drift * age, started & (age < _INITIAL_VALUES))
    changes = np.diff(np.where(started, whole, initial), axis=1, prepend=initial)
    counts = (has_previous & ~np.isnan(values)) * recency

    gaps = started & np.isnan(values)
    error, trend, squares = _filter(changes, has_previous * drift, counts, gaps, grid)
    count = counts.sum(axis=1, keepdims=True)
    variance = squares / np.maximum(count - 1, 1) + TINY
    parameters = (beta > 0) + 1.0 * (drift_share > 0)
    log_weights = -_TEMPERING * (count / 2 * np.log(variance) + parameters)  # Akaike weights
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    ahead = np.arange(1, horizon + 1)
    damped = np.cumsum(phi[:, None] ** ahead, axis=1)
    level = whole[:, -1:] - (weights * error).sum(axis=1, keepdims=True)
    mean_drift = drift * (weights @ drift_share)[:, None]
    forecasts = level + (weights * trend * trend_share) @ damped + mean_drift * ahead
    carried = np.square(alpha[:, None] * (1 + beta[:, None] * damped))  # of an earlier error
    growth = 1 + np.cumsum(carried, axis=1) - carried
    trend_variance = np.square(_TREND_UNCERTAINTY * (forecasts - level))
    return forecasts, (weights * variance) @ growth + trend_variance


def _filter(
    changes: Array, drifts: Array, weights: Array, gaps: Array, grid: Array
) -> tuple[Array, ...]:
    """The last value less the level, the trend, and the squared errors, each (rows, grid)."""
    rows, points = len(changes), grid.shape[1]
    # Whole arrays in float32, since those are the loops that the browser runs four at a time.
    alpha, beta, phi, drift_share = np.repeat(grid[:, :, None], rows, 2).astype("f4")
    retained, trend_rate = 1 - alpha, alpha * beta
    error, trend, squares, scratch = np.zeros((4, points, rows), np.float32)
    columns = (np.ascontiguousarray(each.T, np.float32) for each in (changes, drifts, weights))
    has_gaps: Array = np.logical_or.reduce(gaps)
    for change, drift, weight, gap, any_gap in zip(*columns, gaps.T, has_gaps, strict=True):
        trend *= phi
        error += change
        error -= trend
        error -= np.multiply(drift_share, drift, out=scratch)
        np.multiply(error, error, out=scratch)
        scratch *= weight
        squares += scratch
        # Nothing is learned in a gap, or one reading would count for all the days up to it.
        trend += np.multiply(trend_rate * ~gap if any_gap else trend_rate, error, out=scratch)
        error *= np.where(gap, 1, retained) if any_gap else retained
    return tuple(each.T.astype(float) for each in (error, trend, squares))
