"""Reads a column as dates: which century is meant, and whether its numbers are dates."""

import datetime
import re
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.assumptions import Alternative, Question
from tabtrain.steps import Steps
from tabtrain.tables.cells import Floats, Indices, blocks
from tabtrain.tables.parsing.dates import date_syntax, dates_from_numbers
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.reading.values.notes import column_note
from tabtrain.tables.reading.values.parser import Parsed, Parser, Readings, Shape
from tabtrain.tables.table import iso_date
from tabtrain.words import quoted

_DATE_NAME = re.compile(r"^(?!.* (?:at|to|per) ).*\b(?:date|datetime|dte|datum|fecha)\b|^day$")
_MOMENT_NAME = re.compile(r"time|stamp|epoch|created|updated|\bts\b|\bat$")
_BIRTH_NAME = re.compile(r"(?i)birth|born|geburt|geboorte|naiss|nac[ie]m|nasc|\bd\.?o\.?b\b|_dob")
_SEASON = re.compile(r"\s*[0-9]{4}[-/][0-9]{2}\s*")
_SPELLED_OUT = re.compile("(?:19|20)[0-9]{6}(?:[0-9]{4}|[0-9]{6}|[0-9]{8})?")
_WEEK = 7 * 86_400
_DAY_1950, _DAY_2050 = 18_264, 54_789  # as a spreadsheet counts them
_EARLIEST_DAY, _LATEST_DAY = -26_000, 48_000  # since 1970: about 1900 to 2100
_UNIX_TIMES = 1e8  # larger numbers are no count of days, and no 20200131
_NEAR, _FAR = 10, 30  # years ahead, as of due dates and of mortgages
_NARROW = 0.9  # amounts vary by more than a tenth, which is 12 years of day counts
_CLEARLY_CLOSER = 1.1  # 366 days and 31 years of months are about as many steps
_ENOUGH = 10_000  # of a long column's numbers
_NO_CHANCE = 5  # so many numbers do not fall in step with the calendar by chance
_NO_WEEKEND = 30  # the same for missing every weekend
_ON_THE_MINUTE = 0.9  # of the steps between Unix times
_CENTURY_BACK = 102  # years, to where a century starts that takes in a run of years, and two more


def _fit_calendar(days: Floats, in_seconds: bool) -> bool:
    """Whether the steps are minutes, weeks or months. Steps of one may be serial numbers."""
    steps = np.round(np.diff(days) * 86_400)  # in seconds
    if in_seconds:
        return bool(np.mean((steps % 60 == 0) & (steps > 0)) > _ON_THE_MINUTE)
    weekdays = len(days) >= _NO_WEEKEND and np.is_busday(days.astype("datetime64[D]")).all()
    weekly = np.median(steps) == _WEEK and not (steps % _WEEK).any()
    return bool(weekly or weekdays or _on_month_edges(days))


def numbers_as_dates(parser: Parser, column: Parsed, form: ColumnFormat) -> str | None:
    """The assumption that numbers are dates, or a question if only their name suggests it."""
    name, values = parser.name, column.readings.by_choice["."]
    if (values[:100] < _DAY_1950).any():
        return None
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    some = np.union1d(values[~np.isnan(values)][:: len(values) // _ENOUGH + 1], [low, high])
    days = dates_from_numbers(some, form, parser.hints.day_1970)
    if not (low > high / 3 and ((days > _EARLIEST_DAY) & (days < _LATEST_DAY)).all()):
        return None
    words, unix = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower(), low > _UNIX_TIMES
    named = _DATE_NAME.search(words) or (high > 1e6 and _MOMENT_NAME.search(words))
    dates = partial(column_note, name, "the numbers are dates", topic="dates", other="number")
    if _SPELLED_OUT.fullmatch(f"{low:.0f}") and (named or len(days) >= _NO_CHANCE):
        return dates("every one spells a year, a month and a day")
    microseconds = 1.2e15 < low < high - 6e7 < 2e15  # too long to be anything else
    countable = len(days) >= _NO_CHANCE and (unix or high <= _DAY_2050)
    if countable and (microseconds or _fit_calendar(days, unix)):
        return dates("they keep step with the calendar")
    years_ahead = 1970 + days[-1] / 365.25 - datetime.date.today().year
    if not named or years_ahead > _NEAR or not (unix or len(some) == 1 or any(some % 10)):
        return None  # amounts are often round, and dates seldom lie far ahead
    span = f"{iso_date(days[0])[:10]} to {iso_date(days[-1])[:10]}"
    if (low > _NARROW * high and years_ahead > -_FAR) or (unix and years_ahead < 1):
        return dates(f"the name suggests it, and all fall in {span}")
    effects = {"date": f"dates, from {span}", "number": f"numbers, from {low:.0f} to {high:.0f}"}
    answers = [Alternative(label, {"kinds": f"{name}={kind}"}) for kind, label in effects.items()]
    return Question(f"Does {quoted(name)} hold dates?", answers, name)


def _on_month_edges(days: Floats) -> bool:
    dates = days[~np.isnan(days)].astype("datetime64[D]")
    return bool(((dates + 1).astype("datetime64[M]") != (dates - 1).astype("datetime64[M]")).all())


def is_monthly(days: Floats) -> bool:
    """Whether the dates are the first of each month, unbroken for more than a year."""
    months = _periods_of(days, "M")
    return len(months) > 12 and bool(np.ptp(months) < len(months)) and _on_month_edges(days)


def _step_count(values: Indices) -> int:
    """How many even steps it takes to pass through all of the values."""
    return int(np.ptp(values) // max(np.gcd.reduce(values - values[0]), 1))


def _are_yearless(years: Indices, month: Indices) -> bool:
    """Whether cells like Jan-05, here read as months, lie at least as close together as days."""
    day, starts = years % 100, np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
    if not ((day >= 1) & (day <= np.diff(starts)[month])).all():
        return False
    if len({*month}) == 1:  # Mar-15, Mar-16 and so on are more often the ends of years
        return bool(day.min() == 1 or years.max() > datetime.date.today().year) and len(day) > 1
    return _step_count(starts[month] + day) < _CLEARLY_CLOSER * _step_count(12 * years + month)


def why_not_dates(shapes: list[Shape], column: Parsed) -> str | None:
    """What shows that cells which parse as dates mean something else, if anything does."""
    syntaxes = {each.example: syntax for each in shapes if (syntax := date_syntax(each.example))}
    periods = {syntax.period for syntax in syntaxes.values()}
    if periods - {"month"} == {"day"}:  # some dates may lack their day
        return None
    periods |= {"year" for shape in shapes if re.fullmatch("[12][0-9]{3}", shape.example.strip())}
    if len(periods) > 1:
        return f"they mix {'s, '.join(sorted(periods)[:-1])}s and {max(periods)}s"
    years, month = np.divmod(_periods_of(column.readings.under(None), "M") + 12 * 1970, 12)
    if all(map(_SEASON.fullmatch, syntaxes)) and len(years) > 1 and (years % 100 == month).all():
        return "each spans two years, as 2004/05 does"
    short = all(each.month and len(each.fields["year"]) == 2 for each in syntaxes.values())
    return "they run like days that have no year" if short and _are_yearless(years, month) else None


def _periods_of(days: Floats, unit: str) -> Indices:
    """The different months or years of these days, counted from 1970."""
    dates = np.unique(days[~np.isnan(days)]).astype("datetime64[D]")
    return np.unique(dates.astype(f"datetime64[{unit}]")).astype(np.intp)


def _first_year(name: str, days: Floats, usual: int) -> int:
    """Where the century of two-digit years starts. The future must follow on from the present."""
    now, years = datetime.date.today().year, _periods_of(days, "Y") + 1970
    if (last := years.max(initial=0)) > now and _BIRTH_NAME.search(name):
        return now - 99
    if last <= now + _NEAR:
        return usual
    gaps = np.diff(years, prepend=last - 100)
    starts = years[(years > now + 1) & (gaps > _NEAR)]
    if last > now + _FAR:  # the run that ends there is a century earlier
        starts = years[(years > now - _FAR) & (gaps > max(gaps.max() / 2, 2))]
        return int(starts[-1]) - _CENTURY_BACK if len(starts) else now - 99
    return int(starts[0]) - _CENTURY_BACK if len(starts) else usual


def _fits_ymd(readings: Readings) -> bool:
    """If more cells can be read so, or if the days would otherwise be as many separate years."""
    failures = {order: np.isnan(days).sum() for order, days in readings.by_choice.items()}
    other = min("dmy", "mdy", key=failures.__getitem__)
    if failures["ymd"] != failures[other]:
        return bool(failures["ymd"] < failures[other] - len(readings.by_choice[other]) // 50)
    days, span = readings.by_choice[other], len(_periods_of(readings.by_choice["ymd"], "Y"))
    # Yearly figures are dated on the first or last day of a month.
    return len(_periods_of(days, "Y")) > max(6, 4 * span) and not _on_month_edges(days)


def as_dates(parser: Parser, form: ColumnFormat, known: bool = False) -> Steps[Parsed | None]:
    """In a column `known` to hold dates, a number is 20200131 or a count of days or seconds."""
    found = yield from parser.find(lambda text: date_syntax(text, form.edition))
    if not (found or known):
        return None
    readings, notes = (yield from parser.dates(found, form.first_year)), []
    year_first = "ymd" in readings.by_choice and (form.date_order == "ymd" or _fits_ymd(readings))
    if not parser.remembered and any(len(syntax.fields["year"]) == 2 for _, syntax in found):
        days = readings.under("ymd" if year_first else None)
        if (first_year := _first_year(parser.name, days, form.first_year)) != form.first_year:
            readings = yield from parser.dates(found, first_year)
        form = replace(form, first_year=first_year)
        years = f"two-digit years are read as {first_year} to {first_year + 99}"
        why = "that keeps them out of the far future"
        notes = [column_note(parser.name, years, why, "century")]
    if year_first:
        readings.votes = {"ymd": len(parser.cells)}
    else:
        readings.by_choice.pop("ymd", None)
    if known and len(found) < len(parser.shapes) + (parser.cells.numbers is not None):
        numbers = (yield from parser.numbers(ColumnFormat("number"))).readings.under(".")
        for block in blocks(len(numbers)):
            days = dates_from_numbers(numbers[block], form, parser.hints.day_1970)
            for values in readings.by_choice.values():
                np.copyto(values[block], days, where=np.isnan(values[block]))
            yield 1.0
    return replace((yield from parser.with_strays(form, readings)), notes=notes)
