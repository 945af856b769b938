"""Forecasts from earlier origins, which weigh the methods, judge their blend and size its band.

Each origin's history is cut off before any method sees it, so no later value can reach it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.members import PRIORS, Parts, forecast_members, repeat_season
from tabtrain.forecasting.methods.rows import TINY, mean
from tabtrain.forecasting.spacing import Spacing
from tabtrain.steps import Steps

FEWEST_VALUES = 3
JUDGED = 8  # earlier origins at which the whole blend is tried
_WEIGHING = 4  # origins before any origin, which weigh the methods there
ORIGINS = 1 + JUDGED + _WEIGHING

# These were chosen on the M1 competition's series.
_SHARPNESS = 2.0  # a method's weight falls as this power of its error
_SLACK = 8.0  # errors; with this few, the power is halved
_WIDTH = 1.75  # of half a 90% band, in standard deviations
_TRUST_IN_METHODS = 4.0  # their own spread counts as this many backtests
_NEAR = 1.0  # leads within about this factor, as a logarithm, share their errors
_MOST_STRETCH = 3.0  # of a band, or an error, as a logarithm


@dataclass(frozen=True)
class Design:
    seasons: Sequence[float]
    cycles: Sequence[int]
    """What the baselines repeat, shortest first, such as 1 and 12 periods."""
    reach: int
    """The horizon, or the usual one if that is longer."""

    @staticmethod
    def of(spacing: Spacing, horizon: int) -> "Design":
        seasons, cycles = [*spacing.seasons.values()], [*spacing.cycles.values()]
        return Design(seasons, cycles, max(horizon, spacing.usual_horizon))

    @property
    def stride(self) -> int:
        return max(self.reach // 3, 1)

    @property
    def memory(self) -> int:
        """How many periods before an origin are looked at."""
        return max(400, round(5 * max(self.seasons, default=0)))

    @property
    def span(self) -> int:
        """How many periods all the origins together look at."""
        return self.memory + self.stride * (ORIGINS - 1)


@dataclass(frozen=True)
class Outcome:
    """The first axis of each array is the series."""

    forecasts: Array
    """Of shape (series, 1 + JUDGED, reach). Origin k is k strides before the end."""
    actual: Array
    """What came after those origins. NaN where it is unknown, or nothing was forecast."""
    baselines: Array
    """Like `forecasts`, with an axis of cycles second. NaN where the history is shorter."""
    low: Array
    high: Array
    weights: Array
    logarithmic: Array
    parts: Parts


def _windows(values: Array, length: int, ends: Array) -> Array:
    """The periods before each end, with NaN beyond the values. The origins are the second axis."""
    before, after = max(length - ends.min(), 0), max(ends.max() - values.shape[-1], 0)
    padding = [(0, 0)] * (values.ndim - 1) + [(before, after)]
    views = sliding_window_view(np.pad(values, padding, constant_values=np.nan), length, axis=-1)
    return np.moveaxis(views[..., ends + before - length, :], -2, 1)


def _weigh(errors: Array, origin: int, stride: int) -> Array:
    """Of shape (methods, series, 1), from those errors that were known at the origin."""
    earlier = errors[:, :, origin + 1 : origin + 1 + _WEIGHING]
    known = np.arange(errors.shape[-1]) < stride * np.arange(1, _WEIGHING + 1)[:, None]
    counted = (known & np.isfinite(earlier[0])).reshape(errors.shape[1], -1).astype(float)
    earlier = np.nan_to_num(earlier).reshape(*earlier.shape[:2], -1) * counted
    largest = np.abs(earlier).max(axis=(0, 2))[:, None]
    losses = np.sqrt(mean(np.square(earlier / np.where(largest > 0, largest, 1)), counted)) + TINY
    count = counted.sum(axis=1, keepdims=True)
    power = _SHARPNESS * count / (count + _SLACK)
    weights = np.array([*PRIORS.values()])[:, None, None] * (losses.min(axis=0) / losses) ** power
    shares: Array = weights / weights.sum(axis=0)
    return shares


def _differences(values: Array, forecasts: Array, logarithmic: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log(values / forecasts).clip(-_MOST_STRETCH, _MOST_STRETCH)
    return np.where(logarithmic, ratios, values - forecasts)


def _half_widths(errors: Array, spreads: Array, counts: Array) -> Array:
    """The methods' own spread, corrected at each lead by the errors at leads near it."""
    known, leads = np.isfinite(errors), np.log(np.arange(1, errors.shape[2] + 1))
    near = np.exp(-np.square((leads[:, None] - leads) / _NEAR))
    near /= near.sum(axis=0)
    # Errors from one origin move together, so each origin counts as at most one test.
    tests = known.sum(axis=1) @ near
    squares = np.square(np.nan_to_num(errors / spreads[:, None])).sum(axis=1) @ near
    factor = (np.sqrt(squares * tests) + _TRUST_IN_METHODS) / (tests + _TRUST_IN_METHODS)
    few = 1 + 2 / np.maximum(counts - 1, 1)  # much as Student's t exceeds the normal
    return np.maximum.accumulate(_WIDTH * few * factor * spreads, axis=1)


def backtest(values: Array, inputs: Array, design: Design) -> Steps[Outcome]:
    """`values` is (series, periods), and `inputs` is (series, columns, periods + reach)."""
    count, periods = values.shape
    reach, length = design.reach, min(periods, design.memory)
    ends = periods - design.stride * np.arange(ORIGINS)
    histories = _windows(values, length, ends)
    usable = np.isfinite(histories).sum(axis=2) >= FEWEST_VALUES
    actual = np.where(usable[:, :, None], _windows(values, reach, ends + reach), np.nan)
    rows, known = histories[usable], _windows(inputs, length + reach, ends + reach)[usable]
    members = yield from forecast_members(rows, known, design.seasons, design.cycles[:2][-1], reach)

    def by_origin(results: Array, missing: float = np.nan) -> Array:
        spread = np.full((count, ORIGINS, *results.shape[1:]), missing, results.dtype)
        spread[usable] = results
        return spread

    each = np.array([by_origin(method) for method in members.forecasts])
    errors = each - actual
    weights = [_weigh(errors, origin, design.stride) for origin in range(1 + JUDGED)]
    forecasts = (np.stack(weights, axis=2) * each[:, :, : 1 + JUDGED]).sum(axis=0)
    # What was forecast from less than half of the history says little about the whole.
    counts = np.isfinite(histories[:, : 1 + JUDGED]).sum(axis=2, keepdims=True)
    actual = np.where(2 * counts >= counts[:, :1], actual[:, : 1 + JUDGED], np.nan)

    logarithmic = by_origin(members.logarithmic, False)[:, 0]
    newest = forecasts[:, 0]
    apart = _differences(each[:, :, 0], newest, logarithmic)
    largest = np.abs(apart).max(axis=0) + TINY
    disagreement = largest * np.sqrt((weights[0] * np.square(apart / largest)).sum(axis=0))
    spreads = np.hypot(by_origin(members.spreads)[:, 0], disagreement)
    missed = _differences(actual, forecasts, logarithmic[:, None])[:, 1:]
    half = _half_widths(missed, spreads, counts[:, 0])
    stretch = np.exp(half.clip(max=_MOST_STRETCH))
    low = np.where(logarithmic, newest / stretch, newest - half)
    high = np.where(logarithmic, newest * stretch, newest + half)
    low = np.where((histories[:, 0] < 0).any(axis=1, keepdims=True), low, low.clip(0))

    ages = length - np.isfinite(rows).argmax(axis=1)[:, None]
    baselines = [
        by_origin(np.where(ages >= cycle, repeat_season(rows, cycle, reach), np.nan))
        for cycle in design.cycles
    ]
    latest = np.nonzero(usable)[1] == 0
    return Outcome(
        forecasts,
        actual,
        np.stack(baselines, axis=1)[:, :, : 1 + JUDGED],
        low,
        high,
        weights[0][:, :, 0].T,
        logarithmic[:, 0],
        Parts(members.parts.seasons[:, latest], members.parts.known[latest]),
    )
