"""Columns whose values may say when each row was recorded."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.sampling import is_whole
from tabtrain.tables.table import Column

_YEAR = 365.2425
# The numbers that can be years, or Unix times from 1985 to 2045, and how many of them make a year.
_EPOCH_RANGES = ((1600, 2100, 1), (5e8, 2.4e9, _YEAR * 86_400), (5e11, 2.4e12, _YEAR * 86_400_000))
_LEAST_TIMES = 6
_LEAST_PERIODS = 8  # fewer may as well be doses or weekdays
_CYCLES = (12, 24)  # months and hours come round again
_LONGEST_RECORD = 40  # years
# Whole numbers drawn at random are equal half as often as they are 1 apart.
_LEAST_ADJACENT = 16
_LONG_NUMBER = 100_000  # shorter ones are mostly amounts
# The mean step between neighbouring counts of rows, in Poisson standard deviations. By chance it is
# about 1.1, so below these the rows were recorded at a steady rate.
_STEADY_YEARS, _STEADY_PERIODS = 0.6, 0.35
MOST_EMPTY = 0.2


def _present(column: Column) -> Array:
    return np.asarray(column.values[~column.is_missing])


def years_of(column: Column) -> Array | None:
    """The values in years, if they are dates, years or Unix times."""
    if column.levels or column.format.clock or not len(present := _present(column)):
        return None
    if column.kind == "date":
        return 1970 + present / _YEAR
    for least, most, unit in _EPOCH_RANGES:
        if least <= present.min() and present.max() <= most:
            return present / unit + 1970 * (unit > 1)
    return None


def _is_steady(years: Array) -> bool:
    """Whether each year has as many rows as the last, more nearly than chance would have it."""
    step = max(float(np.median(np.diff(np.unique(years)))), 1)
    counts = np.bincount(((years - years.min()) / step + 0.01).astype(np.intp))
    return bool(np.abs(np.diff(counts)).mean() < _STEADY_YEARS * np.sqrt(counts.mean()))


def _dates_the_record(years: Array, others: Sequence[Array]) -> bool:
    """Births and buildings lie scattered over a long time, before that of the record."""
    if any(0 < 2 * each.std() < years.std() and each.mean() > years.mean() for each in others):
        return False
    return bool(np.ptp(years) <= _LONGEST_RECORD or _is_steady(years))


def is_consecutive(present: Array) -> bool:
    """Whether whole numbers hardly repeat, though they lie so close that measurements would."""
    steps = np.diff(np.sort(present / 2))
    adjacent, equal = np.count_nonzero(steps == 0.5), np.count_nonzero(steps == 0)
    return bool(adjacent >= _LEAST_ADJACENT + 50 * equal)


def is_numbering(column: Column) -> bool:
    """Consecutive numbers, or long ones of one width that never repeat and have no tails."""
    if column.kind != "number" or not is_whole(present := _present(column)):
        return False
    if is_consecutive(present):
        return years_of(column) is None
    if len(present) < 2 or present.min() < _LONG_NUMBER or np.ptp(np.log10(present) // 1):
        return False
    is_even = np.ptp(shares := present / present.max()) < 4 * shares.std()  # 3.5 if uniform
    return bool(is_even and np.diff(np.sort(present)).all() and years_of(column) is None)


def counts_periods(column: Column) -> bool:
    """1, 2, 3 and so on, or years of two digits, each about as common as the next.

    A measurement has tails, and rows that are drawn at random fill their values unevenly.
    """
    if column.kind != "number" or not len(present := _present(column)):
        return False
    low, high = present.min(), present.max()
    if high / 2 - low / 2 >= len(present) or not is_whole(present):
        return False
    are_years = 60 <= low < high < min(low + 30, 100)
    if not (are_years or low in (0, 1)) or high - low > len(present) / 1.5:
        return is_consecutive(present)
    counts = np.bincount((present - low).astype(np.intp))
    if are_years:
        return bool(counts.var() < counts.mean())
    is_long = len(counts) >= _LEAST_PERIODS and len(counts) not in _CYCLES
    return bool(
        is_long and np.abs(np.diff(counts)).mean() < _STEADY_PERIODS * np.sqrt(counts.mean())
    )


def find_times(columns: Sequence[Column]) -> Steps[list[Column]]:
    """Calendars, or if there are none, counters of periods."""
    calendars, counters = {}, []
    for column in columns:
        if column.is_missing.mean() < MOST_EMPTY:
            if (years := years_of(column)) is not None:
                calendars[column] = years
            elif counts_periods(column):
                counters.append(column)
        yield 0.0
    records = [
        column
        for column, years in calendars.items()
        if len(np.unique(years)) >= _LEAST_TIMES and _dates_the_record(years, [*calendars.values()])
    ]
    return records or counters
