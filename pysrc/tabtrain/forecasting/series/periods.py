"""Gathers entries into series with one value for each period, and says how."""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.options import Combine, ForecastOptions
from tabtrain.forecasting.series import combining
from tabtrain.forecasting.series.clock import Clock, Style
from tabtrain.forecasting.series.ends import closing_times, in_partial_periods
from tabtrain.forecasting.series.entries import Entries
from tabtrain.forecasting.series.known import known_ahead
from tabtrain.forecasting.spacing import Spacing, means_in
from tabtrain.steps import Steps
from tabtrain.tables.reading.formats import shorten

MOST_PERIODS = 20_000_000  # of all series together
_LARGEST = 1e100


@dataclass(frozen=True)
class Series:
    key: tuple[str, ...]
    start: int
    """The position of its first period."""
    values: Array
    """NaN in a gap. The first and last are known."""
    inputs: Array
    """Of shape (numbers, periods), on into the future rows."""
    closed: float
    """The time of its last row if it has closed, and otherwise NaN."""

    @property
    def end(self) -> int:
        return self.start + len(self.values)


@dataclass(frozen=True)
class Collection:
    target: str
    clock: Clock
    by: tuple[str, ...]
    spacing: Spacing
    series: list[Series]
    known: list[str]
    """The columns that are known ahead."""
    combine: Combine | None
    """None if no period needed it."""
    notes: list[str]

    @property
    def time(self) -> tuple[str, ...]:
        return self.clock.columns

    @property
    def style(self) -> Style:
        return self.clock.style

    @property
    def end(self) -> int:
        return max(series.end for series in self.series if len(series.values))

    def spell(self, positions: Array) -> list[str]:
        return self.clock.spell_periods(self.spacing, positions)


def collect(entries: Entries, options: ForecastOptions) -> Steps[Collection]:
    notes, owners, count = entries.notes, entries.owners, len(entries.keys)
    valued = ~np.isnan(entries.values)
    past = entries if valued.all() else entries.take(valued)
    if not valued.any() or np.abs(past.values).max() > _LARGEST:
        raise TabtrainError(
            f"Column {shorten(entries.target)} must hold some dated numbers below {_LARGEST:g}."
        )
    own = combining.own_spacing(past)
    yield 0.2
    spacing = combining.wanted_spacing(past, own, options.every)
    even = combining.are_even(combining.steps_of(past, own))
    steps = combining.steps_of(past, spacing)
    yield 0.4
    # An empty cell shows that its series goes on.
    closed = closing_times(entries, -np.inf if "closed" in options.keep else past.clock.moments[-1])
    if not (steps.all() or combining.are_even(steps)):
        partial = in_partial_periods(past, spacing, even, np.isfinite(closed), options)
        past = past.take(~partial) if partial.any() else past
    combine = options.combine or combining.find_combine(past, spacing, steps)
    if options.combine and not steps.all():
        verb = "summed" if combine == "sum" else "averaged"
        notes.append(f"The rows of each {spacing.noun} are {verb}.")
    # Where even readings are missing for a whole longer period, nothing was measured.
    absent_is_zero = combine == "sum" and not (even and spacing is not own)
    yield 0.7

    positions, dated = spacing.positions(entries.clock.times), spacing.positions(past.clock.times)
    starts, ends, lasts = np.full((3, count), [[dated.max()], [dated.min()], [dated.min()]])
    np.minimum.at(starts, past.owners, dated)
    np.maximum.at(ends, past.owners, dated + 1)
    np.maximum.at(lasts, owners, positions + 1)
    has_values = np.bincount(past.owners, minlength=count) > 0
    if absent_is_zero:
        ends[has_values & np.isnan(closed)] = ends.max()
    ends = np.maximum(ends, starts)
    lengths = np.maximum(lasts, ends) - starts
    if lengths.sum() > MOST_PERIODS:
        raise TabtrainError(
            f"The series span {lengths.sum():,} periods in all, and the limit is {MOST_PERIODS:,}. "
            "Choose longer periods",
            Option("every"),
            ".",
        )

    offsets, total = np.cumsum(lengths) - lengths, int(lengths.sum())
    inside = (positions >= starts[owners]) & (positions < (starts + lengths)[owners])
    slots, values = (offsets[owners] + positions - starts[owners])[inside], entries.values[inside]
    gathered = means_in(slots, values, total)
    if combine == "sum":
        gathered = np.bincount(slots, np.nan_to_num(values), total) + 0 * gathered
    empty = absent_is_zero & (np.bincount(slots, minlength=total) == 0)
    gathered[empty] = 0
    future = (positions >= ends[owners]) & has_values[owners] & ~valued
    known, numbers = known_ahead(entries.others, future)
    inputs = np.array([means_in(slots, each[inside], total) for each in numbers]).reshape(-1, total)
    series = [
        Series(key, start, gathered[at : at + end - start], inputs[:, at : at + length], closing)
        for key, start, end, at, length, closing in zip(
            entries.keys,
            *(e.tolist() for e in (starts, ends, offsets, lengths, closed)),
            strict=True,
        )
    ]
    if empty.any():
        notes.append(f"Each {spacing.noun} without a row counts as zero.")
    elif gaps := sum(int(np.isnan(each.values).sum()) for each in series):
        notes.append(f"Gaps are bridged, not taken for zeros: {spacing.count(gaps)}.")
    return Collection(
        entries.target, past.clock, entries.by, spacing, series, known, combine, notes
    )
