"""Reads a column as dates: which century is meant, and whether its numbers are dates."""

import datetime
import re
from dataclasses import replace

import numpy as np

from tabtrain.errors import Note, Option
from tabtrain.steps import Steps, within
from tabtrain.tables.reading.cells import Cells, Clues, Floats, Indices, blocks
from tabtrain.tables.reading.formats import ColumnFormat
from tabtrain.tables.reading.values import measures
from tabtrain.tables.reading.values.dates import date_layout, dates_from_numbers
from tabtrain.tables.reading.values.measures import Measured, Readings, Shape

_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(?<!to[ _-])(?:date|dte|datum|fecha)(?:time|day)?(?![a-z]))"
    r"|[a-z](?<!To)Date(?![a-z])|^[Dd]ay$"
)
_MOMENT_NAME = re.compile(r"(?i)time|stamp|epoch|created|updated|(?<![a-z])(?:ts|at)(?![a-z])")
_BIRTH_NAME = re.compile(r"(?i)birth|born|geburt|geboorte|naiss|nac[ie]m|nasc|\bd\.?o\.?b\b|_dob")
_SEASON = re.compile(r"\s*[0-9]{2}([0-9]{2})[-/]([0-9]{2})\s*")
_DAY_1950, _DAY_2050 = 18_264, 54_789  # as a spreadsheet counts them
_YEARS_AHEAD = 15
_CLEARLY_CLOSER = 1.1  # 366 days and 31 years of months are about as many steps


def numbers_are_dates(name: str, values: Floats, form: ColumnFormat) -> bool:
    """Numbers like 20200131, or counts of days or seconds under a name that says so."""
    if (values[:100] < _DAY_1950).any():
        return False
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    named = bool(_DATE_NAME.search(name))
    if high < 1e6:
        return named and bool(_DAY_1950 <= low <= high <= _DAY_2050)
    present = values[~np.isnan(values)][:: len(values) // 10_000 + 1]
    days = dates_from_numbers(present, form)
    if low < high / 3 or not ((days > -26_000) & (days < 48_000)).all():  # 1900 to 2100
        return False
    distinct = len(np.unique(present[:1000]))
    if high < 1e8:
        return named or distinct >= 20
    spelled_out = 1e11 < high < 1e12 or 1e13 < high < 1e14 or 2e15 < low < high < 2.1e15
    microseconds = 1.2e15 < low < high - 6e7 < 2e15
    unmistakable = distinct >= 5 and (spelled_out or microseconds)
    return named or bool(_MOMENT_NAME.search(name)) or bool(unmistakable)


def _are_seasons(cells: Cells) -> bool:
    """As in 2004/05 and 2005/06, where the second part is always the next year."""
    found = {_SEASON.fullmatch(text) for text in cells.take(slice(200)).texts()}
    years = {(int(match[1]), int(match[2])) for match in found if match}
    return len(years) > 1 and all((first + 1) % 100 == second for first, second in years)


def _steps(values: Indices) -> int:
    """How many even steps it takes to pass through all of the values."""
    return int(np.ptp(values) // max(np.gcd.reduce(values - values[0]), 1))


def _lack_years(days: Floats) -> bool:
    """Whether cells like Jan-05, here read as months, lie at least as close together as days."""
    months = np.unique(days[~np.isnan(days)]).astype("datetime64[D]").astype("datetime64[M]")
    years, month = np.divmod(months.astype(int) + 12 * 1970, 12)
    day, starts = years % 100, np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
    if not ((day >= 1) & (day <= np.diff(starts)[month])).all():
        return False
    if len({*month}) == 1:  # Mar-15, Mar-16 and so on are more often the ends of years
        return bool(day.min() == 1 or years.max() > datetime.date.today().year) and len(day) > 1
    return _steps(starts[month] + day) < _CLEARLY_CLOSER * _steps(12 * years + month)


def why_not_dates(cells: Cells, shapes: list[Shape], column: Measured) -> str | None:
    """What shows that cells which parse as dates mean something else, if anything does."""
    layouts = [layout for shape in shapes if (layout := date_layout(shape.example))]
    periods = {layout.period for layout in layouts}
    if "day" in periods:
        return None
    if _are_seasons(cells):
        return "each spans two years, as 2004/05 does"
    periods |= {"year" for shape in shapes if re.fullmatch("[12][0-9]{3}", shape.example.strip())}
    if len(periods) > 1:
        return f"it mixes {' and '.join(f'{each}s' for each in sorted(periods))}"
    short = all(each.month and len(each.fields["year"]) == 2 for each in layouts)
    if short and _lack_years(column.readings.under(None)):
        return "its cells run like days that have no year"
    return None


def _years(days: Floats) -> list[int]:
    dates = days[~np.isnan(days)].astype(np.int64).astype("datetime64[D]")
    years: list[int] = (np.unique(dates.astype("datetime64[Y]")).astype(int) + 1970).tolist()
    return years or [1970]


def _first_year(name: str, days: Floats, usual: int) -> int:
    """Where the century of two-digit years starts, so that they do not run far into the future."""
    now, years = datetime.date.today().year, _years(days)
    if _BIRTH_NAME.search(name):
        return now - 99
    if years[-1] <= now + _YEARS_AHEAD:
        return usual
    # The years form one run, which starts after the widest gap between them.
    gaps = np.diff(years, prepend=years[-1] - 100)
    start, gap = years[gaps.argmax()], int(gaps.max())
    if gap < 5:
        return now - 99
    middle = start + (100 - gap) / 2
    return start - gap // 2 - (100 if middle > now + _YEARS_AHEAD else 0)


def _year_comes_first(readings: Readings, rows: int) -> bool:
    """If more cells can be read so, or if the days would otherwise be as many separate years."""
    failures = {order: np.isnan(days).sum() for order, days in readings.by_choice.items()}
    other = min("dmy", "mdy", key=failures.__getitem__)
    if failures["ymd"] != failures[other]:
        return bool(failures["ymd"] < failures[other] - rows // 50)
    days = readings.by_choice[other]
    dates = np.unique(days[~np.isnan(days)]).astype(np.int64).astype("datetime64[D]")
    # Yearly figures are dated on the first or last day of a month.
    on_edges = ((dates + 1).astype("datetime64[M]") != (dates - 1).astype("datetime64[M]")).all()
    span = len(_years(readings.by_choice["ymd"]))
    return len(_years(days)) > max(6, 4 * span) and not on_edges


def as_dates(
    name: str, cells: Cells, shapes: list[Shape], form: ColumnFormat, remembered: bool
) -> Steps[Measured | None]:
    found = yield from within(
        measures.find_layouts(shapes, lambda t: date_layout(t, form.edition)), 0, 0.1
    )
    if not found:
        return None
    short = [layout for _, layout in found if len(layout.fields["year"]) == 2]
    any_order = any(layout.needs_order for layout in short)
    readings = yield from within(measures.read_dates(cells, found, form, any_order), 0.1, 0.9)
    year_first = any_order and (form.date_order == "ymd" or _year_comes_first(readings, len(cells)))
    if short and not remembered:
        days = readings.under("ymd" if year_first else None)
        if (first_year := _first_year(name, days, form.first_year)) != form.first_year:
            form = replace(form, first_year=first_year)
            readings = yield from within(
                measures.read_dates(cells, found, form, any_order), 0.9, 0.9
            )
    if any_order and not year_first:
        del readings.by_choice["ymd"]
    elif year_first and form.date_order != "ymd":
        readings.votes = {"ymd": len(cells)}
    column = yield from within(measures.with_strays(cells, form, readings), 0.9, 1)
    if short:
        years = f"{form.first_year} to {form.first_year + 99}"
        column.remarks.append(f"has two-digit years, read as {years}")
    return column


def with_numbers_as_dates(
    cells: Cells, shapes: list[Shape], column: Measured | None, form: ColumnFormat, clues: Clues
) -> Steps[Measured]:
    """In a column known to hold dates, a number is 20200131 or a count of days or seconds."""
    if column is None:
        nothing = Readings(dict.fromkeys(("dmy", "mdy"), np.full(len(cells), np.nan)))
        column = Measured(form, nothing)
    elif not len(column.stray_rows):
        return column
    found = yield from measures.find_numerals(shapes, ColumnFormat("number"))
    days = (yield from measures.read_numbers(cells, found, ColumnFormat("number"))).under(".")
    for block in blocks(len(days)):
        days[block] = dates_from_numbers(days[block], form, clues.day_1970)
        yield 1.0
    for values in column.readings.by_choice.values():
        np.copyto(values, days, where=np.isnan(values))
    redone = yield from measures.with_strays(cells, column.form, column.readings)
    if not np.isnan(days).all():
        remark = Note("has dates written as numbers, unless you set its kind", Option("kinds"))
        column.remarks.append(remark)
    return replace(redone, remarks=column.remarks)
