"""Weighted and moving averages, and interpolation, along histories that have gaps."""

import numpy as np

from tabtrain.core.arrays import Array

TINY = 1e-24  # keeps a ratio finite; histories are scaled to a size of about 1
SIGNIFICANT = 4.0  # a squared t statistic: an estimate within two standard errors is dropped


def weighted_mean(values: Array, weights: Array) -> Array:
    """Of shape (rows, 1). A value with no weight may be NaN."""
    total = np.where(weights > 0, values * weights, 0).sum(axis=-1, keepdims=True)
    return np.asarray(total / (weights.sum(axis=-1, keepdims=True) + TINY))


def padded(values: Array, before: int, after: int, fill: float = np.nan) -> Array:
    """Along the last axis. np.pad takes longer than most of what is done here."""
    length = values.shape[-1]
    longer = np.full((*values.shape[:-1], before + length + after), fill, values.dtype)
    longer[..., before : before + length] = values
    return longer


def has_started(values: Array) -> Array:
    """Whether each period is at or after its history's first value."""
    return np.logical_or.accumulate(~np.isnan(values), axis=-1)


def interpolated(values: Array) -> Array:
    """Linearly across the gaps, and level beyond the first and last values."""
    length, missing = values.shape[-1], np.isnan(values)
    first = missing.argmin(axis=-1)[..., None]
    whole = np.where(missing, np.take_along_axis(values, first, -1), values)
    rows, flat = missing.reshape(-1, length), whole.reshape(-1, length)
    for row in np.flatnonzero(rows.sum(axis=1) > first.ravel()):
        known, gaps = np.flatnonzero(~rows[row]), np.flatnonzero(rows[row])
        flat[row, gaps] = np.interp(gaps, known, flat[row, known]) if len(known) else 0
    return flat.reshape(values.shape)


def along(values: Array, at: Array) -> Array:
    """values[row, at[row]] for each row. It is several times quicker than take_along_axis."""
    return np.asarray(values.take(at + values.shape[1] * np.arange(len(values))[:, None]))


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
    length, half = values.shape[1], span // 2
    sums = np.cumsum(padded(interpolated(values), 1, 0, 0), axis=1)
    at = np.arange(length)

    def window(start: Array) -> Array:
        low, high = start.clip(0, length), (start + span).clip(0, length)
        return np.asarray((sums.take(high, 1) - sums.take(low, 1)) / np.maximum(high - low, 1))

    centred = window(at - half)
    if span % 2 == 0:
        centred = (centred + window(at + 1 - half)) / 2
    last = max(length - 1 - half, 0)
    first = np.minimum(np.isnan(values).argmin(axis=1)[:, None] + half, last)
    reach = np.minimum(last - first, span)
    opening, closing, steps = along(centred, first), centred[:, last, None], reach.clip(half + 1)
    before = opening + (at - first) * ((along(centred, first + reach) - opening) / steps)
    rise = (closing - along(centred, last - reach)) / steps
    centred[:, last:] = closing + (at[last:] - last) * rise
    return np.where(at < first, before, centred)
