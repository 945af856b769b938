"""Where each series begins and ends: its partial periods, and whether it has closed."""

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import Frequency
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.observations import MOST_NAMED, Observations
from tabtrain.words import some_of

_FEWEST_PERIODS = 3  # the inner ones tell what is usual
_NOTICEABLE = 0.05  # of a period
_USUAL = 0.9  # the quantile of the inner periods' silences that an end's must exceed
_ROWS_MISSED = 3  # at the rate of the others, for a silence to be more than chance
_FEWEST_TIMES = 10  # to know a series' own silences
_CLOSED = 2.5  # times its longest silence; a slow seller seldom goes that long by chance
_SHORTEST_CLOSURE = 14  # days


def run_bounds(numbers: Array) -> tuple[Array, Array]:
    """The first and last place of each run of equal numbers."""
    firsts = np.flatnonzero(np.diff(numbers, prepend=numbers[0] - 1))
    return firsts, np.append(firsts[1:], len(numbers)) - 1


def _silences(freq: Frequency, times: Array, runs: Array, even: bool) -> tuple[Array, Array]:
    """Before and after each run's rows, within their periods, and how long chance could be."""
    firsts, lasts = run_bounds(runs)
    first, last = times[firsts], times[lasts]
    before = first - freq.beginnings(freq.positions(first))
    after = freq.endings(freq.positions(last)) - last
    chance = (not even) * _ROWS_MISSED * (last - first) / np.maximum(lasts - firsts, 1)
    return np.array([before, after]), np.maximum(chance, _NOTICEABLE * freq.days)


def in_partial_periods(
    observed: Observations, freq: Frequency, even: bool, closed: Array, options: ForecastOptions
) -> Array:
    """The observations of a first or last period whose rows begin later or stop earlier than usual.

    That is judged for the whole table, and for each series' start. A series' own end counts only
    if its rows are `even`, since transactions may just be slow.
    """
    times, series_ids = observed.index.times, observed.series_ids
    positions, dropped = freq.positions(times), np.zeros(len(times), bool)
    quiet, chance = _silences(freq, np.sort(times), np.sort(positions), even)
    if len(chance) < _FEWEST_PERIODS:
        return dropped
    usual = np.quantile(quiet[:, 1:-1], _USUAL, axis=1, method="higher", keepdims=True)
    late, early = quiet > usual + chance
    quiet, chance = _silences(freq, times, series_ids, even)
    firsts, lasts = run_bounds(series_ids)
    own_late, own_early = np.repeat(quiet > usual + chance, lasts - firsts + 1, axis=1)
    starts, ends = np.repeat(positions[[firsts, lasts]], lasts - firsts + 1, axis=1)
    first = (positions == starts) & (own_late | late[0] & (starts == starts.min()))
    last = (positions == ends) & (own_early & even | early[-1] & (ends == ends.max()))
    first &= "first" not in options.keep
    last &= ~closed[series_ids] & (not options.keep_last)
    for end, rows, fate, why, keep in (
        ("first", first, "is left out", "its rows begin late", {"keep": "first"}),
        ("last", last, "looks unfinished", "its rows stop early", {"keep_last": True}),
    ):
        if rows.any() and not (dropped | rows).all():
            periods = observed.index.spell_periods(freq, np.unique(positions[rows]))
            whose = f" of {observed.name(np.unique(series_ids[rows]))}" if observed.by else ""
            which = f"The {end} {freq.noun}{whose}{f' ({periods[0]})' * (len(periods) == 1)}"
            change = Alternative("learn from it", keep)
            observed.notes.append(Assumption(f"{end} period", f"{which} {fate}", why, change))
            dropped |= rows
    return dropped


def closing_times(observed: Observations, until: float) -> Array:
    """For each series that has been silent for far longer than ever before, its last time."""
    times, (firsts, lasts) = observed.index.times, run_bounds(observed.series_ids)
    gaps, found = np.diff(times, prepend=0), np.full(len(observed.keys), np.nan)
    gaps[firsts] = 0
    longest = np.maximum(_CLOSED * np.maximum.reduceat(gaps, firsts), _SHORTEST_CLOSURE)
    is_known = np.add.reduceat(gaps > 0, firsts, dtype=int) >= _FEWEST_TIMES
    lasts = lasts[is_known & (until - times[lasts] > longest)]
    if len(lasts):
        names = [observed.name(observed.series_ids[[at]]) for at in lasts]
        ends = map(observed.index.spell, times[lasts].tolist())
        closed = [f"{name} (last row {end})" for name, end in zip(names, ends, strict=True)]
        decision = f"There is no forecast for {some_of(closed, MOST_NAMED)}"
        why = "the rows stopped, and have never paused for nearly so long"
        change = Alternative("forecast closed series too", {"keep": "closed"})
        observed.notes.append(Assumption("closed", decision, why, change))
    found[observed.series_ids[lasts]] = times[lasts]
    return found
