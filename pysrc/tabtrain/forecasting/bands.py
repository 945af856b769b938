"""The 90% prediction interval: the methods' standard errors, corrected by the backtests' errors.

Noise grows with the value. In a dense series of one sign it is taken to grow as the square root, as
that of counts does, so a quiet night does not set the width of the rush hour. In another series it
is constant, or in proportion where the logarithm fits better.
"""

from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.averages import TINY, weighted_mean
from tabtrain.forecasting.plan import BacktestPlan

NORMAL_90 = 1.645  # standard deviations on each side that hold 90% of a normal distribution

# These were chosen on the M1 competition's series, and on daily, weekly and hourly ones.
_HALF_WIDTH, _DENSE_HALF_WIDTH = 1.75, 1.55  # in standard errors
_DAILY_HALF_WIDTH = 1.68  # a day's errors have the heaviest tails, from weather and events
_MEAN_SIZE = 0.8  # of standard normal errors
_PRIOR_ORIGINS = 4.0  # the methods' own standard error counts as this many backtests
_LEAD_BANDWIDTH = 1.0  # in log lead time: neighbouring leads share their errors
_LARGEST_LOG_RATIO = 3.0  # of an interval, or an error, so that one near zero cannot blow up
_OFFSET = 0.1  # of the mean, added under the root, as a forecast of zero is not certain
_OVER_RECORD = 0.5  # of the record, or else the forecast: how far above both a band may reach
_ROOM_GROWTH = 4.0  # more room: for a lead as long as the history, and for growth past the record


class Evidence(NamedTuple):
    """About ordinary periods. The first axis of each array is the series."""

    history: Array
    forecasts: Array
    """Of shape (series, scored origins, reach), as is the next."""
    actual: Array
    by_method: Array
    """The latest forecasts, of shape (series, methods, reach)."""
    weights: Array
    logarithmic: Array
    standard_errors: Array
    """As in `Ensemble`."""
    volatility: Array
    """Of each forecast's time of year."""


def _log_ratios(values: Array, forecasts: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.log(values / forecasts).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))


def _corrected(standard_errors: Array, errors: Array, plan: BacktestPlan) -> Array:
    """At each lead, by the errors at leads near it."""
    leads = np.log(np.arange(1, errors.shape[2] + 1))
    kernel = np.exp(-np.square((leads[:, None] - leads) / _LEAD_BANDWIDTH))
    kernel /= kernel.sum(axis=0)
    # Errors from one origin move together, so each origin counts as about one test.
    weights = np.isfinite(errors) * (plan.emphasis / plan.emphasis.mean())[:, None]
    sizes, tests = (
        np.abs(np.nan_to_num(errors)) / standard_errors[:, None],
        weights.sum(axis=1) @ kernel,
    )
    if plan.is_dense:  # its errors have heavy tails, which would swell a sum of squares
        shown = (sizes * weights).sum(axis=1) @ kernel / _MEAN_SIZE
    else:
        shown = np.sqrt((sizes**2 * weights).sum(axis=1) @ kernel * tests)
    factor = (shown + _PRIOR_ORIGINS) / (tests + _PRIOR_ORIGINS)
    return np.maximum.accumulate(factor * standard_errors, axis=1)


def reaches(evidence: Evidence, plan: BacktestPlan) -> tuple[Array, Array]:
    """How far the band lies below and above the latest forecast."""
    history, forecasts, actual, by_method, weights, logarithmic, standard_errors, volatility = (
        evidence
    )
    newest, known = forecasts[:, 0], np.isfinite(history)
    units, in_logs = np.ones_like(forecasts), logarithmic & (not plan.is_dense)
    if plan.is_dense:
        mean, is_signed = weighted_mean(np.abs(history), known), (history < 0).any(axis=1)
        roots = np.sqrt(forecasts.clip(0) / (mean[:, None] + TINY) + _OFFSET)
        units[~is_signed] = roots[~is_signed]
        sizes = np.where(logarithmic, np.sqrt(newest.clip(0)).mean(axis=1, keepdims=True) ** 2, 1)
        standard_errors = standard_errors * sizes / units[:, 0].mean(axis=1, keepdims=True)
        units *= volatility

    def errors(values: Array, expected: Array, unit: Array) -> Array:
        return np.where(in_logs[:, None], _log_ratios(values, expected), (values - expected) / unit)

    apart = np.nan_to_num(errors(by_method, forecasts[:, :1], units[:, :1]))
    disagreement = np.sqrt((weights[:, :, None] * np.square(apart)).sum(axis=1))
    standard_errors = np.hypot(standard_errors, disagreement)
    half = _corrected(standard_errors, errors(actual, forecasts, units)[:, 1:], plan)
    # As Student's t exceeds the normal.
    few = 1 + 2 / (known.sum(axis=1, keepdims=True) - 1).clip(1)
    dense = _DAILY_HALF_WIDTH if plan.freq.days == 1 else _DENSE_HALF_WIDTH
    half *= few * units[:, 0] * (dense if plan.is_dense else _HALF_WIDTH)

    stretch, record = (
        np.exp(half.clip(max=_LARGEST_LOG_RATIO)),
        np.fmax.reduce(history, axis=1)[:, None],
    )
    further = 1 + _ROOM_GROWTH * np.arange(newest.shape[1]) / known.sum(axis=1, keepdims=True)
    room = (record - newest).clip(0) + further * np.maximum(_OVER_RECORD * record, newest)
    room += _ROOM_GROWTH * (newest - record).clip(0)
    below = np.where(in_logs, newest - newest / stretch, half)
    return below, np.where(in_logs, np.minimum(newest * (stretch - 1), room), half)
