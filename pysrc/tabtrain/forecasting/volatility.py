"""How restless each time of year has been, so that a calm autumn does not vouch for December."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.methods.averages import TINY, padded, shrinkage
from tabtrain.forecasting.plan import BacktestPlan

_WEEKS = 5  # over which the changes are averaged
_CHANCE = 0.4  # the logarithm of a ratio that one year may show by chance
_LARGEST_RATIO = 5.0  # either way, so that one shut month does not decide


def _window_sums(values: Array, span: int) -> Array:
    sums = np.cumsum(padded(values * 1.0, span // 2 + 1, (span - 1) // 2, 0), axis=1)
    return np.asarray(sums[:, span:] - sums[:, :-span])


def seasonal_volatility(histories: Array, plan: BacktestPlan) -> Array:
    """Over the histories and the reach, from earlier years alone. An average time of year has 1."""
    (rows, length), year = histories.shape, plan.cycles.get("year", 0)
    week = plan.cycles.get("week", 1)
    if not (plan.is_dense and 0 < year < length):
        return np.ones((rows, length + plan.reach))
    changes = padded(np.abs(histories[:, week:] - histories[:, :-week]), week, 0)
    known = np.isfinite(changes)

    def mean(span: int) -> Array:
        """Of the changes about each period. Those beyond the ends do not count."""
        sums, counts = (_window_sums(each, span) for each in (np.where(known, changes, 0), known))
        return np.asarray(sums / counts.clip(1) + TINY)

    ratios = np.where(known, mean(_WEEKS * week) / mean(year), np.nan).clip(
        1 / _LARGEST_RATIO, _LARGEST_RATIO
    )
    width = length + plan.reach
    earlier = np.array(
        [padded(ratios, back, plan.reach)[:, :width] for back in range(year, width, year)]
    )
    count = np.isfinite(earlier).sum(axis=0).clip(1)
    logs = np.nansum(np.log(earlier), axis=0) / count
    return np.asarray(np.exp(logs * shrinkage(logs**2, _CHANCE**2 / count)))
