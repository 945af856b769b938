"""Leaves out a first or last period that the rows cover only in part."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Note, Option
from tabtrain.forecasting.backtests import Design, backtest
from tabtrain.forecasting.methods.rows import filled
from tabtrain.forecasting.series.periods import Collection, Series
from tabtrain.steps import Steps

_FEWEST_PERIODS = 8  # to tell what is usual
_MOST_SHARE = 0.8  # of the expected total, for a period to look unfinished


def _stands_out(silences: Array, period: float) -> bool:
    """Whether the first time without a row is longer than nearly all the others."""
    usual = np.sort(silences[1:])[int(0.9 * (len(silences) - 1.5))]
    return bool(silences[0] > usual + 0.05 * period)


def _dated_short(collection: Collection) -> tuple[bool, bool]:
    """Whether the rows begin late in the first period, and whether they stop early in the last."""
    spacing, times = collection.spacing, collection.moments
    positions, firsts = np.unique(spacing.positions(times), return_index=True)
    if len(positions) < 4 or collection.combine == "mean":
        return False, False
    beginnings = spacing.beginnings(positions)
    endings = beginnings + spacing.days if spacing.slots else spacing.beginnings(positions + 1)
    heads, tails = times[firsts] - beginnings, endings - times[np.roll(firsts, -1) - 1]
    late = collection.combine == "sum" and _stands_out(heads, spacing.days)
    return late, _stands_out(tails[::-1], spacing.days)


def _collapses(collection: Collection) -> Steps[bool]:
    """Whether the last total is far below anything that the totals before it allow."""
    spacing, end = collection.spacing, collection.end
    design = Design.of(spacing, 1)
    current = [series for series in collection.series if series.end == end]
    if collection.combine == "mean" or spacing.unit == "count" or current[0].inputs.size:
        return False
    totals = np.zeros(min(design.span, max(len(series.values) for series in current)))
    for series in current:
        recent = series.values[-len(totals) :]
        totals[-len(recent) :] += filled(recent)
    past, last = totals[None, :-1], totals[-1]
    if past.size < _FEWEST_PERIODS or (totals < 0).any():
        return False
    no_inputs = np.empty((1, 0, past.size + design.reach))
    outcome = yield from backtest(past, no_inputs, design)
    expected, low = outcome.forecasts[0, 0, 0], outcome.low[0, 0]
    return bool(last < _MOST_SHARE * expected and last < expected - 2 * (expected - low))


def _after(series: Series, position: int) -> Series:
    if series.start > position:
        return series
    return replace(
        series, start=position + 1, values=series.values[1:], inputs=series.inputs[:, 1:]
    )


def whole_periods(collection: Collection, keep_last: bool) -> Steps[Collection]:
    late, early = _dated_short(collection)
    noun, series, notes = collection.spacing.noun, collection.series, collection.notes
    first, last = collection.spacing.positions(collection.moments[[0, -1]]).tolist()
    named_first, named_last = collection.spell(np.array([first, last]))
    if late:
        series = [_after(each, first) for each in series]
        notes.append(
            f"The rows begin partway through the {noun} of {named_first}, so it is left out."
        )
    if not keep_last and (early or (yield from _collapses(collection))):
        series = [each.before(last) for each in series]
        sign = "its rows stop early" if early else "it is far below what the others lead up to"
        notes.append(
            Note(
                f"The last {noun}, {named_last}, looks unfinished, because {sign}. It is forecast "
                "instead of learned from. If it is complete, keep it",
                Option("keep_last", True),
                ".",
            )
        )
    return replace(collection, series=series)
