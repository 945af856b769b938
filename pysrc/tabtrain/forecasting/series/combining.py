"""The spacing that suits the rows, and whether those of a period are summed or averaged."""

import numpy as np

from tabtrain.assumptions import Alternative, AmbiguousError, Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.options import Combine
from tabtrain.forecasting.series.ends import bounds
from tabtrain.forecasting.series.entries import Entries
from tabtrain.forecasting.spacing import EVERY, Every, Spacing, calendar_spacing, regular_spacing
from tabtrain.numbers import show_figures
from tabtrain.tables.reading.formats import shorten

# Of the steps from row to row. Up to these, sum and mean give much the same series.
_FEW_SHARED, _FEW_SKIPS = 0.05, 0.2
_SELDOM_EMPTY = 0.9  # of the periods that suit transactions, this share have a row
_SURELY_COUNTS, _MAYBE_COUNTS = 0.5, 0.25  # the share of ones, where no value is zero


def steps_of(entries: Entries, spacing: Spacing) -> Array:
    """How many periods lie between each row and the next of its series."""
    steps: Array = np.diff(spacing.positions(entries.clock.times))[np.diff(entries.owners) == 0]
    return steps


def are_even(steps: Array) -> bool:
    return bool(np.mean(steps == 0) <= _FEW_SHARED and np.mean(steps > 1) <= _FEW_SKIPS)


def _is_full(spacing: Spacing, times: Array, share: float = _SELDOM_EMPTY) -> bool:
    neighbours = np.diff(np.unique(spacing.positions(times))) == 1
    return bool(neighbours.sum() >= share * len(neighbours))


def own_spacing(entries: Entries) -> Spacing:
    """The one that the rows keep to, or the longest with one row at most, or one seldom empty."""
    times, dated = entries.clock.moments, entries.clock.style != "count"
    gaps = np.diff(entries.clock.times)[np.diff(entries.owners) == 0]
    if not (gaps > 0).any():
        raise TabtrainError(
            "No series has values at two different times, so there is nothing to go on. "
            "Check the time",
            Option("time"),
            " and what tells the series apart",
            Option("by"),
            ".",
        )
    if own := regular_spacing(times, gaps[gaps > 0], dated):
        steps = steps_of(entries, own)
        # Transactions that are stamped to the minute keep to a spacing too, but share its steps.
        may_share = own.days > 1 / 25 or np.mean(steps == 0) <= _FEW_SHARED
        is_full = may_share and _is_full(own, times, 0.5)
        if is_full or not dated or (own.days >= 1 and steps.all()):
            return own
    calendar = [calendar_spacing(every, times) for every in EVERY]
    if diaries := [each for each in calendar[1:] if steps_of(entries, each).all()]:
        return diaries[-1]
    spans_weeks = int(np.ptp(times) >= 28)
    return next((each for each in calendar[spans_weeks:] if _is_full(each, times)), calendar[-1])


def wanted_spacing(entries: Entries, own: Spacing, every: Every | None) -> Spacing:
    if every is None or every == own.every:
        return own
    spacing = calendar_spacing(every, entries.clock.moments)
    if own.unit == "count" or spacing.days < min(own.days, np.diff(entries.clock.moments).min()):
        raise TabtrainError(
            f"The rows are not dated finely enough for a value every {every}. "
            "Choose a longer period",
            Option("every"),
            ".",
        )
    return spacing


def _sum_or_mean(entries: Entries, spacing: Spacing) -> Question:
    """With the figures of the latest period in which they differ, in its largest series."""
    positions, noun = spacing.positions(entries.clock.times), spacing.noun
    firsts, lasts = bounds(entries.owners * (np.ptp(positions) + 1) + positions)
    sums, counts = np.add.reduceat(entries.values, firsts), lasts - firsts + 1
    at = np.lexsort((np.abs(sums), positions[firsts], sums * (counts - 1) != 0))[-1]
    (period,) = entries.clock.spell_periods(spacing, positions[firsts[[at]]])
    whose = f" for {entries.name(entries.owners[firsts[[at]]])}" if entries.by else ""
    answers = (
        Alternative(f"their {how}: {show_figures(figure)}{whose} ({period})", {"combine": how})
        for how, figure in (("sum", sums[at]), ("mean", sums[at] / counts[at]))
    )
    return Question(
        f"Rows share a period. What is one {noun}'s {shorten(entries.target)}?", answers
    )


def find_combine(entries: Entries, spacing: Spacing, steps: Array) -> Combine | None:
    """None if each period has one row at most, and one without a row is a gap."""
    noun, values, skips = spacing.noun, entries.values, np.mean(steps > 1)
    if not steps.all():
        if not are_even(steps):
            raise AmbiguousError([_sum_or_mean(entries, spacing)])
        decision, why = f"Rows of the same {noun} are averaged", "nearly all others stand alone"
        change = Alternative("sum them", {"combine": "sum"})
        entries.notes.append(Assumption("combine", decision, why, change))
        return "mean"
    zero = Alternative(f"count each {noun} without a row as zero", {"combine": "sum"})
    unknown = Alternative(f"take each {noun} without a row as unknown", {"combine": "mean"})
    may_count = skips > _FEW_SKIPS / 2 and values.min() == 1 and not (values % 1).any()
    if may_count and np.mean(values == 1) > _SURELY_COUNTS:
        why = "most are 1, and none is 0"
        entries.notes.append(Assumption("gaps", "The values are taken for counts", why, unknown))
        return "sum"
    if may_count and np.mean(values == 1) > _MAYBE_COUNTS:
        raise AmbiguousError([Question("These may be counts that list no zeros.", [zero, unknown])])
    if skips > _FEW_SKIPS:
        decision, why = f"Each row is one {noun}'s reading", f"no {noun} has two"
        entries.notes.append(Assumption("gaps", decision, why, zero))
    return None
