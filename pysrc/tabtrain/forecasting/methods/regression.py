"""Two ridge regressions: an autoregression, and one on exogenous variables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods import averages
from tabtrain.forecasting.methods.averages import SIGNIFICANT, TINY, weighted_mean
from tabtrain.stats.ridge import solve_ridge

_LAGS = (1, 2, 3)  # and the season; a short series cannot fit more
_LAG_PENALTY = 8.0  # periods' worth of belief that a lag does not matter
_EXOGENOUS_PENALTY = 0.005  # of a column's own squares: just enough for collinear columns
_HALF_LIFE = 120.0  # periods; longer than smoothing's, as there are more parameters to fit
_LONGEST = 840  # periods; earlier ones have no weight to speak of
_FEWEST_SEASONAL_DIFFERENCES = 12  # or a whole season, to leave enough to fit to


def _normal_equations(design: Array, target: Array, weights: Array) -> tuple[Array, Array]:
    """X'WX and X'Wy, for a `design` of shape (rows, columns, periods)."""
    weighted = design * weights[:, None]
    return np.einsum("rat,rbt->rab", weighted, design), np.einsum("rat,rt->ra", weighted, target)


def _lagged(values: Array, lag: int) -> Array:
    return averages.padded(values, lag, 0, 0)[:, : values.shape[1]]


def autoregress(values: Array, season: int, horizon: int) -> Array:
    """Each difference follows from earlier ones, and from the distance to the mean.

    That is the regression of the augmented Dickey-Fuller test, so it suits a random walk as well
    as a series that reverts to its mean.
    """
    values = values[:, -_LONGEST:]
    lags, whole = sorted({*_LAGS, season}), averages.interpolated(values)
    changes = np.diff(whole, axis=1, prepend=whole[:, :1])
    has_previous = _lagged(averages.has_started(values), 1)
    recency = averages.decay_weights(values.shape[1], _HALF_LIFE)
    weights = (has_previous & ~np.isnan(values)) * recency
    centre, drift = weighted_mean(whole, weights), weighted_mean(changes, weights)
    changes = (changes - drift) * has_previous
    design = np.stack([_lagged(whole - centre, 1), *(_lagged(changes, lag) for lag in lags)], 1)
    gram, moments = _normal_equations(design, changes, weights)
    count = weights.sum(axis=1, keepdims=True)
    penalty = np.einsum("raa->ra", gram) * _LAG_PENALTY / (count + 1) + TINY
    coefficients = solve_ridge(gram, moments[:, :, None], penalty)[:, :, 0]
    reversion, by_lag = coefficients[:, 0].clip(-1, 0), coefficients[:, 1:]
    by_lag /= np.abs(by_lag).sum(axis=1, keepdims=True).clip(1)  # so that it cannot explode
    # A drift counts as far as it stands out from the noise.
    noise = weighted_mean(changes**2, weights) / (count + 1)
    drift = (drift**3 / (drift**2 + noise + TINY))[:, 0]

    path = np.pad(changes, [(0, 0), (lags[-1], horizon)])[:, -lags[-1] - horizon :]
    level, forecasts = whole[:, -1], np.empty((len(values), horizon))
    for step, at in enumerate(range(lags[-1], lags[-1] + horizon)):
        path[:, at] = (path[:, at - np.array(lags)] * by_lag).sum(axis=1)
        path[:, at] += reversion * (level - centre[:, 0])
        forecasts[:, step] = level = level + drift + path[:, at]
    return forecasts


class Regression(NamedTuple):
    effects: Array
    """What the variables add to each period, of shape (rows, periods + horizon)."""
    estimates: Array
    """Each one's coefficient before shrinkage, and its standard error: (rows, columns, 2)."""


def exogenous_effects(values: Array, exogenous: Array, seasons: Sequence[float]) -> Regression:
    """Of variables of shape (rows, columns, periods + horizon).

    They are fitted to differences, so that a shared trend or season is not taken for an effect.
    """
    rows, length = values.shape
    if not exogenous.shape[1]:
        return Regression(np.zeros((rows, exogenous.shape[2])), np.zeros((rows, 0, 2)))
    past = exogenous[:, :, :length]
    both: Array = np.diff(np.concatenate([values[:, None], past], axis=1), axis=2)
    for season in map(round, seasons[:1]):
        seasonal = np.full_like(both, np.nan)
        seasonal[:, :, season:] = both[:, :, season:] - both[:, :, : max(length - 1 - season, 0)]
        count = np.isfinite(seasonal).all(axis=1).sum(axis=1)[:, None, None]
        both = np.where(count >= max(season, _FEWEST_SEASONAL_DIFFERENCES), seasonal, both)
    weights = np.asarray(np.isfinite(both).all(axis=1), float)
    both = np.nan_to_num(both - weighted_mean(both, weights[:, None]))
    target, design = both[:, 0], both[:, 1:]
    gram, moments = _normal_equations(design, target, weights)
    squares = np.einsum("raa->ra", gram)
    inverse = solve_ridge(gram, np.eye(design.shape[1])[None], squares * _EXOGENOUS_PENALTY + TINY)
    effects = np.einsum("rab,rb->ra", inverse, moments)
    residuals = target - np.einsum("ra,rat->rt", effects, design)
    freedom = (weights.sum(axis=1) - (squares > TINY).sum(axis=1) - 1)[:, None]
    noise = (residuals**2 * weights).sum(axis=1, keepdims=True) / freedom.clip(1)
    variances = np.where(freedom > 2, noise * np.einsum("raa->ra", inverse), np.inf)
    variances[squares <= TINY] = np.inf
    estimates = np.stack([effects, np.sqrt(variances)], axis=2)
    effects *= averages.shrinkage(effects**2, SIGNIFICANT * variances)
    usual = weighted_mean(past, np.isfinite(past + values[:, None]))
    return Regression(np.einsum("ra,rat->rt", effects, np.nan_to_num(exogenous - usual)), estimates)
