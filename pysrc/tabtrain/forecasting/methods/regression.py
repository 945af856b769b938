"""Ridge regressions: on a history's own lags, and on columns that are known ahead."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.rows import TINY, begun, fading, filled, mean

_LAGS = (1, 2, 3)
_LAG_PRIOR = 8.0  # periods' worth of belief that a lag does not matter
_HALF_LIFE = 120.0  # periods
_DOUBT = 4.0  # the squared t value below which a column's effect is dropped


def _normal_equations(design: Array, target: Array, weights: Array) -> tuple[Array, Array]:
    """`design` has the shape (rows, columns, periods)."""
    weighted = design * weights[:, None]
    return np.einsum("rat,rbt->rab", weighted, design), np.einsum("rat,rt->ra", weighted, target)


def _lagged(values: Array, lag: int) -> Array:
    return np.pad(values, [(0, 0), (lag, 0)])[:, : values.shape[1]]


def autoregress(values: Array, season: int, horizon: int) -> Array:
    """Each change follows from the changes before it, and from the distance to the mean."""
    lags = sorted({*_LAGS, season})
    length, whole = values.shape[1], filled(values)
    changes = np.diff(whole, axis=1, prepend=whole[:, :1])
    moving = _lagged(begun(values), 1)
    weights = (moving & ~np.isnan(values)) * fading(length, _HALF_LIFE)
    centre, drift = mean(whole, weights), mean(changes, weights)
    surprises = (changes - drift) * moving
    distance = _lagged(whole - centre, 1)
    design = np.stack([distance, *(_lagged(surprises, lag) for lag in lags)], axis=1)
    products, sums = _normal_equations(design, surprises, weights)
    count = weights.sum(axis=1)[:, None, None]
    ridge = np.eye(len(lags) + 1) * (products * _LAG_PRIOR / (count + 1) + TINY)
    effects = np.linalg.solve(products + ridge, sums[:, :, None])[:, :, 0]
    pull, echoes = effects[:, 0].clip(-1, 0), effects[:, 1:]
    echoes /= np.abs(echoes).sum(axis=1, keepdims=True).clip(1)  # so that it cannot explode
    # A drift counts as far as it stands out from the noise.
    noise = mean(surprises**2, weights) / (count[:, 0] + 1)
    drift = (drift**3 / (drift**2 + noise + TINY))[:, 0]

    path = np.pad(surprises, [(0, 0), (lags[-1], horizon)])[:, -lags[-1] - horizon :]
    level, forecasts = whole[:, -1], np.empty((len(values), horizon))
    for step, at in enumerate(range(lags[-1], lags[-1] + horizon)):
        path[:, at] = (path[:, at - np.array(lags)] * echoes).sum(axis=1)
        path[:, at] += pull * (level - centre[:, 0])
        forecasts[:, step] = level = level + drift + path[:, at]
    return forecasts


def known_effects(values: Array, inputs: Array, seasons: Sequence[float]) -> Array:
    """What inputs of shape (rows, columns, periods + horizon) add to each period.

    Effects are measured on changes, so that a shared trend or season is not taken for one.
    """
    length = values.shape[1]
    both = np.concatenate([values[:, None], inputs[:, :, :length]], axis=1)
    both = np.diff(both, axis=2)
    for season in map(round, seasons[:1]):
        repeated = np.full_like(both, np.nan)
        repeated[:, :, season:] = both[:, :, season:] - both[:, :, : max(length - 1 - season, 0)]
        enough = np.isfinite(repeated).all(axis=1).sum(axis=1) >= max(season, 12)
        both = np.where(enough[:, None, None], repeated, both)
    weights = 1.0 * np.isfinite(both).all(axis=1)
    both = np.nan_to_num(both - mean(both, weights[:, None]))
    target, design = both[:, 0], both[:, 1:]
    products, sums = _normal_equations(design, target, weights)
    inverse = np.linalg.inv(products + np.eye(design.shape[1]) * (products * 0.005 + TINY))
    effects = np.einsum("rab,rb->ra", inverse, sums)
    residuals = target - np.einsum("ra,rat->rt", effects, design)
    varying = np.einsum("raa->ra", products) > TINY
    freedom = (weights.sum(axis=1) - varying.sum(axis=1) - 1)[:, None]
    noise = (residuals**2 * weights).sum(axis=1, keepdims=True) / freedom.clip(1)
    trust = 1 - _DOUBT * noise * np.einsum("raa->ra", inverse) / (effects**2 + TINY)
    effects *= trust.clip(0) * (freedom > 2)
    past = inputs[:, :, :length]
    usual = mean(past, np.isfinite(past + values[:, None]))
    result: Array = np.einsum("ra,rat->rt", effects, np.nan_to_num(inputs - usual))
    return result
