"""Rolling-origin backtests: they weight the methods, score their combination and size its band.

Each origin's history is cut off before any method sees it, so no later value can reach it.

See Tashman (2000), "Out-of-sample tests of forecasting accuracy", and for weights that fall with
the squared error, Bates and Granger (1969), "The combination of forecasts".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import Frequency
from tabtrain.forecasting.methods.averages import TINY, weighted_mean
from tabtrain.forecasting.methods.ensemble import PRIORS, forecast_ensemble, seasonal_naive
from tabtrain.steps import Steps

FEWEST_VALUES = 3  # two make a line, and leave no error to size a band by
_SHORTEST_WINDOW, _SEASONS_IN_WINDOW = 400, 5  # periods and cycles; older values hardly count
_COMBINED = 9  # origins at which the methods are combined: the latest, and eight that are scored
_WEIGHTING = 4  # origins before any origin, which weight the methods there
_ORIGINS = _COMBINED + _WEIGHTING

# These were chosen on the M1 competition's series.
_WEIGHT_POWER = 2.0  # a method's weight falls as this power of its error
_FEW_ERRORS = 8.0  # with this few, the power is halved
_HALF_WIDTH = 1.75  # of a 90% prediction interval, in standard errors
_PRIOR_ORIGINS = 4.0  # the methods' own standard error counts as this many backtests
_LEAD_BANDWIDTH = 1.0  # in log lead time: neighbouring leads share their errors
_LARGEST_LOG_RATIO = 3.0  # of an interval, or an error, so that one near zero cannot blow up


@dataclass(frozen=True)
class BacktestPlan:
    seasons: Sequence[float]
    cycles: Sequence[int]
    """What the seasonal naive baselines repeat, shortest first, such as 1 and 12 periods."""
    reach: int
    """The horizon, or the usual one if that is longer."""

    @staticmethod
    def of(freq: Frequency, horizon: int) -> "BacktestPlan":
        seasons, cycles = [*freq.seasons.values()], [*freq.cycles.values()]
        return BacktestPlan(seasons, cycles, max(horizon, freq.usual_horizon))

    @property
    def stride(self) -> int:
        """How many periods lie between two origins."""
        return max(self.reach // 3, 1)

    @property
    def window(self) -> int:
        """How many periods before an origin are looked at."""
        return max(_SHORTEST_WINDOW, round(_SEASONS_IN_WINDOW * max(self.seasons, default=0)))

    @property
    def span(self) -> int:
        """How many periods all the origins together look at."""
        return self.window + self.stride * (_ORIGINS - 1)


@dataclass(frozen=True)
class Backtest:
    """The first axis of each array is the series."""

    forecasts: Array
    """Of shape (series, _COMBINED, reach). Origin k is k strides before the end."""
    actual: Array
    """What came after those origins. NaN where it is unknown, or nothing was forecast."""
    baselines: Array
    """Like `forecasts`, with an axis of cycles second. NaN where the history is shorter."""
    low: Array
    high: Array
    weights: Array
    logarithmic: Array
    components: Array
    """As in `Ensemble`, with the series second."""


def _windows(values: Array, length: int, ends: Array) -> Array:
    """The periods before each end, with NaN beyond the values. The origins are the second axis."""
    before, after = max(length - ends.min(), 0), max(ends.max() - values.shape[-1], 0)
    padding = [(0, 0)] * (values.ndim - 1) + [(before, after)]
    views = sliding_window_view(np.pad(values, padding, constant_values=np.nan), length, axis=-1)
    return np.moveaxis(views[..., ends + before - length, :], -2, 1)


def _combination_weights(errors: Array, origin: int, stride: int) -> Array:
    """Of shape (methods, series, 1), from those errors that were known at the origin."""
    earlier = errors[:, :, origin + 1 : origin + 1 + _WEIGHTING]
    known = np.arange(errors.shape[-1]) < stride * np.arange(1, _WEIGHTING + 1)[:, None]
    counted = (known & np.isfinite(earlier[0])).reshape(errors.shape[1], -1).astype(float)
    earlier = np.nan_to_num(earlier).reshape(*earlier.shape[:2], -1) * counted
    largest = np.abs(earlier).max(axis=(0, 2))[:, None]
    scaled = earlier / np.where(largest > 0, largest, 1)
    losses = np.sqrt(weighted_mean(np.square(scaled), counted)) + TINY
    count = counted.sum(axis=1, keepdims=True)
    power = _WEIGHT_POWER * count / (count + _FEW_ERRORS)
    weights = np.array([*PRIORS.values()])[:, None, None] * (losses.min(axis=0) / losses) ** power
    return np.asarray(weights / weights.sum(axis=0))


def _errors(values: Array, forecasts: Array, logarithmic: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log(values / forecasts).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
    return np.where(logarithmic, ratios, values - forecasts)


def _half_widths(errors: Array, standard_errors: Array, counts: Array) -> Array:
    """The methods' own standard errors, corrected at each lead by the errors at leads near it."""
    known, leads = np.isfinite(errors), np.log(np.arange(1, errors.shape[2] + 1))
    kernel = np.exp(-np.square((leads[:, None] - leads) / _LEAD_BANDWIDTH))
    kernel /= kernel.sum(axis=0)
    # Errors from one origin move together, so each origin counts as at most one test.
    tests = known.sum(axis=1) @ kernel
    squares = np.square(np.nan_to_num(errors / standard_errors[:, None])).sum(axis=1) @ kernel
    factor = (np.sqrt(squares * tests) + _PRIOR_ORIGINS) / (tests + _PRIOR_ORIGINS)
    few = 1 + 2 / np.maximum(counts - 1, 1)  # much as Student's t exceeds the normal
    return np.maximum.accumulate(_HALF_WIDTH * few * factor * standard_errors, axis=1)


def backtest(values: Array, exogenous: Array, plan: BacktestPlan) -> Steps[Backtest]:
    """`values` is (series, periods), and `exogenous` is (series, columns, periods + reach)."""
    count, periods = values.shape
    reach, length = plan.reach, min(periods, plan.window)
    ends = periods - plan.stride * np.arange(_ORIGINS)
    histories = _windows(values, length, ends)
    usable = np.isfinite(histories).sum(axis=2) >= FEWEST_VALUES
    actual = np.where(usable[:, :, None], _windows(values, reach, ends + reach), np.nan)
    rows, known = histories[usable], _windows(exogenous, length + reach, ends + reach)[usable]
    ensemble = yield from forecast_ensemble(rows, known, plan.seasons, plan.cycles[:2][-1], reach)

    def by_origin(results: Array, missing: float = np.nan) -> Array:
        placed = np.full((count, _ORIGINS, *results.shape[1:]), missing, results.dtype)
        placed[usable] = results
        return placed

    by_method = np.array([by_origin(method) for method in ensemble.forecasts])
    errors = by_method - actual
    weights = [_combination_weights(errors, origin, plan.stride) for origin in range(_COMBINED)]
    forecasts = (np.stack(weights, axis=2) * by_method[:, :, :_COMBINED]).sum(axis=0)
    # What was forecast from less than half of the history says little about the whole.
    counts = np.isfinite(histories[:, :_COMBINED]).sum(axis=2, keepdims=True)
    actual = np.where(2 * counts >= counts[:, :1], actual[:, :_COMBINED], np.nan)

    logarithmic = by_origin(ensemble.logarithmic, False)[:, 0]
    # The prediction interval starts from smoothing's standard errors and the methods' disagreement.
    newest = forecasts[:, 0]
    apart = _errors(by_method[:, :, 0], newest, logarithmic)
    largest = np.abs(apart).max(axis=0) + TINY
    disagreement = largest * np.sqrt((weights[0] * np.square(apart / largest)).sum(axis=0))
    standard_errors = np.hypot(by_origin(ensemble.standard_errors)[:, 0], disagreement)
    missed = _errors(actual, forecasts, logarithmic[:, None])[:, 1:]
    half = _half_widths(missed, standard_errors, counts[:, 0])
    stretch = np.exp(half.clip(max=_LARGEST_LOG_RATIO))
    low = np.where(logarithmic, newest / stretch, newest - half)
    high = np.where(logarithmic, newest * stretch, newest + half)
    low = np.where((histories[:, 0] < 0).any(axis=1, keepdims=True), low, low.clip(0))

    ages = length - np.isfinite(rows).argmax(axis=1)[:, None]
    baselines = [
        by_origin(np.where(ages >= cycle, seasonal_naive(rows, cycle, reach), np.nan))
        for cycle in plan.cycles
    ]
    latest = np.nonzero(usable)[1] == 0
    return Backtest(
        forecasts,
        actual,
        np.stack(baselines, axis=1)[:, :, :_COMBINED],
        low,
        high,
        weights[0][:, :, 0].T,
        logarithmic[:, 0],
        ensemble.components[:, latest],
    )
