"""Series laid side by side as arrays, with their calendar."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.backtests import Batch
from tabtrain.forecasting.calendar_keys import CalendarKeys, calendar_keys
from tabtrain.forecasting.plan import BacktestPlan
from tabtrain.forecasting.series.resampling import Series

_PERIODS_AT_ONCE = 4_000  # of all the series in a batch, which keeps a step short


def batches(ready: Sequence[Series], plan: BacktestPlan) -> Iterator[list[Series]]:
    """Of like length, so that little of a batch is padding."""
    waiting = sorted(ready, key=lambda series: len(series.values), reverse=True)
    start = 0
    while start < len(waiting):
        periods = min(len(waiting[start].values), plan.span) + plan.reach
        count = max(_PERIODS_AT_ONCE // periods, 1)
        yield waiting[start : start + count]
        start += count


def batch_of(members: Sequence[Series], plan: BacktestPlan, lent: Array | None = None) -> Batch:
    """The first must be the longest. `lent` is a borrowed season, as each origin knew it."""
    freq, length = plan.freq, min(len(members[0].values), plan.span)
    by_month, columns = freq.every == "month", len(plan.regressors)
    values = np.full((len(members), length), np.nan)
    exogenous = np.full((len(members), columns + 2 * by_month, length + plan.reach), np.nan)
    for row, series in enumerate(members):
        kept = min(len(series.values), length)
        values[row, -kept:] = series.values[-kept:]
        own = series.exogenous[:, len(series.values) - kept :][:, : kept + plan.reach]
        exogenous[row, :columns, length - kept :][:, : own.shape[1]] = own
    ends, which = np.unique([series.end for series in members], return_inverse=True)
    positions = ends[:, None] + np.arange(-length, plan.reach)
    if by_month:
        exogenous[:, columns:] = np.moveaxis(freq.working_days(positions), 0, 1)[which]
    by_end = zip(*(calendar_keys(freq, each, plan.holidays) for each in positions), strict=True)
    keys = CalendarKeys(*(None if each[0] is None else np.array(each)[which] for each in by_end))
    exposure = np.ones((1, 1, 1)) if lent is None else lent[None, :, -length - plan.reach :]
    if freq.is_uneven:
        seen = (
            ends[:, None, None]
            - plan.backs[:, None]
            + np.arange(-min(length, plan.window), plan.reach)
        )
        exposure = exposure * ((freq.endings(seen) - freq.beginnings(seen)) / freq.days)[which]
    return Batch(values, exogenous, keys, exposure)
