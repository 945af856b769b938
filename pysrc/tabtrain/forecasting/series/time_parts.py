"""Columns that cut a time into shorter periods, as months cut years, and numbered shops do not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tabtrain.assumptions import Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import MISSED_STEP, first_days, group_means, months_of
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.time_index import MOST, Doubt, TimeIndex, places_of
from tabtrain.forecasting.series.years import dates_in_years
from tabtrain.tables.table import Column

_CYCLES = {4: 4, 12: 12, 13: 13, 52: 53, 53: 53, 365: 366, 366: 366}  # by the highest place
# The jump to the next period, in year-on-year changes. In the M1 competition, 93% of
# quarterly series keep within 2, and 99% of monthly ones within 3.
_MOST_JUMP, _MOST_JUMP_MONTHS = 2, 3
_FINER = 1.5  # a part must give at least this many times as many periods
_RARE_PLACE = 0.25  # of the mean place's rows; in a time, hardly any place has so few


def _finer_times(
    index: TimeIndex,
    coarse: Array,
    places: Array,
    cycle: int,
    is_time_of_day: bool,
    options: ForecastOptions,
) -> Iterator[tuple[Array, Sequence[Assumption | Question]]]:
    """The finer times that the places could stand for."""
    low, high, instants = places.min(), places.max(), index.instants
    is_single, steps = len(instants) == 1, np.diff(instants)
    is_season = 1 < low < high - 4  # such as opening hours; shops are numbered from 0 or 1
    if index.style != "date" and low >= 1 and not is_time_of_day:  # parts of years
        whole = cycle or _CYCLES.get(high) or is_single * (53 if high <= 53 else 366)
        # One year's 1 to 4 may be quarters, or its first months.
        months = not cycle and high <= 12 and (is_single or is_season)
        years, spans = 1970 + months_of(coarse) // 12, index.style == "fiscal"
        for each in sorted({whole * (whole <= 12 or not months), 12 * months} - {0}):
            yield dates_in_years(years, places, each, spans, not cycle, options)
    elif index.style != "date" or cycle:
        return
    elif (first_days(months_of(instants)) == instants).all():  # days of months
        fit = not is_time_of_day and (months_of(coarse + places - 1) == months_of(coarse)).all()
        if fit and (is_single or (high >= 28 and steps.min() <= 31)):
            yield coarse + places - 1, ()
    elif not (instants % 1).any():  # hours of days
        if high <= 24 and (is_time_of_day or high >= 23 or is_season) and (steps == 1).any():
            yield coarse + places / 24, ()
    elif low == 0 and 30 <= high < 60:  # minutes of hours
        yield coarse + places / 1440, ()


def _is_continuous(coarse: Array, places: Array, values: Array) -> bool:
    """Shops differ in size. Neighbouring months are alike, or rise and fall in a smooth season."""
    down, across = (np.unique(each, return_inverse=True)[1] for each in (coarse, places))
    width = across.max() + 1
    grid = group_means(down * width + across, values, (down.max() + 1) * width).reshape(-1, width)
    steps = (np.abs(np.diff(grid, axis=axis)) for axis in (0, 1))
    later, beside = (each[~np.isnan(each)] for each in steps)
    most = _MOST_JUMP_MONTHS if width == 12 else _MOST_JUMP
    if not (len(later) and len(beside)) or np.median(beside) <= most * np.median(later):
        return True
    season = group_means(across, values, width)
    return bool(np.abs(season - np.roll(season, 1)).max() < np.ptp(season) / 2)


def _doubt(coarse: Array, fine: Array, places: Array, values: Array) -> Doubt | None:
    """That plain numbers are a part of the time. None if they are too unevenly spread for one."""
    (instants, counts), in_days = np.unique(fine, return_counts=True), (fine % 1).any()
    is_panel = np.mean(counts == np.median(counts)) >= MOST
    inner = places[(fine > fine.min()) & (fine < fine.max())]
    shares = np.unique(inner if len(inner) else places, return_counts=True)[1]
    is_lopsided = np.quantile(shares, 0.1, method="lower") < _RARE_PLACE * shares.mean()
    if not is_panel and (in_days or is_lopsided):
        return None
    # Time may begin or end partway through a year. Shops that open late leave holes instead.
    is_ragged = places[fine.argmin()] > places.min() or places[fine.argmax()] < places.max()
    if is_ragged and np.diff(instants).max() < MISSED_STEP * np.diff(instants).min():
        return Doubt.LIKELY
    # Quantities of 1 to 4, and ages of 5 to 11, follow on too.
    can_tell = is_panel if places.max() <= 4 else in_days or places.min() == 1
    return Doubt.LIKELY if can_tell and _is_continuous(coarse, places, values) else Doubt.OPEN


def with_part(
    index: TimeIndex, part: Column, values: Array, options: ForecastOptions
) -> Iterator[TimeIndex]:
    """With a column that cycles within the index's periods, and cuts them into even steps."""
    places, cycle = places_of(part) or (index.times * np.nan, 0)
    if not (known := np.isfinite(index.times + places)).any():
        return
    coarse, places, is_time_of_day = index.times[known], places[known], bool(part.format.clock)
    for fine, notes in _finer_times(index, coarse, places, cycle, is_time_of_day, options):
        times = np.full(len(known), np.nan)
        times[known] = fine
        finer = TimeIndex((*index.columns, part.name), times, "date", [*index.notes, *notes])
        cuts = len(finer.instants) >= _FINER * len(index.instants)
        is_wanted = options.time == part.name or (options.every == "hour" and (fine % 1).any())
        if len(finer.instants) == 1 and index.style == "year":
            yield finer  # the table may be of one month's days
        elif cuts and (cycle or is_wanted or (is_time_of_day and finer.is_even)):
            yield finer
        elif cuts and finer.is_even and (doubt := _doubt(coarse, fine, places, values[known])):
            yield replace(finer, doubt=doubt)
