"""Periods that the reader leaves as text, such as FY2021, 2005/06, Q1, Jul and Jan-01."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.frequency import EVERY, first_days, months_of
from tabtrain.tables.parsing.dates import date_syntax
from tabtrain.tables.reading import ReadOptions, table_from_columns

MONTH_AND_DAY = 12 * 31  # the places in a year, if every month is given 31
_YEAR = re.compile(r"(?i)(?:[a-z]{1,2} ?)?([12]\d{3})(?: \[.*\])?|fy ?'?(\d\d)")
_TWO_YEARS = re.compile(r"(?i)(?:fy ?)?([12]\d)?(\d\d) ?[-/–] ?(?:[12]\d)?(\d\d)")
# What may stand beside a part's number, by the parts in a year. "Shop 4" is no quarter.
_NUMBERED = {
    0: "",
    4: "q|qtr|quart[ae][lr]|kwartaal|t|trim(estre)?",
    12: "m|mon(th|at)|mois|m[eê]se?|maand|p|period[eo]?",
    13: "p|period[eo]?",
    53: "k?w|wk|week|woche|sem(aine|ana)?",
}
_NUMBER = re.compile(r"(\D*?)\W*(\d\d?)(?:st|nd|rd|th)?\W*(\D*)")


def _dates(texts: Sequence[str]) -> Array:
    """As the reader would read them in a column. NaN where a text is no date."""
    dated = [text if date_syntax(text) else "" for text in texts]
    with suppress(TabtrainError):
        if any(dated):
            return table_from_columns({"t": dated}, ReadOptions(kinds={"t": "date"}))["t"].values
    return np.full(len(texts), np.nan)


def _new_years(years: Sequence[str]) -> Array:
    return _dates([f"1 Jan {each}" for each in years])


def read_periods(texts: Sequence[str]) -> dict[str, Array]:
    """The dates of each length of period among the texts, the shortest first."""
    spans = [_TWO_YEARS.fullmatch(text) for text in texts]
    # 2011-12 is a month, unless all such labels are of one year and the next.
    if any(spans) and all((int(each[2]) + 1) % 100 == int(each[3]) for each in spans if each):
        return {"fiscal": _new_years([f"{e[1] or ''}{e[2]}" if e else "" for e in spans])}
    years = [each[1] or each[2] if each else "" for each in map(_YEAR.fullmatch, texts)]
    periods = [each.period if (each := date_syntax(text)) else "" for text in texts]
    found: dict[str, Array] = {
        every: _dates([text * (own == every) for text, own in zip(texts, periods, strict=True)])
        for every in EVERY
        if every in periods
    }
    return found | ({"year": _new_years(years)} if any(years) else {})


def read_parts(texts: Sequence[str]) -> tuple[Array, int]:
    """Each text's place in a year, from 1, and how many places a year has: 0 for bare numbers."""
    readings, numbered = [], [_NUMBER.fullmatch(text) for text in texts]
    for cycle, letters in _NUMBERED.items():
        found = [e and re.fullmatch(letters, (e[1] + e[3]).lower()) and e[2] for e in numbered]
        places = np.array([float(each or "nan") for each in found])
        if not cycle or cycle / 3 < np.fmax.reduce(places) <= cycle:
            readings.append((places, cycle))
    # In a leap year, which follows the text's own separator.
    marks = [[*re.findall("[-/.]", text), " "][0] for text in texts]
    days = _dates(
        [text.rstrip(".") + mark + "2000" for text, mark in zip(texts, marks, strict=True)]
    )
    months = months_of(np.nan_to_num(days))
    has_digits = np.array([any(map(str.isdigit, text)) for text in texts])
    readings.append((np.where(has_digits | np.isnan(days), np.nan, months % 12 + 1), 12))
    places = 31 * (months % 12) + days - first_days(months) + 1
    readings.append((np.where(has_digits, places, np.nan), MONTH_AND_DAY))
    return max(readings, key=lambda reading: np.isfinite(reading[0]).sum())
