"""The time index that one column gives: dates, years, labels of periods, or a plain count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import Frequency, first_days
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.period_labels import MONTH_AND_DAY, read_parts, read_periods
from tabtrain.forecasting.series.years import dates_of, dates_without_years
from tabtrain.tables.parsing.dates import SPREADSHEET_1970
from tabtrain.tables.table import Column, iso_date
from tabtrain.words import listed, quoted

Style = Literal["date", "year", "fiscal", "count"]

_STYLES: dict[str, Style] = {"year": "year", "fiscal": "fiscal"}
_SERIAL_DATES = 29_221, 54_789  # 1980 to 2050, as a spreadsheet counts days
_YEARS_AND_PARTS = 1800_01, 2200_53  # a year with its month or week
_CENSUS_GAP = 11 * 365  # days, which allows for ten years
_OLDEST, _YEARS_AHEAD = 1500, 10  # other numbers are years only if the user says so
MOST = 0.7  # of steps or labels, which leaves room for weekends, nights and totals
_UNEVEN = 0.11  # of a step, since February is a tenth shorter than other months
_SAMPLED_LABELS = 30  # are tried before a column's other texts are


class Doubt(IntEnum):
    """That values are the time: proved, borne out by the target, left open, or merely possible."""

    SURE, LIKELY, OPEN, UNLIKELY = range(4)


@dataclass(frozen=True, eq=False)
class TimeIndex:
    columns: tuple[str, ...]
    times: Array
    """NaN where a row has none."""
    style: Style
    notes: Sequence[Assumption | Question] = ()
    doubt: Doubt = Doubt.SURE

    @cached_property
    def instants(self) -> Array:
        """The distinct times, in order."""
        return np.unique(self.times[~np.isnan(self.times)])

    @property
    def name(self) -> str:
        return listed([*map(quoted, self.columns)])

    @property
    def is_even(self) -> bool:
        steps = np.diff(self.instants)
        return len(steps) > 0 and np.mean(np.abs(steps / np.median(steps) - 1) < _UNEVEN) >= MOST

    def spell(self, time: float) -> str:
        if self.style == "count":
            return str(round(time))
        text = iso_date(time).replace("T", " ")
        if self.style == "fiscal":
            return f"{text[:4]}/{(int(text[:4]) + 1) % 100:02}"
        return text[:4] if self.style == "year" else text

    def spell_periods(self, freq: Frequency, positions: Array) -> list[str]:
        dates = [self.spell(time) for time in freq.times(np.asarray(positions)).tolist()]
        if freq.unit != "second":
            return dates
        return [f"{each} 00:00:00"[: 19 if freq.step % 60 else 16] for each in dates]


def _whole_within(values: Array, low: float, high: float) -> bool:
    inside = low <= np.fmin.reduce(values) and np.fmax.reduce(values) <= high
    return bool(inside and not (values > np.floor(values)).any())


def _with_doubt(index: TimeIndex) -> TimeIndex:
    """Numbers are a time if they are recent and evenly spaced, at most as far as censuses."""
    gaps = np.diff(index.instants)
    close = not len(gaps) or (index.is_even and gaps.min() < _CENSUS_GAP)
    late = 1970 + np.quantile(index.instants, 0.75, method="lower") / 365.25
    if not _OLDEST < late < date.today().year + _YEARS_AHEAD:
        return replace(index, doubt=Doubt.UNLIKELY)
    return index if close else replace(index, doubt=Doubt.OPEN)


def _of_numbers(column: Column) -> TimeIndex | None:
    names, values, known = (column.name,), column.values, ~column.is_missing
    times = np.full(len(values), np.nan)
    if _whole_within(np.floor(values), 1000, 2999):  # 1949.083 is February
        times[known] = first_days(np.rint((values[known] - 1970) * 12))
        return _with_doubt(TimeIndex(names, times, "date" if (values % 1 > 0).any() else "year"))
    if _whole_within(values, *_YEARS_AND_PARTS) and _whole_within(values % 100, 1, 53):
        years, places = np.divmod(values[known], 100)
        times[known] = dates_of(years, places, 12 if places.max() <= 12 else 53)
        return _with_doubt(TimeIndex(names, times, "date"))
    if _whole_within(np.floor(values), *_SERIAL_DATES):
        return TimeIndex(names, values - SPREADSHEET_1970, "date", doubt=Doubt.UNLIKELY)
    is_count = _whole_within(values, -1e12, 1e12)
    return TimeIndex(names, values, "count", doubt=Doubt.UNLIKELY) if is_count else None


def _sample(column: Column) -> Sequence[str]:
    return column.levels[:: len(column.levels) // _SAMPLED_LABELS + 1]


def places_of(column: Column) -> tuple[Array, int] | None:
    """Each row's place in a coarser period, and the places in a year if its labels tell."""
    if column.kind == "number":
        is_place = column.format.clock or _whole_within(column.values, 0, 366)
        return (column.values / (3600 if column.format.clock else 1), 0) if is_place else None
    if not column.levels or np.isfinite(read_parts(_sample(column))[0]).mean() < MOST:
        return None
    places, cycle = read_parts(column.levels)
    return np.append(places, np.nan)[column.values], cycle


def _of_labels(column: Column, options: ForecastOptions) -> TimeIndex | None:
    if (found := places_of(column)) and found[1] in (12, MONTH_AND_DAY):
        times, known = found[0], ~np.isnan(found[0])
        times[known], notes = dates_without_years(times[known], found[1], options)
        return TimeIndex((column.name,), times, "date", notes, Doubt.LIKELY)
    if sum(np.isfinite(each).mean() for each in read_periods(_sample(column)).values()) < MOST:
        return None
    periods = read_periods(column.levels)
    every = options.every if options.every and options.every in periods else next(iter(periods))
    times = np.append(periods.pop(every), np.nan)[column.values]
    others = [Alternative(f"use the {each}s", {"every": each}) for each in periods]
    decision, why = f"Only the rows of {every}s are used", "the time mixes lengths of period"
    notes = [Assumption("mixed periods", decision, why, *others)] if others else []
    index = TimeIndex((column.name,), times, _STYLES.get(every, "date"), notes)
    return index if index.style == "date" else _with_doubt(index)


def time_index_of(column: Column, options: ForecastOptions) -> TimeIndex | None:
    if column.is_missing.all() or column.format.clock:
        return None
    if column.kind == "date":
        return TimeIndex((column.name,), column.values, "date")
    return _of_numbers(column) if column.kind == "number" else _of_labels(column, options)
