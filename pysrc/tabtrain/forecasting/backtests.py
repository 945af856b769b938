"""Rolling-origin backtests: they weight the methods, score their combination and size its band.

Each origin's history is cut off before any method sees it, so no later value can reach it.

See Tashman (2000), "Out-of-sample tests of forecasting accuracy", and for weights that fall with
the squared error, Bates and Granger (1969), "The combination of forecasts".
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tabtrain.core.arrays import Array
from tabtrain.forecasting import bands
from tabtrain.forecasting.adjustment import Adjustment, adjust, never_fell
from tabtrain.forecasting.calendar_keys import CalendarKeys
from tabtrain.forecasting.methods.averages import TINY, padded
from tabtrain.forecasting.methods.ensemble import (
    PRIORS,
    Ensemble,
    forecast_ensemble,
    seasonal_naive,
)
from tabtrain.forecasting.plan import BacktestPlan
from tabtrain.forecasting.volatility import seasonal_volatility
from tabtrain.steps import Steps

FEWEST_VALUES = 3  # two make a line, and leave no error to size a band by

_WEIGHTING = 4  # origins before any origin, which weight the methods there
_WEIGHT_POWER = 2.0  # a method's weight falls as this power of its error
_FEW_ERRORS = 8.0  # with this few, the power is halved
_SURELY_RISING = 30  # values without a fall, after which the band allows none
_LEAST_EXPOSURE = 0.05  # a period with less says nothing about the level
_ORDINARY = 0.1  # a period's effect is within this share of nothing


class Batch(NamedTuple):
    """Histories that end in the same column. The first axis of each array is the series."""

    values: Array
    exogenous: Array
    """Of shape (series, columns, periods + reach)."""
    keys: CalendarKeys
    exposure: Array
    """What values are known to be in proportion to, as each origin knew it: their periods' lengths,
    or a borrowed season. It broadcasts to (series, origins, periods + reach)."""


class Fits(NamedTuple):
    usable: Array
    """Which origins had enough history, of shape (series, origins)."""
    counts: Array
    """How many values each had."""
    histories: Array
    """This and the rest have a row for each usable origin."""
    exposure: Array
    adjustment: Adjustment
    ensemble: Ensemble


@dataclass(frozen=True)
class Backtest:
    """The first axis of each array is the series."""

    forecasts: Array
    """Of shape (series, scored origins, reach)."""
    actual: Array
    """What came after those origins. NaN where it is unknown or a one-off, or is no fair test."""
    volatility: Array
    """Of each of those periods' time of year."""
    baselines: Array
    """Like `forecasts`, with an axis of cycles second. NaN where the history is shorter."""
    low: Array
    high: Array
    weights: Array
    ordinary: Array
    """Before the calendar and the exposure: the forecast, and the band's reach below and above."""
    expected: Array
    """The history, with what was expected in place of each outlier."""
    adjustment: Adjustment
    ensemble: Ensemble
    """From `low` to here, all is of the latest origin."""
    fits: Fits


def _windows(values: Array, length: int, ends: Array, fill: float = np.nan) -> Array:
    """The periods before each end, filled beyond the values. The origins are the second axis."""
    before, after = max(length - ends.min(), 0), max(ends.max() - values.shape[-1], 0)
    views = sliding_window_view(padded(values, before, after, fill), length, axis=-1)
    return np.moveaxis(views[..., ends + before - length, :], -2, 1)


def _placed(results: Array, usable: Array, missing: float = np.nan) -> Array:
    """With axes of series and origins, in place of one row for each usable origin."""
    placed = np.full((*usable.shape, *results.shape[1:]), missing, results.dtype)
    placed[usable] = results
    return placed


def _combination_weights(errors: Array, is_outlier: Array, plan: BacktestPlan) -> Array:
    """Of shape (methods, series, scored origins, 1), from the errors known at each origin."""
    backs, (_, _, origins, reach) = plan.backs, errors.shape
    own = np.arange(plan.scored)[:, None]
    earlier = own + np.arange(1, _WEIGHTING + 1)
    # How many periods before an origin each lead of the earlier ones falls.
    ago = (backs.take(earlier, mode="clip") - backs[own])[..., None] - np.arange(reach)
    known, earlier = (earlier < origins)[..., None] & (ago > 0), earlier.clip(max=origins - 1)
    at = (is_outlier.shape[2] - ago).clip(0, is_outlier.shape[2] - 1)
    odd = is_outlier[:, own[..., None], at] | is_outlier[:, own, (at[..., 0] - 1).clip(0), None]
    counted = known & np.isfinite(errors[0][:, earlier]) & ~odd
    squares = np.square(np.where(np.isnan(errors), 0, errors))[:, :, earlier] * counted
    losses, tests = np.sqrt(squares.sum(axis=(3, 4))), counted.sum(axis=(2, 3))
    losses = losses / (losses.max(axis=0) + 1e-300) + TINY
    priors = np.array([each[plan.is_dense] for each in PRIORS.values()])
    power = _WEIGHT_POWER * tests / (tests + _FEW_ERRORS)
    weights = priors[:, None, None] * (losses.min(axis=0) / losses) ** power
    return np.asarray(weights / weights.sum(axis=0))[..., None]


def _floors(histories: Array, is_rising: Array) -> Array:
    """The least that can follow: zero, or the last of the values that are rising."""
    by_sign = np.where((histories < 0).any(axis=1, keepdims=True), -np.inf, 0)
    return np.where(is_rising, np.fmax.reduce(histories, axis=1, keepdims=True), by_sign)


def _baselines(histories: Array, plan: BacktestPlan) -> Array:
    """Of shape (rows, cycles, reach)."""
    ages = histories.shape[1] - np.isnan(histories).argmin(axis=1)[:, None]
    naive = (
        np.where(ages >= cycle, seasonal_naive(histories, cycle, plan.reach), np.nan)
        for cycle in plan.cycles.values()
    )
    return np.stack([*naive], axis=1)


def _fit(batch: Batch, plan: BacktestPlan) -> Steps[Fits]:
    count, periods = batch.values.shape
    reach, length, ends = plan.reach, min(periods, plan.window), periods - plan.backs
    fitted, histories = min(length, plan.fitted), _windows(batch.values, length, ends)
    exposure = np.broadcast_to(batch.exposure, (count, len(ends), length + reach))
    exposed = histories / np.where(exposure > _LEAST_EXPOSURE, exposure, np.nan)[..., :length]
    counts = np.isfinite(exposed[..., -fitted:]).sum(axis=2)
    usable = counts >= FEWEST_VALUES

    def at_origins(values: Array, fill: float) -> Array:
        return np.asarray(_windows(values, length + reach, ends + reach, fill)[usable])

    known = at_origins(batch.exogenous, np.nan)
    keys = CalendarKeys(*(None if each is None else at_origins(each, 0) for each in batch.keys))
    adjustment = adjust(exposed[usable], known[:, : len(plan.regressors)], keys, plan)
    yield 0.2
    ensemble = yield from forecast_ensemble(
        adjustment.values[:, -fitted:],
        known[:, :, -fitted - reach :],
        plan.seasons,
        [*plan.cycles.values()][:2][-1],
        reach,
        plan.is_dense,
    )
    return Fits(usable, counts, histories[usable], exposure[usable], adjustment, ensemble)


def backtest(batch: Batch, plan: BacktestPlan) -> Steps[Backtest]:
    fits = yield from _fit(batch, plan)
    usable, counts, histories, exposure, adjustment, ensemble = fits
    reach, scored, length = plan.reach, plan.scored, histories.shape[1]
    latest = np.flatnonzero(np.nonzero(usable)[1] == 0)
    actual = _windows(batch.values, reach, batch.values.shape[1] - plan.backs + reach)
    actual = np.where(usable[:, :, None], actual, np.nan)

    whole_factors = adjustment.factors * exposure
    factors = _placed(whole_factors[:, length:], usable)
    shifts = _placed(adjustment.shifts * exposure[:, length:], usable)
    by_method = np.array([_placed(method, usable) for method in ensemble.forecasts])
    is_outlier = _placed(adjustment.is_outlier, usable, False)
    weights = _combination_weights(by_method * factors + shifts - actual, is_outlier, plan)
    ordinary = (weights * by_method[:, :, :scored]).sum(axis=0)
    factors, shifts, actual = factors[:, :scored], shifts[:, :scored], actual[:, :scored]
    expected = np.where(
        adjustment.is_outlier, adjustment.values * whole_factors[:, :length], histories
    )
    # A new shop's first months may only have risen with the season that it borrows.
    is_rising = never_fell(expected) & never_fell(expected / exposure[:, :length].clip(TINY))
    floors = _placed(_floors(expected, is_rising), usable)[:, :scored]
    forecasts = np.maximum(ordinary * factors + shifts, floors)
    rising = _placed(is_rising, usable, False)[:, :scored]
    forecasts = np.where(rising, np.maximum.accumulate(forecasts, axis=2), forecasts)

    # A one-off is no fair test, and nor is a forecast from amid one or from half of the history.
    ends = length - plan.backs[:scored] + reach
    odd = _windows(is_outlier[:, 0], reach + 1, ends, False)
    is_amid = odd[:, :, :1] & ~is_outlier[:, :scored, -1:]
    is_short = (2 * counts[:, :scored] < counts[:, :1])[..., None]
    odd, recurs = odd[:, :, 1:], _windows(adjustment.recurs[latest], reach, ends, False)
    actual = np.where(odd & ~recurs | is_amid | is_short, np.nan, actual)

    # The band is sized on ordinary periods. The calendar then scales it, and adds its own doubt.
    effects = np.abs(_windows(adjustment.factors[latest], reach, ends, 1) - 1)
    is_ordinary = (effects < _ORDINARY) & (factors > _LEAST_EXPOSURE) & ~odd
    volatility = _windows(seasonal_volatility(adjustment.values[latest], plan), reach, ends, 1)
    evidence = bands.Evidence(
        adjustment.values[latest],
        ordinary,
        (actual - shifts) / np.where(is_ordinary, factors, np.nan),
        ensemble.forecasts[:, latest].swapaxes(0, 1),
        weights[:, :, 0, 0].T,
        ensemble.logarithmic[latest],
        ensemble.standard_errors[latest],
        volatility,
    )
    below, above = bands.reaches(evidence, plan)
    doubt = bands.NORMAL_90 * adjustment.spreads[latest] * exposure[latest, length:]
    low = forecasts[:, 0] - np.hypot(below * factors[:, 0], doubt)
    # A baseline that repeated a one-off would be too easy to beat.
    repeated = np.where(adjustment.recurs, histories, expected)
    return Backtest(
        forecasts,
        actual,
        volatility,
        _placed(_baselines(repeated, plan), usable)[:, :scored].swapaxes(1, 2),
        np.maximum(
            low, _floors(expected[latest], is_rising[latest] & (counts[:, :1] >= _SURELY_RISING))
        ),
        forecasts[:, 0] + np.hypot(above * factors[:, 0], doubt),
        evidence.weights,
        np.array([ordinary[:, 0], below, above]).swapaxes(0, 1),
        expected[latest],
        Adjustment._make(_rows(each, latest) for each in adjustment),
        Ensemble(ensemble.forecasts[:, latest], *(each[latest] for each in ensemble[1:])),
        fits,
    )


def _rows(field: Any, rows: Array) -> Any:
    return (
        {name: each[rows] for name, each in field.items()}
        if isinstance(field, dict)
        else field[rows]
    )
