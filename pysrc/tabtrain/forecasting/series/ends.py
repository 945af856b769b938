"""Where each series begins and ends: its partial periods, and whether it has closed."""

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.core.arrays import Array
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.entries import Entries
from tabtrain.forecasting.spacing import Spacing

_FEWEST_PERIODS = 3  # the inner ones tell what is usual
_NOTICEABLE = 0.05  # of a period
_ROWS_MISSED = 3  # at the rate of the others, for a silence to be more than chance
_FEWEST_TIMES = 10  # to know a series' own silences
_CLOSED = 2.5  # times its longest silence; a slow seller seldom goes that long by chance
_SHORTEST_CLOSURE = 14  # days


def bounds(numbers: Array) -> tuple[Array, Array]:
    """The first and last place of each run of equal numbers."""
    firsts = np.flatnonzero(np.diff(numbers, prepend=numbers[0] - 1))
    return firsts, np.append(firsts[1:], len(numbers)) - 1


def _silences(spacing: Spacing, times: Array, runs: Array, even: bool) -> tuple[Array, Array]:
    """Before and after each run's rows, within their periods, and how long chance could be."""
    firsts, lasts = bounds(runs)
    first, last = times[firsts], times[lasts]
    before = first - spacing.beginnings(spacing.positions(first))
    after = spacing.endings(spacing.positions(last)) - last
    chance = (not even) * _ROWS_MISSED * (last - first) / np.maximum(lasts - firsts, 1)
    return np.array([before, after]), np.maximum(chance, _NOTICEABLE * spacing.days)


def in_partial_periods(
    entries: Entries, spacing: Spacing, even: bool, closed: Array, options: ForecastOptions
) -> Array:
    """The entries of a first or last period whose rows begin later or stop earlier than usual.

    That is judged for the whole table, and for each series' start. A series' own end counts only
    if its rows are `even`, since transactions may just be slow.
    """
    times, owners = entries.clock.times, entries.owners
    positions, dropped = spacing.positions(times), np.zeros(len(times), bool)
    quiet, chance = _silences(spacing, np.sort(times), np.sort(positions), even)
    if len(chance) < _FEWEST_PERIODS:
        return dropped
    usual = np.quantile(quiet[:, 1:-1], 0.9, axis=1, method="higher", keepdims=True)
    late, early = quiet > usual + chance
    (quiet, chance), (firsts, lasts) = _silences(spacing, times, owners, even), bounds(owners)
    own_late, own_early = np.repeat(quiet > usual + chance, lasts - firsts + 1, axis=1)
    starts, ends = np.repeat(positions[[firsts, lasts]], lasts - firsts + 1, axis=1)
    first = (positions == starts) & (own_late | late[0] & (starts == starts.min()))
    last = (positions == ends) & (own_early & even | early[-1] & (ends == ends.max()))
    first &= "first" not in options.keep
    last &= ~closed[owners] & (not options.keep_last)
    for end, rows, fate, why, keep in (
        ("first", first, "is left out", "its rows begin late", {"keep": "first"}),
        ("last", last, "looks unfinished", "its rows stop early", {"keep_last": True}),
    ):
        if rows.any() and not (dropped | rows).all():
            periods = entries.clock.spell_periods(spacing, np.unique(positions[rows]))
            whose = f" of {entries.name(np.unique(owners[rows]))}" if entries.by else ""
            which = f"The {end} {spacing.noun}{whose}{f' ({periods[0]})' * (len(periods) == 1)}"
            change = Alternative("learn from it", keep)
            entries.notes.append(Assumption(f"{end} period", f"{which} {fate}", why, change))
            dropped |= rows
    return dropped


def closing_times(entries: Entries, until: float) -> Array:
    """For each series that has been silent for far longer than ever before, its last time."""
    times, (firsts, lasts) = entries.clock.times, bounds(entries.owners)
    gaps, found = np.diff(times, prepend=0), np.full(len(entries.keys), np.nan)
    gaps[firsts] = 0
    longest = np.maximum(_CLOSED * np.maximum.reduceat(gaps, firsts), _SHORTEST_CLOSURE)
    is_known = np.add.reduceat(gaps > 0, firsts, dtype=int) >= _FEWEST_TIMES
    lasts = lasts[is_known & (until - times[lasts] > longest)]
    if len(lasts):
        decision = f"There is no forecast for {entries.name(entries.owners[lasts])}"
        why = "the rows stopped, and have never paused for nearly so long"
        change = Alternative("forecast closed series too", {"keep": "closed"})
        entries.notes.append(Assumption("closed", decision, why, change))
    found[entries.owners[lasts]] = times[lasts]
    return found
