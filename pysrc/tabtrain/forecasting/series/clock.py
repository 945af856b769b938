"""The time that a column's values tell, alone or as a part of another's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.core.arrays import Array
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.labels import MONTH_AND_DAY, read_parts, read_periods
from tabtrain.forecasting.series.years import dates_in_years, dates_of, dates_without_years
from tabtrain.forecasting.spacing import Spacing, first_days, months_of
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.dates import SPREADSHEET_1970
from tabtrain.tables.table import Column, iso_date

Style = Literal["date", "year", "fiscal", "count"]

_SERIAL_DATES = 29_221, 54_789  # 1980 to 2050, as a spreadsheet counts days
_OLDEST, _YEARS_AHEAD = 1500, 10  # other numbers are years only if the user says so
_CYCLES = {4: 4, 12: 12, 13: 13, 52: 53, 53: 53, 365: 366, 366: 366}  # by the highest place
_MOST = 0.7  # of steps or labels, which leaves room for weekends, nights and totals
_SAMPLED_LABELS = 30  # are tried before a column's other texts are


@dataclass(frozen=True, eq=False)
class Clock:
    columns: tuple[str, ...]
    times: Array
    """NaN where a row has none."""
    style: Style
    notes: Sequence[Assumption] = ()
    evident: bool = True
    """False for values that may as well be no time."""
    has_years: bool = True

    @cached_property
    def moments(self) -> Array:
        return np.unique(self.times[~np.isnan(self.times)])

    @property
    def is_even(self) -> bool:
        steps = np.diff(self.moments)
        return len(steps) > 0 and np.mean(np.abs(steps / np.median(steps) - 1) < 0.11) >= _MOST

    def assumes(self, topic: str) -> bool:
        return any(note.topic == topic for note in self.notes)

    def spell(self, time: float) -> str:
        if self.style == "count":
            return str(round(time))
        text = iso_date(time).replace("T", " ")
        if self.style == "fiscal":
            return f"{text[:4]}/{(int(text[:4]) + 1) % 100:02}"
        return text[:4] if self.style == "year" else text

    def spell_periods(self, spacing: Spacing, positions: Array) -> list[str]:
        dates = [self.spell(time) for time in spacing.times(np.asarray(positions)).tolist()]
        if spacing.unit != "second":
            return dates
        return [f"{each} 00:00:00"[: 19 if spacing.step % 60 else 16] for each in dates]


def _whole_within(values: Array, low: float, high: float) -> bool:
    inside = low <= np.fmin.reduce(values) and np.fmax.reduce(values) <= high
    return bool(inside and not (values > np.floor(values)).any())


def _of_years(column: Column, times: Array, style: Style) -> Clock:
    """Evident if they are recent and evenly spaced, at most as far apart as censuses."""
    clock = Clock((column.name,), times, style)
    close = len(clock.moments) < 2 or (clock.is_even and np.diff(clock.moments).min() < 11 * 365)
    late = 1970 + np.quantile(clock.moments, 0.75, method="lower") / 365.25
    return replace(clock, evident=close and _OLDEST < late < date.today().year + _YEARS_AHEAD)


def _of_numbers(column: Column) -> Clock | None:
    names, values, known = (column.name,), column.values, ~column.is_missing
    times = np.full(len(values), np.nan)
    if _whole_within(np.floor(values), 1000, 2999):  # 1949.083 is February
        times[known] = first_days(np.rint((values[known] - 1970) * 12))
        return _of_years(column, times, "date" if (values % 1 > 0).any() else "year")
    if _whole_within(values, 180001, 220053) and _whole_within(values % 100, 1, 53):
        years, places = np.divmod(values[known], 100)
        times[known] = dates_of(years, places, 12 if places.max() <= 12 else 53)
        return Clock(names, times, "date", evident=Clock(names, times, "date").is_even)
    if _whole_within(np.floor(values), *_SERIAL_DATES):
        return Clock(names, values - SPREADSHEET_1970, "date", evident=False)
    is_count = _whole_within(values, -1e12, 1e12)
    return Clock(names, values, "count", evident=False) if is_count else None


def _sample(column: Column) -> Sequence[str]:
    return column.levels[:: len(column.levels) // _SAMPLED_LABELS + 1]


def _places(column: Column) -> tuple[Array, int] | None:
    """Each row's place in a coarser period, and the places in a year if its labels tell."""
    if column.kind == "number":
        is_place = column.format.clock or _whole_within(column.values, 0, 366)
        return (column.values / (3600 if column.format.clock else 1), 0) if is_place else None
    if not column.levels or np.isfinite(read_parts(_sample(column))[0]).mean() < _MOST:
        return None
    places, cycle = read_parts(column.levels)
    return np.append(places, np.nan)[column.values], cycle


def _of_labels(column: Column, options: ForecastOptions) -> Clock | None:
    if (found := _places(column)) and found[1] in (12, MONTH_AND_DAY):
        times, known = found[0], ~np.isnan(found[0])
        times[known], notes = dates_without_years(times[known], found[1], options)
        return Clock((column.name,), times, "date", notes, evident=False, has_years=False)
    if sum(np.isfinite(each).mean() for each in read_periods(_sample(column)).values()) < _MOST:
        return None
    periods = read_periods(column.levels)
    every = options.every if options.every and options.every in periods else next(iter(periods))
    times = np.append(periods.pop(every), np.nan)[column.values]
    clock = Clock((column.name,), times, "date")
    if every in ("year", "fiscal"):
        clock = _of_years(column, times, "year" if every == "year" else "fiscal")
    if not periods:
        return clock
    others = [Alternative(f"use the {each}s", {"every": each}) for each in periods]
    why = f"{shorten(column.name)} mixes periods of different lengths"
    note = Assumption("mixed periods", f"Only the rows of {every}s are used", why, *others)
    return replace(clock, notes=[note])


def clock_of(column: Column, options: ForecastOptions) -> Clock | None:
    if column.is_missing.all() or column.format.clock:
        return None
    if column.kind == "date":
        return Clock((column.name,), column.values, "date")
    return _of_numbers(column) if column.kind == "number" else _of_labels(column, options)


def _in_dates(clock: Clock, coarse: Array, places: Array, is_clock: bool) -> Array | None:
    """With days of the months, or hours of the days."""
    low, high, moments = places.min(), places.max(), clock.moments
    if not is_clock and low >= 1 and (first_days(months_of(moments)) == moments).all():
        days: Array = coarse + places - 1
        fit = (high >= 28 or len(moments) == 1) and (months_of(days) == months_of(coarse)).all()
        return days if fit else None
    # Shops are numbered from 0 or 1, and opening hours are not.
    are_hours = high <= 24 and (is_clock or high >= 23 or 1 < low < high - 4)
    are_days = not (moments % 1).any() and (np.diff(moments) == 1).any()
    return coarse + places / 24 if are_hours and are_days else None


def _is_balanced(fine: Array, places: Array) -> bool:
    """Each hour has as many rows, and months are about as common, unlike wages or quantities."""
    if (fine % 1).any():
        counts = np.unique(fine, return_counts=True)[1]
        return bool(np.mean(counts == np.median(counts)) >= _MOST)
    inner = places[(fine > fine.min()) & (fine < fine.max())]
    counts = np.unique(inner if len(inner) else places, return_counts=True)[1]
    return bool(np.quantile(counts, 0.1, method="lower") >= counts.mean() / 4)


def completed(clock: Clock, part: Column, options: ForecastOptions) -> Clock | None:
    """With a column that cycles within the clock's periods, and cuts them into even steps."""
    if not (found := _places(part)) or not (known := np.isfinite(clock.times + found[0])).any():
        return None
    coarse, places, cycle = clock.times[known], found[0][known], found[1]
    notes, is_bare, is_clock, high = (
        [*clock.notes],
        not cycle,
        bool(part.format.clock),
        places.max(),
    )
    fine, is_single = None, len(clock.moments) == 1
    if clock.style == "date" and is_bare:
        fine = _in_dates(clock, coarse, places, is_clock)
    elif clock.style in ("year", "fiscal") and places.min() >= 1 and not is_clock:
        of_one_year = is_single * (12 if high <= 12 else 53 if high <= 53 else 366)
        if cycle := cycle or _CYCLES.get(high) or of_one_year:
            years, spans = 1970 + months_of(coarse) // 12, clock.style == "fiscal"
            fine, fiscal = dates_in_years(years, places, cycle, spans, is_bare, options)
            notes += fiscal
    if fine is None:
        return None
    finer = Clock((*clock.columns, part.name), np.full(len(known), np.nan), "date", notes)
    finer.times[known] = fine
    if is_single and len(finer.moments) == 1 and clock.style == "year":
        return finer  # the table may be of one month's days
    if len(finer.moments) < 1.5 * len(clock.moments):
        return None
    if not is_bare or (is_clock and (finer.is_even or options.every == "hour")):
        return finer
    note = Assumption(
        "time",
        f"{shorten(part.name)} is a part of the time",
        f"it cuts the periods of {shorten(clock.columns[-1])} into even steps",
        Alternative("make a series of each of its values", {"by": part.name}),
    )
    fits = finer.is_even and (options.every == "hour" or _is_balanced(fine, places))
    return replace(finer, notes=[*notes, note]) if fits else None
