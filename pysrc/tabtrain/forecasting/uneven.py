"""Periods of unequal length: a retail calendar's 4, 4 and 5 weeks, and two to a month."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import YEAR, Frequency, first_days, months_of
from tabtrain.forecasting.options import LONGEST_HORIZON

# In weeks. With the last two, only a 53rd week makes the periods unequal.
_PATTERNS = ((4, 4, 5), (4, 5, 4), (5, 4, 4), (4,), (13,))
_WEEKS = 52  # in a retail year, but for the one in five or six that has another
_LEAP_YEARS_APART = 5  # at least
_DRIFT = YEAR - 7 * _WEEKS  # days, by which each retail year begins earlier than the last
_FEWEST_DATES = 4
_MOVED = 3  # days, by which a weekend and a holiday move a pay day
_ON_THE_DAY = 0.6  # of the dates; weekends move two in seven
_APART = 10  # days of the month, at least
_LAST_DAY = 31  # of any month
_SMOOTHER = 0.9  # of the values' roughness, to which dividing by the lengths must bring it


@dataclass(frozen=True)
class UnevenFrequency(Frequency):
    """Its periods are listed, from the first row's to beyond any horizon. Then the list repeats."""

    dates: tuple[int, ...] = ()
    per_year: int = 12
    wording: str = ""
    dated_by_end: bool = False
    accumulates: bool = False
    """Whether a longer period has a larger value, as sales do and prices do not."""

    @cached_property
    def _dates(self) -> Array:
        return np.array(self.dates, float)

    @property
    def days(self) -> float:
        return YEAR / self.per_year

    @property
    def is_uneven(self) -> bool:
        return self.accumulates

    @property
    def length(self) -> str:
        return self.wording

    @property
    def usual_horizon(self) -> int:
        return max(min(self.per_year, 13), 8)

    def positions(self, times: Array) -> Array:
        """Of the nearest date, since a weekend moves one either way."""
        laps, within = np.divmod(times - self._dates[0], np.ptp(self._dates))
        middles = (self._dates[1:] + self._dates[:-1]) / 2 - self._dates[0]
        return np.asarray(laps.astype(np.int64) * len(middles) + np.searchsorted(middles, within))

    def times(self, positions: Array) -> Array:
        laps, within = np.divmod(positions, len(self.dates) - 1)
        return np.asarray(self._dates[within] + laps * np.ptp(self._dates))

    def beginnings(self, positions: Array) -> Array:
        return self.times(positions - 1) + 1 if self.dated_by_end else self.times(positions)


def _retail_dates(days: Array, pattern: tuple[int, ...]) -> tuple[list[int], int] | None:
    """The dates from the first day on, and how many 53rd weeks the days need to fit them."""
    per_year, seen = _WEEKS * len(pattern) // sum(pattern), {*days.tolist()}
    dates: list[int] = [int(days[0])]
    leaps: list[int] = []
    for at in count(1):
        if dates[-1] >= days[-1] and at > len(days) + LONGEST_HORIZON + 2 * per_year:
            break
        day = dates[-1] + 7 * pattern[(at - 1) % len(pattern)]
        if day <= days[-1]:
            is_late = day not in seen and day + 7 in seen
            since = at - leaps[-1] if is_late and leaps else _LEAP_YEARS_APART * per_year
            if since % per_year or since < _LEAP_YEARS_APART * per_year:
                return None
        else:
            # A year takes a 53rd week rather than begin as early as the last long one would have.
            is_new_year = leaps and (at - leaps[0]) % per_year == 0
            is_late = bool(is_new_year and (dates[leaps[0]] - 7 - day + _DRIFT / 2) % YEAR < 7)
        leaps += [at] * is_late
        dates.append(day + 7 * is_late)
    needed = sum(dates[at] <= days[-1] for at in leaps)
    return (dates, needed) if seen <= {*dates} and (needed or len(pattern) > 1) else None


def _retail(days: Array) -> UnevenFrequency | None:
    gaps = np.diff(days)
    if (gaps % 7).any() or gaps.min() < 28 or not np.ptp(gaps):
        return None
    fits = [(found, each) for each in _PATTERNS if (found := _retail_dates(days, each))]
    fits = [(found, each) for found, each in fits if np.median(gaps) <= 7 * (max(each) + 1)]
    if not fits:
        return None
    (dates, _), pattern = min(fits, key=lambda fit: (fit[0][1], -min(fit[1])))
    per_year = _WEEKS * len(pattern) // sum(pattern)
    wording = f"{' or '.join(map(str, sorted({*pattern})))} weeks"
    whole_years = tuple(dates[: (len(dates) - 1) // per_year * per_year + 1])
    return UnevenFrequency("day", round(YEAR / per_year), 0, 0, (), whole_years, per_year, wording)


def _twice_monthly(days: Array) -> UnevenFrequency | None:
    months, gaps = months_of(days), np.diff(days)
    if not _APART <= np.median(gaps) <= _LAST_DAY - _APART:
        return None
    places = np.where(days + 1 == first_days(months + 1), _LAST_DAY, days + 1 - first_days(months))
    counts = np.bincount(places.astype(int), minlength=_LAST_DAY + 1)
    first = int(counts.argmax())
    apart = np.abs(np.arange(_LAST_DAY + 1) - first)
    second = int((counts * (np.minimum(apart, _LAST_DAY - apart) >= _APART)).argmax())
    years = (np.ptp(months) + LONGEST_HORIZON // 2) // 12 + 3
    every = months[0] - 1 + np.arange(12 * years + 1)[:, None]
    dates = np.minimum(first_days(every) + sorted((first, second)), first_days(every + 1)) - 1
    listed = tuple(dates.astype(int).ravel()[:-1].tolist())
    freq = UnevenFrequency("day", 15, 0, 0, (), listed, 24, "half month")
    moved = np.abs(freq.times(freq.positions(days)) - days)
    # Every 14 or 15 days can look the same for a month or two.
    on_the_day = np.mean(moved == 0) >= (_ON_THE_DAY if np.ptp(gaps) else 1)
    return freq if second and on_the_day and moved.max() <= _MOVED else None


def of_uneven_times(times: Array, values: Array, series_ids: Array) -> Frequency | None:
    """The values tell whether a date begins its period or ends it, if they grow with its length."""
    days = np.unique(np.floor(times)).astype(np.int64)
    if len(days) < _FEWEST_DATES or not (freq := _retail(days) or _twice_monthly(days)):
        return None
    positions = freq.positions(np.floor(times))
    firsts = np.flatnonzero(np.diff(positions, prepend=-1) | np.diff(series_ids, prepend=-1))
    positions, follows = positions[firsts], np.diff(series_ids[firsts]) == 0
    sums = np.add.reduceat(values, firsts)

    def roughness(each: UnevenFrequency) -> float:
        lengths = each.endings(positions) - each.beginnings(positions)
        rates = sums * each.days / lengths if each.accumulates else sums
        return float(np.abs(np.diff(rates))[follows].sum()) / (_SMOOTHER if each.accumulates else 1)

    by_length = (replace(freq, accumulates=True, dated_by_end=end) for end in (False, True))
    return min(freq, *by_length, key=roughness)
