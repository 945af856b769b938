"""Infers the frequency, and whether the rows of one period are summed or averaged."""

import numpy as np

from tabtrain.assumptions import Alternative, AmbiguousError, Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting import frequency
from tabtrain.forecasting.frequency import EVERY, Every, Frequency
from tabtrain.forecasting.options import Combine
from tabtrain.forecasting.series.ends import run_bounds
from tabtrain.forecasting.series.observations import Observations
from tabtrain.forecasting.uneven import of_uneven_times
from tabtrain.numbers import show_figures
from tabtrain.words import quoted

# Of the steps from row to row. Up to these, sum and mean give much the same series.
_FEW_SHARED, _FEW_SKIPS = 0.05, 0.2
_SELDOM_EMPTY = 0.9  # of the periods that suit transactions, this share have a row
_HALF_FULL = 0.5  # the same for the frequency that the rows keep to
_ABOUT_HOURLY = 1 / 25  # days; rows that share a shorter step are transactions
_DAILY_SPAN = 28  # days of transactions, from which they are not gathered by the hour
_SURELY_COUNTS, _MAYBE_COUNTS = 0.5, 0.25  # the share of ones, where no value is zero


def steps_of(observed: Observations, freq: Frequency) -> Array:
    """How many periods lie between each row and the next of its series."""
    steps: Array = np.diff(freq.positions(observed.index.times))[np.diff(observed.series_ids) == 0]
    return steps


def are_even(steps: Array) -> bool:
    return bool(np.mean(steps == 0) <= _FEW_SHARED and np.mean(steps > 1) <= _FEW_SKIPS)


def _is_full(freq: Frequency, times: Array, share: float = _SELDOM_EMPTY) -> bool:
    neighbours = np.diff(np.unique(freq.positions(times))) == 1
    return bool(neighbours.sum() >= share * len(neighbours))


def infer_frequency(observed: Observations) -> Frequency:
    """The one that the rows keep to, or the longest with one row at most, or one seldom empty."""
    times, dated = observed.index.instants, observed.index.style != "count"
    gaps = np.diff(observed.index.times)[np.diff(observed.series_ids) == 0]
    if not (gaps > 0).any():
        raise TabtrainError(
            "No series has values at two different times, so there is nothing to go on. "
            "Check the time",
            Option("time"),
            " and what tells the series apart",
            Option("by"),
            ".",
        )
    uneven = dated and of_uneven_times(observed.index.times, observed.values, observed.series_ids)
    if uneven:
        return uneven
    if own := frequency.of_regular_times(times, gaps[gaps > 0], dated):
        steps = steps_of(observed, own)
        # Transactions that are stamped to the minute keep to a frequency too, but share its steps.
        may_share = own.days > _ABOUT_HOURLY or np.mean(steps == 0) <= _FEW_SHARED
        is_full = may_share and _is_full(own, times, _HALF_FULL)
        if is_full or not dated or (own.days >= 1 and steps.all()):
            return own
    calendar = [frequency.of_calendar(every, times) for every in EVERY]
    if diaries := [each for each in calendar[1:] if steps_of(observed, each).all()]:
        return diaries[-1]
    spans_weeks = int(np.ptp(times) >= _DAILY_SPAN)
    return next((each for each in calendar[spans_weeks:] if _is_full(each, times)), calendar[-1])


def wanted_frequency(observed: Observations, own: Frequency, every: Every | None) -> Frequency:
    if every is None or every == own.every:
        return own
    freq = frequency.of_calendar(every, observed.index.instants)
    if own.unit == "count" or freq.days < min(own.days, np.diff(observed.index.instants).min()):
        raise TabtrainError(
            f"The rows are not dated finely enough for a value every {every}. "
            "Choose a longer period",
            Option("every"),
            ".",
        )
    return freq


def _sum_or_mean(observed: Observations, freq: Frequency) -> Question:
    """With the figures of the latest period in which they differ, in its largest series."""
    positions, noun = freq.positions(observed.index.times), freq.noun
    firsts, lasts = run_bounds(observed.series_ids * (np.ptp(positions) + 1) + positions)
    sums, counts = np.add.reduceat(observed.values, firsts), lasts - firsts + 1
    at = np.lexsort((np.abs(sums), positions[firsts], sums * (counts - 1) != 0))[-1]
    (period,) = observed.index.spell_periods(freq, positions[firsts[[at]]])
    whose = f" for {observed.name(observed.series_ids[firsts[[at]]])}" if observed.by else ""
    answers = (
        Alternative(f"their {how}: {show_figures(figure)}{whose} ({period})", {"combine": how})
        for how, figure in (("sum", sums[at]), ("mean", sums[at] / counts[at]))
    )
    text = f"Rows share a period. What is one {noun}'s {quoted(observed.target)}?"
    return Question(text, answers)


def find_combine(observed: Observations, freq: Frequency, steps: Array) -> Combine | None:
    """None if each period has one row at most, and one without a row is a gap."""
    noun, values, skips = freq.noun, observed.values, np.mean(steps > 1)
    if not steps.all():
        if not are_even(steps):
            raise AmbiguousError([_sum_or_mean(observed, freq)])
        decision, why = f"Rows of the same {noun} are averaged", "nearly all others stand alone"
        change = Alternative("sum them", {"combine": "sum"})
        observed.notes.append(Assumption("combine", decision, why, change))
        return "mean"
    zero = Alternative(f"count each {noun} without a row as zero", {"combine": "sum"})
    unknown = Alternative(f"take each {noun} without a row as unknown", {"combine": "mean"})
    may_count = skips > _FEW_SKIPS / 2 and values.min() == 1 and not (values % 1).any()
    if may_count and np.mean(values == 1) > _SURELY_COUNTS:
        why = "most are 1, and none is 0"
        observed.notes.append(Assumption("gaps", "The values are taken for counts", why, unknown))
        return "sum"
    if may_count and np.mean(values == 1) > _MAYBE_COUNTS:
        raise AmbiguousError([Question("These may be counts that list no zeros.", [zero, unknown])])
    if skips > _FEW_SKIPS:
        decision, why = f"Each row is one {noun}'s reading", f"no {noun} has two"
        observed.notes.append(Assumption("gaps", decision, why, zero))
    return None
