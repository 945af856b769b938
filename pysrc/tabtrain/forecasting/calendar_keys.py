"""Where each period lies in the calendar: by a holiday, on a date, and on a day of the month."""

import math
from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.findings import Holidays
from tabtrain.forecasting.frequency import FIRST_MONDAY, Frequency, first_days, months_of

DAYS_OF_MONTH = 31
DATES = 12 * DAYS_OF_MONTH
_NEAR_DAYS = 3  # on each side of a holiday
_WEEK_STARTS = (-6, -3, 0)  # days from a week's date: files date a week by its end, middle or start
_SATURDAY, _SUNDAY = 5, 6
_MOST_PAIRED = 0.8  # of a holiday's dates; with more beside another, it lasts several days


class CalendarKeys(NamedTuple):
    """The last axis is the periods. A key of -1 is in no group, and None is no grouping."""

    holidays: Array | None
    """A holiday's number times `places`, plus the place: 0 on it, then -1, 1, -2, 2 and so on.
    Days off in lieu are one more holiday.
    The axis before the last has one entry for each way in which the periods may be dated."""
    dates: Array | None
    days_of_month: Array | None
    to_sunday: Array | None
    """How many periods later the same time of that week's Sunday is, or 0."""


def places_of(freq: Frequency) -> int:
    """How many days or weeks have effects of their own: a holiday's, and those on each side."""
    return 2 * (_NEAR_DAYS if freq.days == 1 else 1) + 1


def _weekdays(days: Array) -> Array:
    return np.asarray((days - FIRST_MONDAY) % 7)


def _is_in_lieu(dates: Array) -> Array:
    """Which of one holiday's dates are a weekday off for one that fell on a weekend."""
    apart = np.abs(dates[:, None] - dates)
    paired, weekend = (apart > 0) & (apart <= _NEAR_DAYS), _weekdays(dates) >= _SATURDAY
    lasts_a_day = paired.any(axis=1).mean() < _MOST_PAIRED
    return np.asarray(lasts_a_day & ~weekend & (paired & weekend).any(axis=1))


def _holiday_keys(starts: Array, days: int, places: int, holidays: Holidays) -> Array:
    """For periods of so many days. Where two holidays are as near, the earlier has the period."""
    keys = np.full(len(starts), -1)
    dates = np.concatenate([*holidays.values()])
    numbers = np.repeat(np.arange(len(holidays)), [*map(len, holidays.values())])
    # A shop closes on Christmas Day and an office on the Monday after, so the two are told apart.
    in_lieu = np.concatenate([_is_in_lieu(np.asarray(each)) for each in holidays.values()])
    order = np.argsort(dates, kind="stable")
    steps = [(place, order[~in_lieu[order]]) for place in reversed(range(places))]
    steps.insert(-1, (0, order[in_lieu[order]]))
    numbers[in_lieu] = len(holidays)
    for place, some in steps:
        first = starts - (place + 1) // 2 * (-1 if place % 2 else 1) * days
        at = np.searchsorted(dates[some], first)
        is_held = np.append(dates[some], np.inf)[at] < first + days
        keys[is_held] = numbers[some][at[is_held]] * places + place
    return keys


def calendar_keys(freq: Frequency, positions: Array, holidays: Holidays) -> CalendarKeys:
    if freq.unit == "count" or not (freq.days <= 1 or freq.days == 7):
        return CalendarKeys(None, None, None, None)
    times = freq.times(positions)
    days, near = np.floor(times + 1e-8), None
    if holidays:
        starts = [days + first for first in _WEEK_STARTS] if freq.days > 1 else [days]
        length, places = math.ceil(freq.days), places_of(freq)
        near = np.array([_holiday_keys(each, length, places, holidays) for each in starts])
    if freq.days > 1:
        return CalendarKeys(near, None, None, None)
    sundays = times + _SUNDAY - _weekdays(days)
    found = freq.positions(sundays)
    to_sunday = (found - positions) * (np.abs(freq.times(found) - sundays) < freq.days / 2)
    if freq.days < 1:
        return CalendarKeys(near, None, None, to_sunday)
    months = months_of(days)
    day = (days - first_days(months)).astype(np.intp)
    # Where only working days have a value, a month opens and closes on the nearest of them.
    opens, closes = (months_of(freq.times(positions + step)) != months for step in (-1, 1))
    day_of_month = np.where(closes, DAYS_OF_MONTH - 1, day * ~opens)
    return CalendarKeys(near, months % 12 * DAYS_OF_MONTH + day, day_of_month, to_sunday)
