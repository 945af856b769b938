"""Weighted and moving averages, and interpolation, along histories that have gaps."""

import numpy as np

from tabtrain.core.arrays import Array

TINY = 1e-24  # keeps a ratio finite; histories are scaled to a size of about 1
SIGNIFICANT = 4.0  # a squared t statistic: an estimate within two standard errors is dropped


def weighted_mean(values: Array, weights: Array) -> Array:
    """Of shape (rows, 1). A value with no weight may be NaN."""
    total = np.where(weights > 0, values * weights, 0).sum(axis=-1, keepdims=True)
    return np.asarray(total / (weights.sum(axis=-1, keepdims=True) + TINY))


def has_started(values: Array) -> Array:
    """Whether each period is at or after its history's first value."""
    return np.logical_or.accumulate(~np.isnan(values), axis=-1)


def interpolated(values: Array) -> Array:
    """Linearly across the gaps, and level beyond the first and last values."""
    length = values.shape[-1]
    known, at = ~np.isnan(values), np.arange(length)
    before = np.maximum.accumulate(np.where(known, at, -1), axis=-1)
    after = np.minimum.accumulate(np.where(known, at, length)[..., ::-1], axis=-1)[..., ::-1]
    before = np.where(before < 0, after, before)
    after = np.where(after == length, before, after)
    left, right = (np.take_along_axis(values, ends % length, -1) for ends in (before, after))
    bridged: Array = left + (right - left) * (at - before) / np.maximum(after - before, 1)
    return np.nan_to_num(bridged)


def slope(values: Array, weights: Array) -> Array:
    """Of the weighted least-squares line, of shape (rows, 1)."""
    time = np.arange(values.shape[-1], dtype=float)
    time = time - weighted_mean(time, weights)
    return weighted_mean(values * time, weights) / (weighted_mean(time * time, weights) + TINY)


def decay_weights(length: int, half_life: float) -> Array:
    """Exponential weights that end at 1."""
    return 0.5 ** (np.arange(length)[::-1] / half_life)


def shrinkage(signal: Array, noise: Array) -> Array:
    """The share of an estimate to keep, from its square and its variance.

    This is the positive-part shrinkage of James and Stein (1961), "Estimation with quadratic loss".
    """
    return (1 - noise / (signal + TINY)).clip(0)


def moving_average(values: Array, span: int) -> Array:
    """Centred, so that it cancels a season of that span. It goes on straight at both ends."""
    length, half = values.shape[-1], span // 2
    first = has_started(values).argmax(axis=-1)[..., None]
    sums = np.cumsum(np.pad(interpolated(values), [(0, 0)] * (values.ndim - 1) + [(1, 0)]), axis=-1)

    def window(start: Array) -> Array:
        low, high = start.clip(0, length), (start + span).clip(0, length)
        total = np.take_along_axis(sums, high, -1) - np.take_along_axis(sums, low, -1)
        return np.asarray(total / np.maximum(high - low, 1))

    def centred(at: Array) -> Array:
        return np.asarray((window(at - half) + window(at + half + 1 - span)) / 2)

    last = np.full_like(first, max(length - 1 - half, 0))
    first = np.minimum(first + half, last)
    reach = np.minimum(last - first, span)
    at = np.arange(length)
    inside = np.clip(at, first, last)
    rise = np.where(
        at < first, centred(first + reach) - centred(first), centred(last) - centred(last - reach)
    )
    return np.asarray(centred(inside) + (at - inside) * rise / np.maximum(reach, half + 1))
