"""Medians along histories that have gaps, and a baseline of them that no odd value moves."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.averages import TINY, along, interpolated, padded

_NEAR_CYCLES = 3  # on each side, which show a cycle's usual shape
_LEVEL_CYCLES = 2  # on each side, so that a fortnight of holidays is not taken for the level
_SMALLEST_UNIT = 0.1  # of a high value, so that a level near zero magnifies nothing
_HIGH = 0.9  # a quantile
_NORMAL_SIZES = {0.7: 1.036, _HIGH: 1.645}  # quantiles of the size of standard normal noise


def _middle(values: Array) -> tuple[Array, Array]:
    """The two middle values along the last axis, which are one if their number is odd."""
    width = values.shape[-1]
    ordered = np.sort(values).reshape(-1, width)  # NaN goes last
    count = np.zeros(len(ordered), np.intp)
    if width > len(ordered):
        count += (ordered == ordered).sum(axis=1)
    else:
        for column in ordered.T:  # numpy is slow to sum short rows
            count += column == column
    starts, flat = np.arange(0, ordered.size, width), ordered.ravel()
    low, high = flat.take(starts + ((count - 1).clip(0) >> 1)), flat.take(starts + (count >> 1))
    return low.reshape(values.shape[:-1]), high.reshape(values.shape[:-1])


def median(values: Array) -> Array:
    """Along the last axis, leaving out NaN."""
    low, high = _middle(values)
    return np.asarray((low + high) / 2)


def _neighbours(values: Array, reach: int) -> Array:
    return sliding_window_view(padded(values, reach, reach), 2 * reach + 1, axis=-1)


def running_median(values: Array, reach: int) -> Array:
    return median(_neighbours(values, reach))


def high_size(values: Array, spared: int = 0, quantile: float = _HIGH) -> Array:
    """A high quantile of each row's sizes, below its `spared` largest. Of shape (rows, 1)."""
    count = np.isfinite(values).sum(axis=1, keepdims=True)
    rank = np.minimum(quantile * count, count - 1 - spared).clip(0).astype(np.intp)
    return np.nan_to_num(along(np.sort(np.abs(values)), rank))


def deviation(residuals: Array, spared: int = 0, quantile: float = _HIGH) -> Array:
    """A robust standard deviation about zero, of shape (rows, 1)."""
    return high_size(residuals, spared, quantile) / _NORMAL_SIZES[quantile]


def limited(values: Array) -> Array:
    """With a lone extreme brought in to twice the next one's distance from the middle."""
    centre = median(values)[:, None]
    second = np.sort(np.nan_to_num(np.abs(values - centre)))[:, -2:-1]
    reach = 2 * np.maximum(second, np.abs(centre))
    return np.asarray(np.clip(values, centre - reach, centre + reach))


class Baseline(NamedTuple):
    """All but the last are of shape (rows, periods + horizon)."""

    level: Array
    unit: Array
    """What a deviation is a share of: the level, or a constant for a history that changes sign."""
    shape: Array
    """The usual deviation at that place in the cycle, in those units."""
    is_repeated: Array
    """Whether another cycle nearby has a value at that place. If not, the shape is zero."""
    is_signed: Array
    """Whether the row has a value below zero, of shape (rows, 1)."""


def baseline(values: Array, cycle: int, horizon: int) -> Baseline:
    """In the manner of Tukey's median polish, on cycles that are counted back from the end."""
    rows, length = values.shape
    before = -length % cycle
    by_cycle = padded(values, before, 0).reshape(rows, -1, cycle)
    cycles, at = by_cycle.shape[1], np.arange(before, before + length + horizon)
    place = ((at - (cycle - 1) / 2) / cycle).clip(0, cycles - 1)
    left = place.astype(np.intp)

    def each_period(levels: Array) -> Array:
        low, high = levels.take(left, 1), levels.take((left + 1).clip(max=cycles - 1), 1)
        return np.asarray(low + (high - low) * (place - left))

    levels = median(by_cycle)
    level = each_period(interpolated(running_median(levels, _LEVEL_CYCLES)))
    high = high_size(values, 1) + TINY
    is_signed = np.asarray((values < 0).any(axis=1, keepdims=True))
    floor = np.where(is_signed, high, _SMALLEST_UNIT * high)
    unit = np.maximum(np.abs(level), floor)
    if cycle == 1:
        return Baseline(level, unit, np.zeros_like(level), np.ones(level.shape, bool), is_signed)

    deviations = (values - each_period(interpolated(levels))[:, :length]) / unit[:, :length]
    by_phase = padded(deviations, before, 0).astype(np.float32).reshape(rows, -1, cycle).mT
    near = _neighbours(by_phase, _NEAR_CYCLES)
    # Of two middle values the milder is taken, so one odd cycle of two decides nothing.
    shapes = np.nan_to_num(np.clip(0, *_middle(near)))
    known = np.isfinite(near).view(np.uint8)
    repeated = sum(known[..., each] for each in range(near.shape[-1])) > 1
    at = at % cycle * cycles + (at // cycle).clip(max=cycles - 1)
    is_repeated = np.reshape(repeated, (rows, -1)).take(at, 1)
    return Baseline(
        level, unit, shapes.reshape(rows, -1).take(at, 1) * is_repeated, is_repeated, is_signed
    )
