"""Reads each series' findings from its latest fit."""

import math
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.backtests import Backtest
from tabtrain.forecasting.bands import NORMAL_90
from tabtrain.forecasting.calendar_keys import DAYS_OF_MONTH, places_of
from tabtrain.forecasting.findings import Curve, Effect, Findings, Kind, Outlier
from tabtrain.forecasting.methods.averages import (
    TINY,
    moving_average,
    padded,
    weighted_mean,
)
from tabtrain.forecasting.plan import BacktestPlan
from tabtrain.forecasting.series.resampling import Series

_NOTICEABLE = 0.6  # a season's swing, as a share of the noise's
_TREND_HORIZONS = 4  # the trend is an average over a season, or over so many usual horizons
_LEGIBLE = 15  # days, over which a year of days is averaged
_CLEAR_DAY = 4.0  # standard errors, for one day among many to show a pattern
_HIGHEST_CORRELATION = 0.9
_LEAP_YEAR = 2000


def _trends(adjusted: Array, lengths: Array, plan: BacktestPlan) -> tuple[Array, Array, Array]:
    """Over the history and the reach, with each row's standard error and the noise about it."""
    longest = min(round(max(plan.seasons, default=0)), _TREND_HORIZONS * plan.freq.usual_horizon)
    spans, trends = np.minimum(lengths // 3, longest).clip(3), np.empty_like(adjusted)
    for span in np.unique(spans).tolist():
        trends[spans == span] = moving_average(adjusted[spans == span], span)
    residuals = (adjusted - trends)[:, : -plan.reach]
    variances = weighted_mean(residuals**2, np.isfinite(residuals)) + TINY
    products = residuals[:, 1:] * residuals[:, :-1]
    # Residuals that move together average out more slowly.
    together = weighted_mean(products, np.isfinite(products)) / variances
    together = together.clip(0, _HIGHEST_CORRELATION)
    errors = np.sqrt(variances * (1 + together) / (1 - together) / spans[:, None])
    return trends, errors, np.sqrt(variances)


def _cycles(component: Array, season: float, plan: BacktestPlan) -> Array:
    """Each row's cycle after the history. That is the last one again, as a season repeats."""
    periods, length = round(season), component.shape[1] - plan.reach
    cycles = component.take(np.arange(length - periods, length).clip(0), 1)
    ahead = min(periods, plan.reach)
    cycles[:, :ahead] = component[:, length : length + ahead]
    if plan.freq.days == 1 and periods > _LEGIBLE:
        wrapped = np.pad(cycles, [(0, 0), (_LEGIBLE, _LEGIBLE)], "wrap")
        cycles = moving_average(wrapped, _LEGIBLE)[:, _LEGIBLE:-_LEGIBLE]
    return cycles


def _with_interval(estimates: Array) -> Array:
    """Calendar effects' sizes, lows and highs. Student's t widens those that were seldom seen."""
    size, error, times = estimates.T
    half = NORMAL_90 * (1 + 1 / (times + 1)) * error
    return np.array([size, size - half, size + half])


def _named(kind: Kind, names: Sequence[str], figures: Array) -> Iterator[Effect]:
    for name, each in zip(names, figures.T.tolist(), strict=True):
        if all(map(math.isfinite, each)):
            yield Effect(name, kind, *each)


def _date_name(key: int) -> str:
    month, day = divmod(key, DAYS_OF_MONTH)
    return f"{day + 1} {date(_LEAP_YEAR, month + 1, 1):%B}"


def _near_name(key: int, plan: BacktestPlan) -> str:
    number, place = divmod(key, places_of(plan.freq))
    count, noun = (place + 1) // 2, "week" if plan.freq.days > 1 else "day"
    span = f"The {noun}" if count == 1 else f"{count} {noun}s"
    return f"{span} {'before' if place % 2 else 'after'} {[*plan.holidays][number]}"


def _calendar_findings(
    estimates: dict[str, Array], unit: float, lowest: float, plan: BacktestPlan
) -> tuple[list[Effect], Curve | None]:
    effects: list[Effect] = []
    month = None
    for kind, each in estimates.items():
        seen, figures = np.flatnonzero(each[:, 2]), (unit * _with_interval(each)).clip(lowest)
        is_clear = np.abs(each[:, 0]) > _CLEAR_DAY * each[:, 1] + 1e-6
        if kind == "near":
            seen = seen[is_clear[seen]]
            names = [_near_name(key, plan) for key in seen.tolist()]
            effects += _named("holiday", names, figures[:, seen])
        elif kind == "holiday":
            seen = seen[seen < len(plan.holidays)]
            effects += _named("holiday", np.take([*plan.holidays], seen).tolist(), figures[:, seen])
        elif kind == "date":
            effects += _named("date", [*map(_date_name, seen.tolist())], figures[:, seen])
        elif is_clear.any():
            month = Curve(1, *(figures * (each[:, 2] > 0)))
    return effects, month


def describe(outcome: Backtest, members: Sequence[Series], plan: BacktestPlan) -> list[Findings]:
    ensemble, adjustment, reach = outcome.ensemble, outcome.adjustment, plan.reach
    logarithmic, components = ensemble.logarithmic, ensemble.components
    values = adjustment.values[:, reach - components.shape[2] :]
    ordinary, below, above = outcome.ordinary.swapaxes(0, 1)
    path = np.hstack([values, ordinary])
    lowest = np.fmin.reduce(values, axis=1, keepdims=True)
    adjusted = np.where(logarithmic, np.log(path.clip(lowest.clip(TINY) / 1000)), path)
    adjusted -= components.sum(axis=1)
    lengths = np.minimum([len(each.values) for each in members], values.shape[1])
    trends, errors, noise = _trends(adjusted, lengths, plan)
    # Ahead, the trend is as uncertain as the forecast, less the noise.
    widths = (below + above) / np.where(logarithmic, 2 * ordinary + above - below + TINY, 2)
    spreads = np.maximum(widths**2 - (NORMAL_90 * noise) ** 2, 0)
    half = np.sqrt(padded(spreads, values.shape[1], 0, 0) + (NORMAL_90 * errors) ** 2)
    curves = np.array([trends, trends - half, trends + half])
    curves = np.where(logarithmic, np.exp(np.where(logarithmic, curves, 0)), curves)
    curves = curves.clip(np.where(lowest < 0, -np.inf, 0))
    level = weighted_mean(np.abs(values), np.isfinite(values))
    relative = (lowest >= 0) & (level > 0)

    def with_interval(sizes: Array, standard_errors: Array) -> Array:
        """As shares, where the history keeps its sign. The rows are the second axis."""
        figures = sizes + NORMAL_90 * standard_errors * np.array([0, -1, 1])[:, None, None]
        with np.errstate(over="ignore"):
            shares = np.where(logarithmic, np.expm1(figures), figures / (level + TINY))
        return np.asarray(np.where(relative, shares, figures))

    changes = np.diff(adjusted[:, :-reach])
    changes -= weighted_mean(changes, np.isfinite(changes))
    faintest = _NOTICEABLE * np.sqrt(weighted_mean(changes**2, np.isfinite(changes)))
    faintest += 1e-6 * np.where(logarithmic, 1, level)
    seasons = {}
    for at, (name, season) in enumerate(plan.freq.seasons.items()):
        cycles = _cycles(components[:, at], season, plan)
        stands_out = components[:, at].std(axis=1) > faintest[:, 0]
        seasons[name] = stands_out, with_interval(cycles, ensemble.season_errors[:, at, None])
    lifts = ensemble.lifts[:, : len(plan.regressors)]
    lifts = with_interval(lifts[:, :, 0], lifts[:, :, 1].clip(max=1e150))
    lifts[:, np.isinf(ensemble.lifts[:, : len(plan.regressors), 1])] = np.nan

    findings = []
    for row, (series, length) in enumerate(zip(members, lengths.tolist(), strict=True)):
        is_relative, end = bool(relative[row, 0]), series.end
        effects, month = _calendar_findings(
            {kind: each[row] for kind, each in adjustment.estimates.items()},
            1.0 if is_relative else adjustment.unit[row],
            -1.0 if is_relative else -np.inf,
            plan,
        )
        effects += _named("column", plan.regressors, lifts[:, row])
        odd = np.flatnonzero(adjustment.is_outlier[row]) - adjustment.values.shape[1]
        shown = curves[:, row, values.shape[1] - length : values.shape[1] + plan.horizon]
        findings.append(
            Findings(
                is_relative,
                Curve(end - length, *shown.copy()),
                {
                    name: Curve(end, *each[:, row])
                    for name, (has, each) in seasons.items()
                    if has[row]
                },
                month,
                sorted(effects, key=lambda effect: -abs(effect.size)),
                [
                    Outlier(
                        end + at,
                        float(series.values[at]),
                        float(outcome.expected[row, at]),
                        bool(adjustment.recurs[row, at]),
                    )
                    for at in odd.tolist()
                ],
            )
        )
    return findings
