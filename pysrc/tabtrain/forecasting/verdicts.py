"""Forecast accuracy: the backtests' mean absolute error beside the seasonal naive method's.

As a share of the mean value, each is a weighted absolute percentage error (WAPE), which days near
zero cannot inflate. Their ratio is a relative MAE. It is like MASE, but both errors are out of
sample. See Hyndman and Koehler (2006), "Another look at measures of forecast accuracy".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.explanations import per_cent, rounded

_CLEARLY = 0.95  # an error must be below this share of another to be called smaller
_FEWEST_ERRORS = 3  # the mean of fewer would mislead


@dataclass(frozen=True)
class Score:
    """Mean absolute errors, in which each period of the horizon counts the same."""

    error: float
    baseline: str
    """What the naive forecast repeats, such as "year"."""
    baseline_error: float
    last_value_error: float
    periods: int
    """How far ahead the earlier origins could be checked."""
    level: float | None
    """The size of the mean value that was forecast. None if the values had both signs."""

    @property
    def relative_error(self) -> float | None:
        """0.06 is 6%."""
        return self.error / self.level if self.level else None

    @property
    def better(self) -> bool:
        return self.error < _CLEARLY * self.baseline_error


def score(
    forecasts: Array, actual: Array, baselines: dict[str, Array], emphasis: Array, scales: Array
) -> Score | None:
    """The arrays are (origins, horizon), and `emphasis` weights the origins.

    `scales` brings each error to the time of year that is forecast.
    The baseline is the longest that most origins allow.
    """
    checked = np.isfinite(actual)
    seen = actual[checked]
    if len(seen) < _FEWEST_ERRORS:
        return None
    name = next(n for n in reversed(baselines) if np.isfinite(baselines[n][checked]).mean() > 0.5)
    allowed, lowest, highest = checked & np.isfinite(baselines[name]), seen.min(), seen.max()
    weights = allowed * emphasis[:, None]
    by_lead = weights.sum(axis=0)
    leads = np.flatnonzero(by_lead)
    last_value = next(iter(baselines.values()))
    misses = np.abs(np.array([forecasts, baselines[name], last_value, 0 * actual]) - actual)
    misses = np.where(misses > 1e-9 * max(-lowest, highest), misses, 0)  # less is rounding
    misses[:-1] *= scales
    means = (misses * weights).sum(axis=1)[:, leads] / by_lead[leads]
    error, naive, last, level = means.mean(axis=1).tolist()
    return Score(
        error, name, naive, last, int(leads[-1]) + 1, None if lowest < 0 < highest else level
    )


def pooled(scores: Sequence[Score]) -> Score | None:
    """The mean over series, under the name of the commonest baseline."""
    if not scores:
        return None
    names = [each.baseline for each in scores]
    errors = np.mean([(s.error, s.baseline_error, s.last_value_error) for s in scores], axis=0)
    error, baseline_error, last_value_error = errors.tolist()
    name = max(sorted(set(names)), key=names.count)
    periods, levels = max(s.periods for s in scores), [s.level for s in scores]
    level = None if None in levels else sum(filter(None, levels)) / len(levels)
    return Score(error, name, baseline_error, last_value_error, periods, level)


def naive_name(cycle: str) -> str:
    return "same as the day before" if cycle == "day" else f"same as last {cycle}"


def show_error(error: float, result: Score) -> str:
    """In per cent, where that means something."""
    return per_cent(error / result.level) if result.level else rounded(error)


def shortfall(result: Score) -> str:
    """As in "no better than “same as last year” (9%)". Empty if it beats both naive forecasts."""
    if not result.better:
        little = "hardly" if result.error < result.baseline_error else "no"
        other = show_error(result.baseline_error, result)
        return f"{little} better than “{naive_name(result.baseline)}” ({other})"
    if result.error >= result.last_value_error:
        return f"no better than the last value ({show_error(result.last_value_error, result)})"
    return ""


def verdict(result: Score | None, subject: str = "This forecast") -> str:
    if result is None:
        return f"{subject} has too little history to be checked, so treat it as a rough guess."
    opening = f"{subject} is typically off by {rounded(result.error)}"
    if result.relative_error:
        opening += f", or about {per_cent(result.relative_error)}"
    if not result.better:
        return f"{opening}, which is {shortfall(result)}."
    other, but = show_error(result.baseline_error, result), shortfall(result)
    return (
        f"{opening}, against {other} for “{naive_name(result.baseline)}”{but and f', but {but}'}."
    )
