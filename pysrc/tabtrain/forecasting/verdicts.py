"""Forecast accuracy: the backtests' mean absolute error beside the seasonal naive method's.

Their ratio is a relative MAE. It is like MASE, but both errors are out of sample. See Hyndman and
Koehler (2006), "Another look at measures of forecast accuracy".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import Frequency
from tabtrain.numbers import show_number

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

    @property
    def better(self) -> bool:
        return self.error < _CLEARLY * self.baseline_error


def score(forecasts: Array, actual: Array, baselines: dict[str, Array]) -> Score | None:
    """The arrays are (origins, horizon). The baseline is the longest that most origins allow."""
    checked = np.isfinite(actual)
    if checked.sum() < _FEWEST_ERRORS:
        return None
    allowed = {name: checked & np.isfinite(each) for name, each in baselines.items()}
    name = [name for name, each in allowed.items() if each.sum() > checked.sum() / 2][-1]
    counts, rounding = allowed[name].sum(axis=0), 1e-9 * np.abs(actual[checked]).max()

    def error(predicted: Array) -> float:
        misses = np.abs(predicted - actual)
        totals = np.where(allowed[name] & (misses > rounding), misses, 0).sum(axis=0)
        return float((totals[counts > 0] / counts[counts > 0]).mean())

    last_value = next(iter(baselines.values()))
    periods = int(np.flatnonzero(counts)[-1]) + 1
    return Score(error(forecasts), name, error(baselines[name]), error(last_value), periods)


def pooled(scores: Sequence[Score]) -> Score | None:
    """The mean over series, under the name of the commonest baseline."""
    if not scores:
        return None
    names = [each.baseline for each in scores]
    errors = np.mean([(s.error, s.baseline_error, s.last_value_error) for s in scores], axis=0)
    error, baseline_error, last_value_error = errors.tolist()
    name = max(sorted(set(names)), key=names.count)
    return Score(error, name, baseline_error, last_value_error, max(s.periods for s in scores))


def verdict(result: Score | None, freq: Frequency) -> str:
    if result is None:
        return "There is too little history to check this forecast, so treat it as a rough guess."
    naive = f"“same as last {result.baseline}”"
    if result.baseline == "day":
        naive = "“same as the day before”"
    error, other = show_number(result.error, 3), show_number(result.baseline_error, 3)
    opening = (
        f"Tried from earlier dates, up to {freq.count(result.periods)} ahead, "
        f"it was typically off by {error}"
    )
    if not result.better:
        little = "hardly" if result.error < result.baseline_error else "no"
        return f"{opening}, which is {little} better than {naive} ({other})."
    if result.error >= result.last_value_error:
        last = show_number(result.last_value_error, 3)
        naive += f", but no better than the last value ({last})"
    return f"{opening}, against {other} for {naive}."
