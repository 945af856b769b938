"""Columns that cut a time into shorter periods, as months cut years, and numbered shops do not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tabtrain.assumptions import Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series import clock as clocks
from tabtrain.forecasting.series.clock import LIKELY, OPEN, Clock
from tabtrain.forecasting.series.years import dates_in_years
from tabtrain.forecasting.spacing import first_days, means_in, months_of
from tabtrain.tables.table import Column

_CYCLES = {4: 4, 12: 12, 13: 13, 52: 53, 53: 53, 365: 366, 366: 366}  # by the highest place
# How many times the step from year to year may part neighbours. In the M1 competition, 93% of
# quarterly series keep within 2, and 99% of monthly ones within 3.
_NEIGHBOURLY, _NEIGHBOURLY_MONTHS = 2, 3


def _readings(
    clock: Clock, coarse: Array, places: Array, cycle: int, is_clock: bool, options: ForecastOptions
) -> Iterator[tuple[Array, Sequence[Assumption | Question]]]:
    """The finer times that the places could stand for."""
    low, high, moments = places.min(), places.max(), clock.moments
    is_single, steps = len(moments) == 1, np.diff(moments)
    is_season = 1 < low < high - 4  # such as opening hours; shops are numbered from 0 or 1
    if clock.style != "date" and low >= 1 and not is_clock:
        whole = cycle or _CYCLES.get(high) or is_single * (53 if high <= 53 else 366)
        # One year's 1 to 4 may be quarters, or its first months.
        months = not cycle and high <= 12 and (is_single or is_season)
        years, spans = 1970 + months_of(coarse) // 12, clock.style == "fiscal"
        for each in sorted({whole * (whole <= 12 or not months), 12 * months} - {0}):
            yield dates_in_years(years, places, each, spans, not cycle, options)
    elif clock.style != "date" or cycle:
        return
    elif (first_days(months_of(moments)) == moments).all():
        fit = not is_clock and (months_of(coarse + places - 1) == months_of(coarse)).all()
        if fit and (is_single or (high >= 28 and steps.min() <= 31)):
            yield coarse + places - 1, ()
    elif not (moments % 1).any():
        if high <= 24 and (is_clock or high >= 23 or is_season) and (steps == 1).any():
            yield coarse + places / 24, ()
    elif low == 0 and 30 <= high < 60:
        yield coarse + places / 1440, ()


def _follow_on(coarse: Array, places: Array, values: Array) -> bool:
    """Shops differ in size. Neighbouring months are alike, or rise and fall in a smooth season."""
    down, across = (np.unique(each, return_inverse=True)[1] for each in (coarse, places))
    width = across.max() + 1
    grid = means_in(down * width + across, values, (down.max() + 1) * width).reshape(-1, width)
    steps = (np.abs(np.diff(grid, axis=axis)) for axis in (0, 1))
    later, beside = (each[~np.isnan(each)] for each in steps)
    most = _NEIGHBOURLY_MONTHS if width == 12 else _NEIGHBOURLY
    if not (len(later) and len(beside)) or np.median(beside) <= most * np.median(later):
        return True
    season = means_in(across, values, width)
    return bool(np.abs(season - np.roll(season, 1)).max() < np.ptp(season) / 2)


def _doubt(coarse: Array, fine: Array, places: Array, values: Array) -> int | None:
    """That plain numbers are a part of the time. None if they are too unevenly spread for one."""
    (moments, counts), in_days = np.unique(fine, return_counts=True), (fine % 1).any()
    is_panel = np.mean(counts == np.median(counts)) >= clocks.MOST
    inner = places[(fine > fine.min()) & (fine < fine.max())]
    shares = np.unique(inner if len(inner) else places, return_counts=True)[1]
    if not is_panel and (in_days or np.quantile(shares, 0.1, method="lower") < shares.mean() / 4):
        return None
    # Time may begin or end partway through a year. Shops that open late leave holes instead.
    is_ragged = places[fine.argmin()] > places.min() or places[fine.argmax()] < places.max()
    if is_ragged and np.diff(moments).max() < 1.5 * np.diff(moments).min():
        return LIKELY
    # Quantities of 1 to 4, and ages of 5 to 11, follow on too.
    can_tell = is_panel if places.max() <= 4 else in_days or places.min() == 1
    return LIKELY if can_tell and _follow_on(coarse, places, values) else OPEN


def completed(
    clock: Clock, part: Column, values: Array, options: ForecastOptions
) -> Iterator[Clock]:
    """With a column that cycles within the clock's periods, and cuts them into even steps."""
    places, cycle = clocks.places_of(part) or (clock.times * np.nan, 0)
    if not (known := np.isfinite(clock.times + places)).any():
        return
    coarse, places, is_clock = clock.times[known], places[known], bool(part.format.clock)
    for fine, notes in _readings(clock, coarse, places, cycle, is_clock, options):
        finer = Clock((*clock.columns, part.name), known * np.nan, "date", [*clock.notes, *notes])
        finer.times[known] = fine
        cuts = len(finer.moments) >= 1.5 * len(clock.moments)
        is_wanted = options.time == part.name or (options.every == "hour" and (fine % 1).any())
        if len(finer.moments) == 1 and clock.style == "year":
            yield finer  # the table may be of one month's days
        elif cuts and (cycle or is_wanted or (is_clock and finer.is_even)):
            yield finer
        elif cuts and finer.is_even and (doubt := _doubt(coarse, fine, places, values[known])):
            yield replace(finer, doubt=doubt)
