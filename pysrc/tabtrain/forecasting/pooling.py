"""What several series give together: a total, and a season for those too short to show one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.backtests import Backtest
from tabtrain.forecasting.findings import Findings
from tabtrain.forecasting.methods.averages import TINY, interpolated, padded
from tabtrain.forecasting.plan import BacktestPlan
from tabtrain.forecasting.results import SeriesForecast
from tabtrain.forecasting.series.resampling import Series

_TOTAL, _OTHER_TOTAL = ("Total",), ("All series",)
_ENOUGH_CYCLES = 2  # of the longest season, to lend it; a series with fewer may borrow
_CLEAR_GAIN = 0.95  # of its own error, below which a series keeps what it borrowed
_UNTESTED_GAIN = 0.7  # likewise, on the weaker evidence of a history too short for backtests
_LARGEST_FACTOR = 10.0  # of a borrowed season, either way
_MOST_MISSING = 0.2  # of a total; a period that lacks more is a gap in it


def _sum(members: Sequence[Series], weights: Array, plan: BacktestPlan) -> tuple[Series, Array]:
    """The weighted sum of series that end together, and how many had begun in each period."""
    length = min(max(len(each.values) for each in members), plan.span)
    total, size, missing, begun = np.zeros((4, length))
    known, counted = np.zeros((2, len(plan.regressors), length + plan.reach))
    for series, weight in zip(members, weights.tolist(), strict=True):
        values = series.values[-length:]
        gaps, start = np.isnan(values), length - len(values)
        values = weight * (interpolated(values) if gaps.any() else values)
        total[start:] += values
        size[start:] += np.abs(values)
        missing[start:] += gaps * (np.abs(values) + TINY)
        begun[start:] += 1
        if plan.regressors:
            # A promotion in one shop counts for that shop's share of the total.
            own = series.exogenous[:, len(series.values) - len(values) :][
                :, : len(values) + plan.reach
            ]
            at, share = np.s_[:, start : start + own.shape[1]], np.abs(values).mean()
            known[at] += share * np.nan_to_num(own)
            counted[at] += share * np.isfinite(own)
    total[missing > _MOST_MISSING * size] = np.nan
    exogenous = known / np.where(counted > 0, counted, np.nan)
    key = _OTHER_TOTAL if any(each.key == _TOTAL for each in members) else _TOTAL
    return Series(key, members[0].end - length, total, exogenous, np.nan), begun


def total_history(members: Sequence[Series], plan: BacktestPlan) -> Series | None:
    if len(members) < 2 or len({each.end for each in members}) > 1:
        return None
    return _sum(members, np.ones(len(members)), plan)[0]


def _tried(part: SeriesForecast, back: int) -> Array:
    """A part that had not begun is taken as it came, since no opening lies ahead of the total."""
    if back in part.backtests:
        return part.backtests[back]
    horizon = len(part.prediction)
    return padded(interpolated(part.history.values), back, horizon, 0)[-back - horizon :][:horizon]


def summed_forecasts(
    parts: Sequence[SeriesForecast], own: Backtest, plan: BacktestPlan
) -> Backtest:
    """The total's own backtest, with the sum of the parts' forecasts in place of its forecasts.

    The parts' errors partly cancel and partly move together, so their bands cannot be added. The
    total's own band is moved to the sum, and scaled by how the sum fared in the backtests.
    """
    horizon, forecasts = plan.horizon, own.forecasts.copy()
    forecasts[0, 0, :horizon] = np.sum([each.prediction for each in parts], axis=0)
    for origin, back in enumerate(plan.backs[1 : plan.scored].tolist(), 1):
        if any(back in each.backtests for each in parts):
            forecasts[0, origin, :horizon] = np.sum([_tried(e, back) for e in parts], axis=0)
    before, after = (
        np.nansum(np.abs(e - own.actual)[..., :horizon]) for e in (own.forecasts, forecasts)
    )
    scale = np.sqrt(after / before) if before > 0 else 1.0  # halfway, as the backtests are few
    low, high = (
        forecasts[:, 0] + scale * (side - own.forecasts[:, 0]) for side in (own.low, own.high)
    )
    # No total lies beyond the sum of its parts' limits.
    low[0, :horizon] = low[0, :horizon].clip(np.sum([each.low for each in parts], axis=0))
    high[0, :horizon] = high[0, :horizon].clip(max=np.sum([each.high for each in parts], axis=0))
    return replace(own, forecasts=forecasts, low=low, high=high)


def lender_and_borrowers(
    parts: Sequence[SeriesForecast], plan: BacktestPlan
) -> tuple[Series, list[Series]] | None:
    """The mean of the long series, each as a share of its own size, and the short ones."""
    if not plan.seasons:
        return None
    end, enough = max(each.history.end for each in parts), _ENOUGH_CYCLES * max(plan.seasons)
    fit = [each for each in parts if each.history.end == end and each.findings.relative]
    long = [each.history for each in fit if len(each.history.values) >= enough]
    short = [each.history for each in fit if len(each.history.values) < enough]
    if not (long and short):
        return None
    sizes = np.array([np.nanmean(each.values[-plan.span :]) for each in long])
    total, begun = _sum(long, 1 / sizes, replace(plan, regressors=()))
    return replace(total, values=total.values / begun), short


def lent_factors(lender: Backtest, plan: BacktestPlan) -> Array:
    """Its longest season and its calendar as each origin knew them: (origins, periods)."""
    ensemble, adjustment = lender.fits.ensemble, lender.fits.adjustment
    season = ensemble.components[:, len(plan.seasons) - 1]
    shares = season / (np.nanmean(adjustment.values, axis=1, keepdims=True) + TINY)
    factors = np.where(ensemble.logarithmic, np.exp(season * ensemble.logarithmic), 1 + shares)
    factors = factors.clip(1 / _LARGEST_FACTOR, _LARGEST_FACTOR)
    placed = np.ones((len(plan.backs), season.shape[1]))
    placed[lender.fits.usable[0]] = factors * adjustment.factors[:, -season.shape[1] :]
    return placed


def _gains(own: SeriesForecast, other: SeriesForecast, factors: Array) -> bool:
    """With too few values for a backtest, each is forecast from the one before it."""
    if own.score and other.score:
        return other.score.error < _CLEAR_GAIN * own.score.error
    values = own.history.values
    factors = factors[-len(values) :].clip(1 / _LARGEST_FACTOR)
    misses = values[1:] - values[:-1] * factors[1:] / factors[:-1]
    return bool(np.nansum(np.abs(misses)) < _UNTESTED_GAIN * np.nansum(np.abs(np.diff(values))))


def better_of(
    own: SeriesForecast, other: SeriesForecast, lent: Findings, factors: Array
) -> SeriesForecast:
    """`other` was made with the lender's factors, so its season and effects are what they left.

    `factors` are those of the history.
    """
    if not _gains(own, other, factors):
        return own
    findings = replace(
        own.findings,
        trend=other.findings.trend,
        seasons=other.findings.seasons | dict([*lent.seasons.items()][-1:]),
        outliers=other.findings.outliers,
    )
    return replace(other, findings=findings, borrowed=True)
