"""A series' frequency: how far apart its periods are, and what seasons that allows.

A time is in days since 1970, or is a plain count. A position is a period's ordinal, as in pandas.
"""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.words import counted

Every = Literal["hour", "day", "week", "month", "quarter", "year"]
EVERY: tuple[Every, ...] = get_args(Every)
Unit = Literal["second", "day", "month", "count"]

YEAR = 365.25
_DAYS = {"second": 1 / 86_400, "day": 1.0, "month": YEAR / 12, "count": 1.0}
_NAMED: dict[Every, tuple[Unit, int]] = {
    "hour": ("second", 3600),
    "day": ("day", 1),
    "week": ("day", 7),
    "month": ("month", 1),
    "quarter": ("month", 3),
    "year": ("month", 12),
}
_USUAL_HORIZONS = {"hour": 48, "day": 28, "week": 13, "month": 12, "quarter": 8, "year": 5}
FIRST_MONDAY = 4  # of 1970, in days
_SLACK = 1e-8  # of a day, for rounding
_LONGEST_SEASON = 1440  # periods; its cost grows with the square
_JITTER = 0.22  # of a step, by which a reading may be early or late
_LAST_DAY = 31  # of any month
_MOST = 0.8  # of the times keep to a frequency; holidays and slips move the rest
_CLOSED = 0.05  # of the busiest slot's rows, below which a slot is closed
_REGULAR = 0.7  # of the weeks, in which an open slot has a row
_FEWEST_WEEKS = 1.5  # to see that a slot stays closed
_ALWAYS_OPEN = 0.99  # of the slots: the hour skipped when the clocks change is no closing time
_MONTH_SLACK = 4.5  # days by which months differ, once weekends have moved their dates
_SUBDAILY = 0.9  # days; a shorter usual gap is counted in seconds
_SAME_GAP = 0.9  # if this share of the gaps are equal, as 28 days are, they are not months
_WHOLE_MINUTES = 240  # seconds; in a longer step, what is over a whole minute is jitter
MISSED_STEP = 1.5  # steps; a longer gap has missed one
YEARLY_GAP = 360  # days, from which a gap is a year or more


def months_of(days: Array) -> Array:
    """Counted from January 1970."""
    return np.floor(days).astype("M8[D]").astype("M8[M]").astype(np.int64)


def first_days(months: Array) -> Array:
    return np.asarray(months, np.int64).astype("M8[M]").astype("M8[D]").astype(float)


def group_means(groups: Array, values: Array, length: int) -> Array:
    """NaN for a group that has no value."""
    known = ~np.isnan(values)
    counts = np.bincount(groups[known], minlength=length)
    return np.bincount(groups[known], values[known], length) / np.where(counts, counts, np.nan)


def _units(times: Array, unit: Unit) -> Array:
    if unit == "month":
        return months_of(times)
    return np.floor((times + _SLACK) / _DAYS[unit]).astype(np.int64)


@dataclass(frozen=True)
class Frequency:
    unit: Unit
    step: int
    origin: int = 0
    """The unit at which some period begins."""
    label_offset: float = 0.0
    """How long after its beginning a period is dated: in days, which a short month cuts off."""
    slots: tuple[int, ...] = ()
    """Business days or hours: the steps of a week, from 1970's first, that have a period."""

    @property
    def days(self) -> float:
        return self.step * _DAYS[self.unit]

    @property
    def is_uneven(self) -> bool:
        """Whether values should be compared per day, since periods differ much in length."""
        return False

    @property
    def feels_holidays(self) -> bool:
        """In a longer period a holiday is part of the season."""
        return self.unit != "count" and self.days <= 7

    @property
    def _steps_a_week(self) -> int:
        return round(7 / self.days)

    def positions(self, times: Array) -> Array:
        """A time in no period's slot goes to the period before."""
        steps = (_units(times, self.unit) - self.origin) // self.step
        if self.slots:
            weeks, slots = np.divmod(steps, self._steps_a_week)
            steps = weeks * len(self.slots) + np.searchsorted(self.slots, slots, "right") - 1
        return np.asarray(steps)

    def _first_units(self, positions: Array) -> Array:
        if self.slots:
            weeks, ranks = np.divmod(positions, len(self.slots))
            positions = weeks * self._steps_a_week + np.array(self.slots)[ranks]
        return np.asarray(positions * self.step + self.origin)

    def beginnings(self, positions: Array) -> Array:
        units = self._first_units(positions)
        return first_days(units) if self.unit == "month" else units * _DAYS[self.unit]

    def endings(self, positions: Array) -> Array:
        if self.slots:
            return self.beginnings(positions) + self.days
        return self.beginnings(positions + 1)

    def times(self, positions: Array) -> Array:
        """Each period, dated as the file dates them."""
        times: Array = self.beginnings(positions) + self.label_offset
        if self.unit == "month":
            times = np.minimum(times, first_days(self._first_units(positions) + 1) - 1)
        return times

    @property
    def every(self) -> Every | None:
        return next((name for name, kind in _NAMED.items() if kind == (self.unit, self.step)), None)

    @property
    def noun(self) -> str:
        """What one period is called."""
        if self.every == "day" and self.slots:
            return "working day"
        return self.every or "period"

    @property
    def length(self) -> str:
        """As it follows "every", such as "month" or "15 minutes"."""
        sizes = {"hour": 3600, "minute": 60} if self.unit == "second" else {}
        sizes["step" if self.unit == "count" else self.unit] = 1
        name = next(name for name, size in sizes.items() if self.step % size == 0)
        length = counted(self.step // sizes[name], name).removeprefix("1 ")
        return self.noun if self.every else length

    def count(self, periods: int) -> str:
        return counted(periods, self.noun)

    @property
    def seasons(self) -> dict[str, float]:
        """The periods in a day, a week and a year, where a pattern could repeat with them."""
        if self.unit == "count":
            return {}
        week = len(self.slots) or 7 / self.days
        if self.unit == "second":
            open_days = len(np.unique(self.times(np.arange(len(self.slots))) // 1 % 7)) or 7
            day = {} if round(week, 2) % open_days else {"day": week / open_days}
            seasons = day | {"week": week}
        elif self.days == 1:
            seasons = {"week": week, "year": week * YEAR / 7}
        else:
            seasons = {"year": YEAR / self.days}
        seasons = {name: round(periods, 2) for name, periods in seasons.items()}
        return {name: each for name, each in seasons.items() if 2 <= each <= _LONGEST_SEASON}

    @property
    def cycles(self) -> dict[str, int]:
        """What a naive forecast can repeat, shortest first. A year of days is 52 weeks."""
        cycles = {self.noun: 1} | {name: round(each) for name, each in self.seasons.items()}
        if {"week", "year"} <= self.seasons.keys():
            cycles["year"] = 52 * cycles["week"]
        return cycles

    @property
    def usual_horizon(self) -> int:
        if self.every == "day":
            return 4 * (len(self.slots) or 7)
        return _USUAL_HORIZONS.get(self.every or "", 48 if self.days < 1 / 24 else 6)

    def working_days(self, positions: Array) -> Array:
        """Of shape (2, periods): the weekdays and the other days, which vary between months."""
        first, last = (self.beginnings(at).astype("M8[D]") for at in (positions, positions + 1))
        weekdays = np.busday_count(first, last)
        return np.array([weekdays, (last - first).astype(np.int64) - weekdays], float)


def _with_open_slots(freq: Frequency, times: Array) -> Frequency:
    """Skipping the days or hours of the week that are closed."""
    if freq.every != "day" and (freq.unit != "second" or 86_400 % freq.step):
        return freq
    steps, week = np.unique(freq.positions(times)), round(7 / freq.days)
    weeks = (steps[-1] - steps[0] + 1) / week
    seen = np.bincount(steps % week, minlength=week)
    is_open = seen > _CLOSED * seen.max()
    # By chance alone, a slot stays empty for long only where the others are often empty too.
    regular = seen[is_open].mean() >= _REGULAR * weeks
    if weeks < _FEWEST_WEEKS or is_open.mean() > _ALWAYS_OPEN or not regular:
        return freq
    return replace(freq, slots=tuple(np.flatnonzero(is_open).tolist()))


def of_calendar(every: Every, times: Array) -> Frequency:
    """The calendar's own periods, each dated by its beginning. Weeks begin on Monday."""
    unit, step = _NAMED[every]
    return _with_open_slots(Frequency(unit, step, FIRST_MONDAY if every == "week" else 0), times)


def _mode(values: Array) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _anchored(unit: Unit, step: int, times: Array) -> Frequency:
    """With periods that lie around the times, and are dated as most of them are."""
    units = _units(times, unit)
    origin = int(_mode(units % step))
    if unit == "month":
        days = np.floor(times) - first_days(units)
        # The last working day of a month may be three days before its end.
        at_end = np.mean(first_days(units + 1) - np.floor(times) <= 4) > _MOST and np.ptp(days) > 0
        ends = at_end or np.all(first_days(units + 1) - np.floor(times) == 1)
        return Frequency(unit, step, origin, _LAST_DAY if ends else _mode(days))
    early = step // 2  # a holiday moves a weekly date either way, and a logger is early or late
    return _with_open_slots(Frequency(unit, step, origin - early, early * _DAYS[unit]), times)


def of_regular_times(times: Array, gaps: Array, dated: bool) -> Frequency | None:
    """The frequency that distinct times keep to, given the gaps within series. None for events."""
    gap = float(np.sort(gaps)[len(gaps) // 5])  # a low quantile, since missing rows lengthen gaps
    if not dated:
        return _anchored("count", max(round(gap), 1), times)
    months = round(gap / _DAYS["month"])
    counted_in_days = len(gaps) > 3 and np.mean(gaps == gap) > _SAME_GAP and gap < YEARLY_GAP
    unit: Unit = "second" if gap < _SUBDAILY else "day"
    if months and abs(gap - months * _DAYS["month"]) < _MONTH_SLACK and not counted_in_days:
        unit = "month"
    step = round(np.median(gaps[gaps < MISSED_STEP * gap]) / _DAYS[unit])
    if unit == "second" and step > _WHOLE_MINUTES:
        step = 60 * round(step / 60)
    steps = gaps / (max(step, 1) * _DAYS[unit])
    fits = (np.abs(steps - np.rint(steps)) < _JITTER) & (steps > 0.5)
    is_regular = step and (fits.mean() >= _MOST or len(gaps) < 3)
    return _anchored(unit, step, times) if is_regular else None
