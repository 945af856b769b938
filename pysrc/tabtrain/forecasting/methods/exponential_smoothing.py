"""Simple exponential smoothing, Holt's damped trend and the Theta method, in error-correction form.

No parameter is optimised. Every point of a grid is run, and weighted by its likelihood.

Gardner and McKenzie (1985), "Forecasting trends in time series", damped the trend. Hyndman and
Billah (2003), "Unmasking the Theta method", show that Theta is smoothing with half the drift.
Taylor (2003), "Short-term electricity demand forecasting using double seasonal exponential
smoothing", adjusts for errors that linger.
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
_HALF_LIFE, _DENSE_HALF_LIFE = 60.0, 150.0  # periods
_HIGHEST_RHO = 0.98  # so that an error does fade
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


def half_life(is_dense: bool) -> float:
    """Of a value's weight in the drift and the likelihood."""
    return _DENSE_HALF_LIFE if is_dense else _HALF_LIFE


def trend_shrinkage(values: Array) -> Array:
    """From 0 to 1, of shape (rows, 1). In a few values, a trend counts as far as it stands out."""
    time, weights = np.arange(values.shape[1], dtype=float), averages.has_started(values) * 1.0
    whole, count = averages.interpolated(values), weights.sum(axis=1, keepdims=True)
    line = averages.slope(whole, weights) * (time - weighted_mean(time, weights))
    residuals = whole - weighted_mean(whole, weights) - line
    noise = weighted_mean(np.square(residuals), weights) / (count - 2).clip(1)
    kept = averages.shrinkage(weighted_mean(line * line, weights), SIGNIFICANT * noise)
    return np.where(count < _FEW_VALUES, kept, 1)


def smooth(
    values: Array, grid: Array, horizon: int, trend_share: Array, is_dense: bool
) -> tuple[Array, Array]:
    """The forecasts and their variances, each of shape (rows, horizon).

    In dense series, of weeks or less, a surprise fades in a few periods while the level stays. So
    their errors are taken to follow an AR(1) process.
    """
    values = values[:, -_LONGEST:]
    alpha, beta, phi, drift_share = grid
    started, whole = averages.has_started(values), averages.interpolated(values)
    recency = averages.decay_weights(values.shape[1], half_life(is_dense))
    drift = trend_share * averages.slope(whole, started * recency)
    has_previous = averages.padded(started[:, :-1], 1, 0, False)
    age = np.cumsum(started, axis=1) - 1
    initial = weighted_mean(whole - drift * age, started & (age < _INITIAL_VALUES))
    changes = np.diff(np.where(started, whole, initial), axis=1, prepend=initial)
    counts = (has_previous & ~np.isnan(values)) * recency

    gaps = started & np.isnan(values)
    error, trend, squares, products, last = _filter(
        changes, has_previous * drift, counts, gaps, grid, is_dense
    )
    count = counts.sum(axis=1, keepdims=True)
    rho = (products / (squares + TINY)).clip(0, _HIGHEST_RHO)
    rho *= averages.shrinkage(rho**2 * count, np.array(SIGNIFICANT))
    variance = squares * (1 - rho**2) / np.maximum(count - 1, 1) + TINY
    parameters = (beta > 0) + 1.0 * (drift_share > 0)
    log_weights = -_TEMPERING * (count / 2 * np.log(variance) + parameters)  # Akaike weights
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    def mean(terms: Array) -> Array:
        return np.asarray((weights * terms).sum(axis=1, keepdims=True))

    ahead = np.arange(1, horizon + 1)
    damped = np.cumsum(phi[:, None] ** ahead, axis=1)
    level = whole[:, -1:] - mean(error)
    rise = (weights * trend * trend_share) @ damped + drift * mean(drift_share) * ahead
    fading = mean(rho) ** (ahead - 1)
    carried = np.square(alpha[:, None] * (1 + beta[:, None] * damped))  # of an earlier error
    # An error that lingers is both seen again, and fed to the level again.
    carried = np.sqrt((weights * variance) @ carried) * np.cumsum(fading, axis=1)
    carried = np.square(carried + np.sqrt(mean(variance)) * fading * mean(rho))
    variances = mean(variance) + np.cumsum(carried, axis=1) - carried
    return level + rise + mean(last * rho) * fading, variances + np.square(
        _TREND_UNCERTAINTY * rise
    )


def _filter(
    changes: Array, drifts: Array, weights: Array, gaps: Array, grid: Array, with_products: bool
) -> tuple[Array, ...]:
    """The last value less the level, the trend, the errors' weighted squares, their products with
    the errors before them, and the last error. Each is of shape (rows, grid)."""
    rows, points = len(changes), grid.shape[1]
    # Whole arrays in float32, since those are the loops that the browser runs four at a time.
    alpha, beta, phi, drift_share = np.repeat(grid[:, :, None], rows, 2).astype("f4")
    retained, trend_rate = 1 - alpha, alpha * beta
    error, trend, squares, products, last, weighted, scratch = np.zeros((7, points, rows), "f4")
    columns = (np.ascontiguousarray(each.T, np.float32) for each in (changes, drifts, weights))
    has_gaps, has_trend = np.logical_or.reduce(gaps).tolist(), bool(beta.any())
    is_new = np.logical_or.reduce(np.diff(drifts, prepend=np.nan)).tolist()
    for at, (change, drift, weight) in enumerate(zip(*columns, strict=True)):
        if is_new[at]:
            drifted = drift_share * drift
        error += change
        error -= drifted
        if has_trend:
            trend *= phi
            error -= trend
            # Nothing is learned in a gap, or one reading would count for all the days up to it.
            rate = trend_rate * ~gaps[:, at] if has_gaps[at] else trend_rate
            trend += np.multiply(rate, error, out=scratch)
        np.multiply(error, weight, out=weighted)
        squares += np.multiply(weighted, error, out=scratch)
        if with_products:
            weighted *= last
            products += weighted
            last[:] = error
        error *= np.where(gaps[:, at], 1, retained) if has_gaps[at] else retained
    return tuple(each.T.astype(float) for each in (error, trend, squares, products, last))
