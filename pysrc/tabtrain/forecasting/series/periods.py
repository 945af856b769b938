"""Gathers entries into series with one value for each period, and says how."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Note, Option, TabtrainError
from tabtrain.forecasting.options import Combine, ForecastOptions
from tabtrain.forecasting.series.clock import Style
from tabtrain.forecasting.series.entries import Entries
from tabtrain.forecasting.series.known import known_ahead
from tabtrain.forecasting.spacing import (
    Spacing,
    calendar_spacing,
    regular_spacing,
    spacing_of_events,
)
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import iso_date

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

    @property
    def end(self) -> int:
        return self.start + len(self.values)

    def before(self, position: int) -> "Series":
        values = self.values[: max(position - self.start, 0)]
        known = np.flatnonzero(~np.isnan(values))
        return replace(self, values=values[: known[-1] + 1 if len(known) else 0])


@dataclass(frozen=True)
class Collection:
    target: str
    time: tuple[str, ...]
    by: tuple[str, ...]
    style: Style
    spacing: Spacing
    series: list[Series]
    known: list[str]
    """The columns that are known ahead."""
    combine: Combine | None
    """None if no period needed it."""
    notes: list[str]
    moments: Array
    """The distinct times of the rows that have a value."""

    @property
    def end(self) -> int:
        return max(series.end for series in self.series if len(series.values))

    def spell(self, positions: Array) -> list[str]:
        times = self.spacing.times(np.asarray(positions)).tolist()
        if self.style == "count":
            return [str(round(time)) for time in times]
        dates = [iso_date(time) for time in times]
        if self.spacing.unit == "hour":
            return [f"{date}T00:00"[:16].replace("T", " ") for date in dates]
        return [date[:4] for date in dates] if self.style == "year" else dates


def _without_strays(entries: Entries) -> Entries:
    """A mistyped year lies further from the other times than they lie from each other."""
    times = entries.clock.times
    distinct = np.unique(times)
    few = len(distinct) // 50 + 1
    if len(distinct) < 12:
        return entries
    low, high = distinct[few], distinct[-1 - few]
    stray = (times < low - (high - low)) | (times > high + (high - low))
    if stray.any():
        first = times[stray][0]
        example = f"{first:g}" if entries.clock.style == "count" else iso_date(first)
        entries.notes.append(
            f"Rows dated far from all others are left out: {stray.sum():,}, such as {example}."
        )
    return entries.take(~stray)


def _find_spacing(
    owners: Array, times: Array, style: Style, options: ForecastOptions
) -> tuple[Spacing, bool]:
    """Of entries sorted by series and time. Also whether the rows keep to it by themselves."""
    gaps = np.diff(times)[np.diff(owners) == 0]
    distinct, gaps = np.unique(times), gaps[gaps > 0]
    if not len(gaps):
        raise TabtrainError(
            "No series has values at two different times, so there is nothing to go on. "
            "Check the time",
            Option("time"),
            " and what tells the series apart",
            Option("by"),
            ".",
        )
    own = regular_spacing(distinct, gaps, style != "count")
    if options.every and (own is None or own.every != options.every):
        chosen = calendar_spacing(options.every, distinct)
        if style == "count" or (own and own.days > chosen.days):
            raise TabtrainError(
                f"The rows are not dated finely enough for a value every {options.every}. "
                "Choose a longer period",
                Option("every"),
                ".",
            )
        return chosen, False
    return (own, True) if own else (spacing_of_events(distinct, gaps), False)


def _infer_combine(owners: Array, positions: Array, values: Array, own: bool) -> Combine | None:
    same_series = np.diff(owners) == 0
    shared = same_series & (np.diff(positions) == 0)
    if own and shared.mean() < 0.1:
        return "mean" if shared.any() else None
    # One reading of a level, such as a temperature, resembles the next. One sale does not.
    ranks = np.unique(values, return_inverse=True)[1].astype(float)
    ranks -= (np.bincount(owners, ranks) / np.bincount(owners).clip(1))[owners]
    likeness = (ranks[1:] * ranks[:-1])[same_series].sum() / (ranks @ ranks + 1e-9)
    return "mean" if likeness > 0.7 and not (own and shared.any()) else "sum"


def _lists_only_nonzero(owners: Array, positions: Array, values: Array) -> bool:
    """Whether these are counts, with no row where the count is zero."""
    steps = np.diff(positions)[np.diff(owners) == 0]
    are_counts = values.min() == 1 and bool(np.all(values % 1 == 0))
    return are_counts and np.mean(steps > 1) > 0.1


def _means(slots: Array, values: Array, length: int) -> Array:
    known = ~np.isnan(values)
    counts = np.bincount(slots[known], minlength=length)
    return np.bincount(slots[known], values[known], length) / np.where(counts, counts, np.nan)


def collect(entries: Entries, options: ForecastOptions) -> Collection:
    entries = _without_strays(entries)
    entries = entries.take(np.lexsort((entries.clock.times, entries.owners)))
    notes, times, owners, values = (
        entries.notes,
        entries.clock.times,
        entries.owners,
        entries.values,
    )
    valued = ~np.isnan(values)
    if not valued.any() or np.abs(values[valued]).max() > _LARGEST:
        raise TabtrainError(
            f"Column {shorten(entries.target)} must hold some dated numbers below {_LARGEST:g}."
        )
    spacing, own = _find_spacing(owners[valued], times[valued], entries.clock.style, options)
    positions = spacing.positions(times)
    past = owners[valued], positions[valued], values[valued]
    combine = options.combine or _infer_combine(*past, own)
    absent_is_zero = combine == "sum" or (combine is None and _lists_only_nonzero(*past))
    if combine:
        verb, other = ("summed", "mean") if combine == "sum" else ("averaged", "sum")
        notes.append(
            Note(
                f"The rows of each {spacing.noun} are {verb}. You can take their {other} instead",
                Option("combine", other),
                ".",
            )
        )

    count = len(entries.keys)
    starts, ends, lasts = np.full((3, count), [[past[1].max()], [past[1].min()], [past[1].min()]])
    np.minimum.at(starts, past[0], past[1])
    np.maximum.at(ends, past[0], past[1] + 1)
    np.maximum.at(lasts, owners, positions + 1)
    has_values = np.bincount(past[0], minlength=count) > 0
    if absent_is_zero:
        ends[has_values] = ends.max()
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
    slots = (offsets[owners] + positions - starts[owners])[inside]
    gathered = _means(slots, values[inside], total)
    if combine == "sum":
        gathered = np.where(
            np.isnan(gathered), np.nan, np.bincount(slots, np.nan_to_num(values[inside]), total)
        )
    if absent_is_zero:
        gathered[np.bincount(slots, minlength=total) == 0] = 0
    known, numbers = known_ahead(entries.others, (positions >= ends[owners]) & has_values[owners])
    inputs = np.array([_means(slots, each[inside], total) for each in numbers]).reshape(-1, total)
    series = [
        Series(key, start, gathered[at : at + end - start], inputs[:, at : at + length])
        for key, start, end, at, length in zip(
            entries.keys, *(each.tolist() for each in (starts, ends, offsets, lengths)), strict=True
        )
    ]
    collection = Collection(
        entries.target,
        entries.clock.columns,
        entries.by,
        entries.clock.style,
        spacing,
        series,
        known,
        combine,
        notes,
        np.unique(times[valued]),
    )
    if absent_is_zero and len(np.unique(slots)) < total:
        notes.append(f"Each {spacing.noun} without a row counts as zero.")
    elif gaps := sum(int(np.isnan(each.values).sum()) for each in series):
        notes.append(f"Gaps are bridged, not taken for zeros: {spacing.count(gaps)}.")
    return collection
