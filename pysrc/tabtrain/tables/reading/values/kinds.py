"""Decides from all of a column's cells whether it holds numbers or dates."""

import re
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.errors import Note, Option
from tabtrain.steps import Steps, within
from tabtrain.tables.reading.cells import Cells, Floats, Indices, blocks
from tabtrain.tables.reading.formats import ColumnFormat, Kind, shorten
from tabtrain.tables.reading.values.dates import date_from_number
from tabtrain.tables.reading.values.grouping import group_cells
from tabtrain.tables.reading.values.measures import (
    NumeralShape,
    Readings,
    Shape,
    find_dates,
    find_numerals,
    find_shapes,
    find_unit,
    read_dates,
    read_numbers,
)
from tabtrain.tables.reading.values.words import UNKNOWN_WORDS, missing_keys, trim_cell, word_key

_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(?<!to[ _-])(?:date|dte|datum|fecha)(?:time|day)?(?![a-z]))"
    r"|[a-z](?<!To)Date(?![a-z])"
)
_EXCEL_1950, _EXCEL_2050 = 18_264, 54_789


@dataclass
class Measured:
    """A column of numbers or dates whose convention is still to be chosen."""

    form: ColumnFormat
    readings: Readings
    stray_rows: Indices
    stray_example: str | None
    objections: list[int]
    """How often each stray word occurs, apart from those that plainly stand for no value."""
    remarks: list[str]


@dataclass
class NotMeasured:
    codes: bool = False
    """Whether its cells are digits that name something, such as postcodes."""
    remark: str | None = None


def _with_strays(cells: Cells, form: ColumnFormat, readings: Readings) -> Steps[Measured]:
    rows = np.flatnonzero(np.isnan(readings.under(None)) & cells.filled())
    groups = yield from group_cells(cells.take(rows))
    absent = missing_keys(form)
    keys = [word_key(text) for text in groups.texts]
    rows = rows[np.array([key not in absent for key in keys], bool)[groups.codes]]
    example = trim_cell(cells.text(int(rows[0])))[:200] if len(rows) else None
    counted = zip(keys, groups.counts(), strict=True)
    objections = [n for key, n in counted if key not in absent and key not in UNKNOWN_WORDS]
    return Measured(form, readings, rows, example, objections, [])


def _has_few_strays(column: Measured) -> bool:
    values, strays, words = (
        column.readings.under(None),
        sum(column.objections),
        len(column.objections),
    )
    good = int(np.count_nonzero(~np.isnan(values)))
    if not strays or not good:
        return good > 0
    distinct = len(np.unique(values[~np.isnan(values)][:: good // 10_000 + 1]))
    if distinct <= 12 and strays > 2 * words and strays > good / 50:
        return False  # as in 1, 2, 3, "4+": a short scale with a word for one of its steps
    if words <= 3 and distinct > 20:
        return strays <= 2 * good
    return strays <= max(good / 9, min(good // 3, 1), min(good // 4, 3))


def _objection(found: list[NumeralShape], cells: Cells) -> NotMeasured | None:
    """Why cells that all parse as numbers should not be read as such."""
    numerals = [(shape, next(iter(by_mark.values()))) for shape, by_mark in found]
    currencies = sorted({numeral.currency for _, numeral in numerals} - {""})
    if len(currencies) > 1:
        return NotMeasured(remark=f"mixes {' and '.join(currencies[:3])}, so it is not a number")
    fractional = (
        cells.numbers is not None and (np.nan_to_num(cells.numbers, posinf=0, neginf=0) % 1).any()
    )
    if not numerals or fractional or not all(numeral.bare for _, numeral in numerals):
        return None
    for shape, numeral in numerals:
        if numeral.whole[0] == "0" and len(numeral.whole) > 1:
            example = shorten(trim_cell(shape.example))
            return NotMeasured(True, f"has leading zeros, as in {example}, so it holds codes")
    if all(len(numeral.whole) == len(numerals[0][1].whole) > 15 for _, numeral in numerals):
        return NotMeasured(True, "has more digits than a number keeps, so it holds codes")
    return None


def _dates_from_numbers(numbers: Floats) -> Floats:
    rows = np.flatnonzero(~np.isnan(numbers))
    dates = np.full(len(numbers), np.nan)
    for block in blocks(len(rows)):
        days, exists = date_from_number(numbers[rows[block]])
        dates[rows[block]] = np.where(exists, days, np.nan)
    return dates


def _numbers_are_dates(name: str, values: Floats) -> bool:
    """Numbers like 20200131, or a spreadsheet's day counts under a name that says date."""
    if (values[:100] < _EXCEL_1950).any():
        return False
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    named = bool(_DATE_NAME.search(name))
    if not 19000101 <= low <= high <= 21000101:
        return named and bool(_EXCEL_1950 <= low <= high <= _EXCEL_2050)
    present = values[~np.isnan(values)]
    plausible = not np.isnan(_dates_from_numbers(present)).any()
    return plausible and (named or len(np.unique(present[:1000])) >= 20)


def _as_dates(cells: Cells, shapes: list[Shape], form: ColumnFormat) -> Steps[Measured | None]:
    found = yield from within(find_dates(shapes), 0, 0.1)
    if not found:
        return None
    short_years = any(lay.needs_order and len(lay.fields["year"]) == 2 for _, lay in found)
    readings = yield from within(read_dates(cells, found, short_years), 0.1, 0.9)
    if short_years:
        failures = {order: np.isnan(days).sum() for order, days in readings.by_choice.items()}
        if failures["ymd"] < min(failures["dmy"], failures["mdy"]) - len(cells) // 50:
            readings.votes = {"ymd": len(cells)}
        elif form.date_order != "ymd":
            del readings.by_choice["ymd"]
    column = yield from within(_with_strays(cells, form, readings), 0.9, 1)
    if any(len(layout.fields["year"]) == 2 for _, layout in found):
        column.remarks.append("has two-digit years, read as 1969 to 2068")
    return column


def _numbers_as_dates(cells: Cells, shapes: list[Shape], column: Measured) -> Steps[Measured]:
    """In a column known to hold dates, a number is 20200131 or a spreadsheet's day count."""
    found = yield from find_numerals(shapes, "")
    numbers = (yield from read_numbers(cells, found, "")).under(".")
    days = _dates_from_numbers(numbers)
    for values in column.readings.by_choice.values():
        np.copyto(values, days, where=np.isnan(values))
    redone = yield from _with_strays(cells, column.form, column.readings)
    if not np.isnan(days).all():
        column.remarks.append(
            Note("has dates written as numbers, unless you set its kind", Option("kinds"))
        )
    return replace(redone, remarks=column.remarks)


def _known_dates(cells: Cells, shapes: list[Shape], form: ColumnFormat) -> Steps[Measured]:
    column = yield from within(_as_dates(cells, shapes, form), 0, 0.7)
    if column is None:
        nothing = Readings(dict.fromkeys(("dmy", "mdy"), np.full(len(cells), np.nan)))
        column = Measured(form, nothing, np.empty(0, np.intp), None, [], [])
    elif not len(column.stray_rows):
        return column
    return (yield from _silently(_numbers_as_dates(cells, shapes, column), 0.7))


def _silently(steps: Steps[Measured], fraction: float) -> Steps[Measured]:
    return within(steps, fraction, fraction)


def measure(
    name: str, cells: Cells, form: ColumnFormat, known: Kind | None, remembered: bool
) -> Steps[Measured | NotMeasured]:
    """`known` is "number" or "date" if a user or a model has already said so."""
    cells = yield from within(cells.with_words(), 0, 0.15)
    shapes = yield from within(find_shapes(cells), 0.15, 0.4)
    if not (shapes or known or cells.numbers is not None):
        return NotMeasured()
    as_date = replace(form, kind="date")
    if known == "date":
        return (yield from within(_known_dates(cells, shapes, as_date), 0.4, 1))

    form = replace(form, kind="number", unit=form.unit if remembered else find_unit(shapes))
    found = yield from within(find_numerals(shapes, form.unit), 0.4, 0.45)
    verdict = NotMeasured()
    if found or known or cells.numbers is not None:
        readings = yield from within(read_numbers(cells, found, form.unit), 0.45, 0.8)
        column = yield from within(_with_strays(cells, form, readings), 0.8, 0.85)
        if form.unit:
            column.remarks.append(f"is in {shorten(form.unit)}")
        if any(numeral.percent for _, by_mark in found for numeral in by_mark.values()):
            column.remarks.append("has percentages, read as fractions: 12% is 0.12")
        if known:
            return column
        if _has_few_strays(column):
            if objection := _objection(found, cells):
                return objection
            if _numbers_are_dates(name, readings.under(None)):
                return (yield from _silently(_known_dates(cells, shapes, as_date), 0.85))
            return column
        if column.stray_example and len(column.stray_rows) < len(cells) / 2:
            verdict.remark = (
                f"has numbers, but too many cells like {shorten(column.stray_example)} "
                "to be a number column"
            )
    low = 0.85 if found or cells.numbers is not None else 0.45
    dates = yield from within(_as_dates(cells, shapes, as_date), low, 1)
    return dates if dates and _has_few_strays(dates) else verdict
