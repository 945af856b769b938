"""Resamples observations into series with one value for each period, and notes how."""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Note, Option, TabtrainError
from tabtrain.forecasting.findings import Holidays
from tabtrain.forecasting.frequency import YEAR, Frequency, group_means
from tabtrain.forecasting.options import LONGEST_HORIZON, Combine, ForecastOptions
from tabtrain.forecasting.public_holidays import public_holidays
from tabtrain.forecasting.series import aggregation
from tabtrain.forecasting.series.ends import closing_times, in_partial_periods
from tabtrain.forecasting.series.exogenous import Regressor, future_regressors
from tabtrain.forecasting.series.observations import Observations
from tabtrain.forecasting.series.time_index import Style, TimeIndex
from tabtrain.steps import Steps
from tabtrain.words import quoted

MOST_PERIODS = 20_000_000  # of all series together
_LARGEST = 1e100  # sums of squares of larger values could overflow


@dataclass(frozen=True)
class Series:
    key: tuple[str, ...]
    start: int
    """The position of its first period."""
    values: Array
    """NaN in a gap. The first and last are known."""
    exogenous: Array
    """Of shape (numbers, periods), on into the future rows."""
    closed: float
    """The time of its last row if it has closed, and otherwise NaN."""

    @property
    def end(self) -> int:
        return self.start + len(self.values)


@dataclass(frozen=True)
class Collection:
    target: str
    index: TimeIndex
    by: tuple[str, ...]
    frequency: Frequency
    series: list[Series]
    used: list[Regressor]
    """The columns that are known ahead."""
    unused: list[Regressor]
    """Those that could be, if the coming periods had values."""
    holidays: Holidays
    combine: Combine | None
    """None if no period needed it."""
    notes: list[str]

    @property
    def time(self) -> tuple[str, ...]:
        return self.index.columns

    @property
    def time_name(self) -> str:
        """Of the one column that dates a forecast's rows."""
        return self.time[0] if len(self.time) == 1 else "date"

    @property
    def known(self) -> list[str]:
        return [each.name for each in self.used]

    @property
    def regressors(self) -> list[str]:
        """A label for each of a series' exogenous variables."""
        return [label for each in self.used for label in each.labels]

    @property
    def style(self) -> Style:
        return self.index.style

    @property
    def end(self) -> int:
        return max(series.end for series in self.series if len(series.values))

    def spell(self, positions: Array) -> list[str]:
        return self.index.spell_periods(self.frequency, positions)


def _holidays(code: str, freq: Frequency, past: Observations) -> Holidays:
    """From the year before the first row to the year after the longest horizon."""
    if not freq.feels_holidays:
        public_holidays(code, ())  # a wrong code is still an error
        past.notes.append("The holidays are not used: they need dated periods of a week or less.")
        return {}
    first, last = past.index.instants[[0, -1]]
    start, end = (1970 + int(day // YEAR) for day in (first, last + LONGEST_HORIZON * freq.days))
    holidays = public_holidays(code, range(start - 1, end + 3))
    if not any(((first <= days) & (days <= last)).any() for days in holidays.values()):
        past.notes.append(f"The history holds no holiday of {quoted(code)} to learn from.")
    return holidays


def resample(observed: Observations, options: ForecastOptions) -> Steps[Collection]:
    notes, series_ids, count = observed.notes, observed.series_ids, len(observed.keys)
    valued = ~np.isnan(observed.values)
    past = observed if valued.all() else observed.take(valued)
    if not valued.any() or np.abs(past.values).max() > _LARGEST:
        raise TabtrainError(
            f"Column {quoted(observed.target)} must hold some dated numbers below {_LARGEST:g}."
        )
    own = aggregation.infer_frequency(past)
    yield 0.2
    freq = aggregation.wanted_frequency(past, own, options.every)
    even = aggregation.are_even(aggregation.steps_of(past, own))
    steps = aggregation.steps_of(past, freq)
    yield 0.4
    # An empty cell shows that its series goes on.
    until = -np.inf if "closed" in options.keep else past.index.instants[-1]
    closed = closing_times(observed, until)
    if not (steps.all() or aggregation.are_even(steps)):
        partial = in_partial_periods(past, freq, even, np.isfinite(closed), options)
        past = past.take(~partial) if partial.any() else past
    combine = options.combine or aggregation.find_combine(past, freq, steps)
    if options.combine and not steps.all():
        verb = "summed" if combine == "sum" else "averaged"
        notes.append(f"The rows of each {freq.noun} are {verb}.")
    # Where even readings are missing for a whole longer period, nothing was measured.
    absent_is_zero = combine == "sum" and not (even and freq is not own)
    yield 0.7

    positions, dated = freq.positions(observed.index.times), freq.positions(past.index.times)
    starts, ends, lasts = np.full((3, count), [[dated.max()], [dated.min()], [dated.min()]])
    np.minimum.at(starts, past.series_ids, dated)
    np.maximum.at(ends, past.series_ids, dated + 1)
    np.maximum.at(lasts, series_ids, positions + 1)
    has_values = np.bincount(past.series_ids, minlength=count) > 0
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
    inside = (positions >= starts[series_ids]) & (positions < (starts + lengths)[series_ids])
    slots = (offsets[series_ids] + positions - starts[series_ids])[inside]
    values = observed.values[inside]
    gathered = group_means(slots, values, total)
    if combine == "sum":
        gathered = np.bincount(slots, np.nan_to_num(values), total) + 0 * gathered
    empty = absent_is_zero & (np.bincount(slots, minlength=total) == 0)
    gathered[empty] = 0
    future = (positions >= ends[series_ids]) & has_values[series_ids] & ~valued
    given = {name for row in options.future for name in row}
    used, unused, numbers = future_regressors(observed, future, given)
    exogenous = np.reshape([group_means(slots, e[inside], total) for e in numbers], (-1, total))
    extents = np.column_stack([starts, ends - starts, offsets, lengths]).tolist()
    keys = zip(observed.keys, closed.tolist(), strict=True)
    series = [
        Series(key, start, gathered[at : at + size], exogenous[:, at : at + length], time)
        for (key, time), (start, size, at, length) in zip(keys, extents, strict=True)
    ]
    if empty.any():
        notes.append(f"Each {freq.noun} without a row counts as zero.")
    elif gaps := sum(int(np.isnan(each.values).sum()) for each in series):
        said = f"Gaps are bridged, not taken for zeros: {freq.count(gaps)}."
        # A till's export has no row for a day when the shop was shut.
        if freq.every == "day" and freq is own and not combine and len(slots) < total:
            said += " If no row means zero, as when you are shut, sum each day's rows"
            said = Note(said, Option("combine", "sum"), ".")
        notes.append(said)
    holidays = _holidays(options.holidays, freq, past) if options.holidays else {}
    about = observed.target, past.index, observed.by, freq
    return Collection(*about, series, used, unused, holidays, combine, notes)
