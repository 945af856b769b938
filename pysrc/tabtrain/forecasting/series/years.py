"""Dates from a year and a part of it, where the year may be a fiscal one or be missing."""

import calendar
from datetime import date

import numpy as np

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.forecasting.frequency import FIRST_MONDAY, first_days
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.period_labels import MONTH_AND_DAY

_WEEK_STARTS = FIRST_MONDAY, FIRST_MONDAY - 1


def _week_one(years: Array, weekday: int = FIRST_MONDAY) -> Array:
    """The beginning of the week that holds 4 January."""
    fourth = first_days((years - 1970) * 12) + 3
    return np.asarray(fourth - (fourth - weekday) % 7)


def dates_of(years: Array, places: Array, cycle: int) -> Array:
    """Of quarters, months, thirteen periods, weeks or days, by the number of them in a year."""
    if cycle == 53:  # ISO weeks, unless week 53 fits only those that begin on Sunday
        weeks: list[Array] = [_week_one(years, day) + 7 * (places - 1) for day in _WEEK_STARTS]
        return max(weeks, key=lambda days: len(np.unique(days)))
    months, days = np.divmod(places - 1, {4: 1 / 3, 12: 1, MONTH_AND_DAY: 31}.get(cycle, np.inf))
    dates: Array = first_days((years - 1970) * 12 + months) + days.round()
    if cycle == 13:  # four weeks each, counted back from the last year
        dates = _week_one(years.max()) + 28 * (13 * (years - years.max()) + places - 1)
    return dates


def _first_place(years: Array, places: Array, cycle: int) -> int:
    """Where a year begins, if every year's rows run from there, forwards or backwards."""
    firsts = np.sort(np.unique(years * (cycle + 1) + places, return_index=True)[1])
    for rows in (firsts, firsts[::-1]):
        rows = rows[np.argsort(years[rows], kind="stable")]
        within, ordered = np.diff(years[rows]) == 0, places[rows]
        for start in np.unique(ordered[np.append(True, ~within)]):
            steps = np.diff((ordered - start) % cycle)[within]
            if (steps > 0).all() and 2 * np.sum(steps == 1) > len(steps):
                return int(start) if (np.diff(ordered)[within] < 0).any() else 1
    return 1


def dates_in_years(
    years: Array, places: Array, cycle: int, spans: bool, is_bare: bool, options: ForecastOptions
) -> tuple[Array, list[Assumption | Question]]:
    """`spans` is for years written as 2005/06, and `is_bare` for places written as numbers."""
    start = _first_place(years, places, cycle)
    # Such a year's first quarter or period begins with its first month, whichever that is.
    if options.first_month and start == 1 and (cycle == 4 or (cycle == 12 and spans and is_bare)):
        places, cycle = (12 // cycle * (places - 1) + options.first_month - 1) % 12 + 1, 12
    if options.first_month:
        start = (options.first_month - 1) * cycle // 12 + 1
    elif spans and start == 1 and cycle in (4, 12):
        usual = [
            Alternative(f"from {calendar.month_name[at]}", {"first_month": at}) for at in (4, 7, 10)
        ]
        other = Alternative("another month", {"first_month": None})
        question = Question("In which month does each year begin?", [*usual, other])
        return dates_of(years, places, cycle), [question]
    # A fiscal year is named for the calendar year that holds most of it, or else for its end.
    is_named_for_end = start > cycle / 2 and not spans
    years = years + (places < start) - is_named_for_end
    first = options.first_year or int(years.min())
    dates = dates_of(years - years.min() + first, places, cycle)
    if start == 1 or options.first_year:
        return dates, []
    shifted = first + (1 if is_named_for_end else -1)
    note = Assumption(
        "fiscal year",
        f"Each year begins in {calendar.month_name[(start - 1) * 12 // cycle + 1]}, and the "
        f"earliest row is of {first}",
        "you said so" if options.first_month else "the rows of every year run from there",
        Alternative(f"begin in {shifted}", {"first_year": shifted}),
        Alternative("take calendar years", {"first_month": 1}),
    )
    return dates, [note]


def dates_without_years(
    places: Array, cycle: int, options: ForecastOptions
) -> tuple[Array, list[Assumption]]:
    """They begin after the longest gap, in the latest past year whose February fits."""
    distinct = np.unique(places)
    gaps = np.diff(distinct, prepend=distinct[-1] - cycle)
    in_order = _first_place(0 * places, places, cycle)
    turned = places < (distinct[gaps.argmax()] if gaps.max() > cycle / 12 else in_order)
    years = [options.first_year] if options.first_year else date.today().year - np.arange(1, 5)
    dates = {int(year): dates_of(year + turned, places, cycle) for year in years}
    year = max(dates, key=lambda each: (len(np.unique(dates[each])), -np.ptp(dates[each])))
    others = [
        Alternative(f"begin in {each}", {"first_year": each}) for each in (year + 1, year - 1)
    ]
    note = Assumption("year", f"The rows begin in {year}", "they have no year", *others)
    return dates[year], [] if options.first_year else [note]
