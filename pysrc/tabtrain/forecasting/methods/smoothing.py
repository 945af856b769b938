"""Exponential smoothing, plain, damped and as Theta, over a grid of its constants.

No constant is optimised. Every point of the grid is run, and counts by its likelihood.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.rows import TINY, begun, fading, filled, mean, slope

_LEVEL_RATES = (0.02, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.2)
_TREND_SHARES = (0.0, 0.05, 0.15, 0.4)  # the trend's rate, as a share of the level's
_DAMPINGS = (0.8, 0.92, 0.98)
_TREND_DOUBT = 0.5  # trends break: this share of the expected rise is added to the spread
_LONGEST = 400  # periods; earlier ones no longer move the level or the trend
_HALF_LIFE = 60.0  # periods, of a value's weight in the slope and the likelihood
_FEW_VALUES = 8  # in fewer, one busy month looks like growth
_DOUBT = 4.0  # the squared t value below which their slope is dropped
_TEMPER = 0.6  # the likelihood's power: real series follow no model exactly


@dataclass(frozen=True)
class Smoothed:
    forecasts: Array
    """Of shape (rows, horizon)."""
    variances: Array


def _grid(*axes: tuple[float, ...]) -> Array:
    return np.array(list(product(*axes))).T


# Each column is a level's rate, a trend's share, a damping, and a share of the long-run slope.
THETA = _grid(_LEVEL_RATES, (0.0,), (0.0,), (0.5,))
DAMPED = np.hstack(
    [
        _grid(_LEVEL_RATES, (0.0,), (0.0,), (0.0, 1.0)),
        _grid(_LEVEL_RATES[1:-1], _TREND_SHARES[1:], _DAMPINGS, (0.0,)),
        _grid(_LEVEL_RATES[1:-1], _TREND_SHARES[1:], _DAMPINGS[:1], (1.0,)),
    ]
)


def trust_in_trend(values: Array) -> Array:
    """From 0 to 1, of shape (rows, 1). In a few values, a trend counts as far as it stands out."""
    time, weights = np.arange(values.shape[1], dtype=float), begun(values) * 1.0
    whole, count = filled(values), weights.sum(axis=1, keepdims=True)
    rise = slope(whole, weights) * (time - mean(time, weights))
    noise = mean(np.square(whole - mean(whole, weights) - rise), weights) / (count - 2).clip(1)
    trust = 1 - _DOUBT * noise / (mean(rise * rise, weights) + TINY)
    return np.where(count < _FEW_VALUES, trust.clip(0), 1)


def smooth(values: Array, grid: Array, horizon: int, trust: Array) -> Smoothed:
    values = values[:, -_LONGEST:]
    rate, trend_share, damping, drift_share = grid
    length, started, whole = values.shape[1], begun(values), filled(values)
    drift = trust * slope(whole, started * fading(length, _HALF_LIFE))
    moving = np.pad(started[:, :-1], [(0, 0), (1, 0)])
    # The level starts at the mean of a few values, so that one odd value does not decide it.
    age = np.cumsum(started, axis=1) - 1
    opening = mean(whole - drift * age, started & (age < 4))
    changes = np.diff(np.where(started, whole, opening), axis=1, prepend=opening)
    counts = (moving & ~np.isnan(values)) * fading(length, _HALF_LIFE)

    gaps = started & np.isnan(values)
    error, trend, squares = _filter(changes, moving * drift, counts, gaps, grid)
    count = counts.sum(axis=1, keepdims=True)
    variance = squares / np.maximum(count - 1, 1) + TINY
    constants = (trend_share > 0) + 1.0 * (drift_share > 0)
    evidence = -_TEMPER * (count / 2 * np.log(variance) + constants)
    weights = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    ahead = np.arange(1, horizon + 1)
    damped = np.cumsum(damping[:, None] ** ahead, axis=1)
    level = whole[:, -1:] - (weights * error).sum(axis=1, keepdims=True)
    steady = drift * (weights @ drift_share)[:, None]
    forecasts = level + (weights * trend * trust) @ damped + steady * ahead
    echoes = np.square(rate[:, None] * (1 + trend_share[:, None] * damped))
    growth = 1 + np.cumsum(echoes, axis=1) - echoes
    doubt = np.square(_TREND_DOUBT * (forecasts - level))
    return Smoothed(forecasts, (weights * variance) @ growth + doubt)


def _filter(
    changes: Array, drifts: Array, weights: Array, gaps: Array, grid: Array
) -> tuple[Array, ...]:
    """The level's last lag, the last trend and the weighted squared errors, each (rows, grid)."""
    rows, points = len(changes), grid.shape[1]
    # Whole arrays in float32, since those are the loops that the browser runs four at a time.
    rate, trend_share, damping, drift_share = np.repeat(grid[:, :, None], rows, 2).astype("f4")
    memory, trend_rate = 1 - rate, rate * trend_share
    error, trend, squares, scratch = np.zeros((4, points, rows), np.float32)
    columns = (np.ascontiguousarray(each.T, np.float32) for each in (changes, drifts, weights))
    has_gaps: Array = np.logical_or.reduce(gaps)
    for change, drift, weight, gap, any_gap in zip(*columns, gaps.T, has_gaps, strict=True):
        trend *= damping
        error += change
        error -= trend
        error -= np.multiply(drift_share, drift, out=scratch)
        np.multiply(error, error, out=scratch)
        scratch *= weight
        squares += scratch
        # Nothing is learned in a gap, or one reading would count for all the days up to it.
        trend += np.multiply(trend_rate * ~gap if any_gap else trend_rate, error, out=scratch)
        error *= np.where(gap, 1, memory) if any_gap else memory
    return tuple(each.T.astype(float) for each in (error, trend, squares))
