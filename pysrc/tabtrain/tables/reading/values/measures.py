"""Reads a column as numbers or as dates, under both conventions where they differ."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from tabtrain.steps import Steps, finish
from tabtrain.tables.reading.cells import Cells, Floats, Indices, blocks
from tabtrain.tables.reading.formats import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    EDITION,
    ColumnFormat,
    DecimalMark,
)
from tabtrain.tables.reading.values import durations
from tabtrain.tables.reading.values.dates import DateLayout, date_from_digits, date_layout
from tabtrain.tables.reading.values.floats import digits_like, numbers_like
from tabtrain.tables.reading.values.grouping import Groups, group_cells, shape_of
from tabtrain.tables.reading.values.numerals import Numeral, split_numeral
from tabtrain.tables.reading.values.words import UNKNOWN_WORDS, missing_keys, trim_cell, word_key

Layout = TypeVar("Layout")
_SAMPLE_CELLS = 512
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples fall in step with no repeating pattern
_LENIENT = ColumnFormat("number", edition=EDITION, millions=True, footnotes=True)
_DIGIT = re.compile(r"\d")
_WITH_UNIT = re.compile(
    r"[-+−]?[0-9][0-9.,' ]{0,30}(?:(?<= )([^\W\d_][^\s\d]{0,11})|([kmµ]?[gl]|[kcm]?m[²³]?|°[CF]?))"
)


def looks_measured(text: str) -> bool:
    """Whether the text could be a number, a date or a time."""
    return bool(_DIGIT.search(text)) and bool(
        split_numeral(text, ".")
        or split_numeral(text, ",")
        or date_layout(text)
        or (":" in text and durations.duration_layout(text))
    )


def may_be_measured(text: str) -> bool:
    """Whether it is a number with a unit, a scale or a footnote, if its column bears that out."""
    return (
        len(text) < 40
        and bool(_DIGIT.search(text))
        and bool(
            any(split_numeral(text, mark, _LENIENT) for mark in DECIMAL_MARKS)
            or _WITH_UNIT.fullmatch(text.strip())
            or durations.duration_layout(text)
        )
    )


class Shape(NamedTuple):
    example: str
    rows: Indices


@dataclass
class Readings:
    """A column's values under each convention. All are one array if no cell cares."""

    by_choice: dict[str, Floats]
    votes: dict[str, int] = field(default_factory=dict)
    """For each convention, the cells that only it can read."""

    def under(self, choice: str | None) -> Floats:
        """The values by this convention, and by another for the cells that it cannot read."""
        first = self.by_choice.get(choice or "", next(iter(self.by_choice.values())))
        values = first
        for other in self.by_choice.values():
            if other is not first:
                values = np.where(np.isnan(values), other, values)
        return values

    def first_doubtful_row(self) -> int | None:
        one, other = list(self.by_choice.values())[:2]
        if one is other:
            return None
        rows = np.flatnonzero((one < other) | (one > other))
        return int(rows[0]) if len(rows) else None


@dataclass
class Measured:
    """A column of numbers or dates whose convention is still to be chosen."""

    form: ColumnFormat
    readings: Readings
    count: int = 0
    """Of the cells that could be read."""
    stray_rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    stray_example: str | None = None
    objections: Counter[str] = field(default_factory=Counter)
    """How often each stray word occurs, apart from those that plainly stand for no value."""
    remarks: list[str] = field(default_factory=list)


def with_strays(cells: Cells, form: ColumnFormat, readings: Readings) -> Steps[Measured]:
    unread = np.logical_and.reduce([np.isnan(each) for each in readings.by_choice.values()])
    rows = np.flatnonzero(unread & cells.filled())
    groups = yield from group_cells(cells.take(rows))
    absent = missing_keys(form)
    keys = [word_key(text) for text in groups.texts]
    rows = rows[np.array([key not in absent for key in keys], bool)[groups.codes]]
    example = trim_cell(cells.text(int(rows[0])))[:200] if len(rows) else None
    objections: Counter[str] = Counter()
    for key, count in zip(keys, groups.counts(), strict=True):
        if key not in absent and key not in UNKNOWN_WORDS:
            objections[key] += count
    return Measured(
        form, readings, len(cells) - int(np.count_nonzero(unread)), rows, example, objections
    )


def is_plainly_words(cells: Cells, form: ColumnFormat) -> bool:
    """Whether a sample from all over a long column leaves no chance that it is mostly values."""
    if len(cells) < 8 * _SAMPLE_CELLS or cells.numbers is not None:
        return False
    sample = cells.take((np.arange(_SAMPLE_CELLS) * _GOLDEN_RATIO % 1 * len(cells)).astype(np.intp))
    groups = finish(group_cells(sample, by_shape=True))
    declared = {shape_of(key) for key in missing_keys(replace(form, kind="number")) | UNKNOWN_WORDS}
    words = values = 0
    for text, count in zip(groups.texts, groups.counts(), strict=True):
        if split_numeral(text, ".") or looks_measured(text) or may_be_measured(text):
            values += count
        elif shape_of(word_key(text)) not in declared:
            words += count
    return words > 100 + 9 * values


def find_shapes(cells: Cells) -> Steps[list[Shape]]:
    """The shapes that might be numbers or dates."""
    return list(_members((yield from group_cells(cells, by_shape=True))))


def _members(groups: Groups) -> Iterator[Shape]:
    hopeful = [bool(_DIGIT.search(text)) or "-" in text for text in groups.texts]
    if not any(hopeful):
        return
    # numpy sorts 8- and 16-bit integers in linear time.
    codes = groups.codes.astype(np.min_scalar_type(len(groups.texts)))
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes, np.arange(len(hopeful), dtype=codes.dtype), sorter=order)
    for text, rows, wanted in zip(groups.texts, np.split(order, starts[1:]), hopeful, strict=True):
        if wanted:
            yield Shape(text, rows)


def find_unit(shapes: list[Shape]) -> str:
    """The unit that follows every number, as in "12 kg", if they all have the same one."""
    units = set()
    for shape in shapes:
        if match := _WITH_UNIT.fullmatch(shape.example.strip()):
            units.add(match[1] or match[2])
        if len(units) > 1 or looks_measured(shape.example):
            return ""
    return units.pop() if units else ""


NumeralShape = tuple[Shape, dict[DecimalMark, Numeral]]


def find_numerals(shapes: list[Shape], form: ColumnFormat) -> Steps[list[NumeralShape]]:
    found = []
    for index, shape in enumerate(shapes, 1):
        parsed = {mark: split_numeral(shape.example, mark, form) for mark in DECIMAL_MARKS}
        if numerals := {mark: numeral for mark, numeral in parsed.items() if numeral}:
            found.append((shape, numerals))
        if index % 1000 == 0:
            yield index / len(shapes)
    return found


def read_numbers(cells: Cells, found: list[NumeralShape], form: ColumnFormat) -> Steps[Readings]:
    values = np.full(len(cells), math.nan)
    if cells.numbers is not None:
        np.copyto(values, cells.numbers, where=np.isfinite(cells.numbers))
        if form.percent:
            values /= 100
    votes: dict[str, int] = dict.fromkeys(DECIMAL_MARKS, 0)
    for shape, numerals in found:
        if len(numerals) == 1:
            votes[next(iter(numerals))] += len(shape.rows)
    # Shapes that the marks read differently come last, so the rest is parsed only once.
    doubtful = [each for each in found if len(set(each[1].values())) > 1]
    certain = [each for each in found if len(set(each[1].values())) == 1]
    by_choice: dict[str, Floats] = dict.fromkeys(DECIMAL_MARKS, values)
    done = 0
    for group in (certain, doubtful):
        if group is doubtful and doubtful:
            by_choice[","] = values.copy()
        for shape, numerals in group:
            for block in blocks(len(shape.rows)):
                rows = shape.rows[block]
                for mark in list(numerals)[: 1 if group is certain else 2]:
                    parsed = numbers_like(cells, rows, shape.example, numerals[mark], mark, form)
                    by_choice[mark][rows] = parsed
                done += len(rows)
                yield done / len(cells)
    return Readings(by_choice, votes)


def find_layouts(
    shapes: list[Shape], layout_of: Callable[[str], Layout | None]
) -> Steps[list[tuple[Shape, Layout]]]:
    found = []
    for index, shape in enumerate(shapes, 1):
        if layout := layout_of(shape.example):
            found.append((shape, layout))
        if index % 1000 == 0:
            yield index / len(shapes)
    return found


def read_durations(
    cells: Cells, found: list[tuple[Shape, durations.DurationLayout]], clock: str
) -> Steps[Readings]:
    values = np.full(len(cells), math.nan)
    for shape, layout in found:
        for block in blocks(len(shape.rows)):
            digits = digits_like(cells, shape.rows[block], shape.example)
            seconds, possible = durations.duration_from_digits(layout, digits, clock)
            values[shape.rows[block]] = np.where(possible, seconds, np.nan)
            yield 0.0
    return Readings(dict.fromkeys(DECIMAL_MARKS, values))


def read_dates(
    cells: Cells, found: list[tuple[Shape, DateLayout]], form: ColumnFormat, year_first: bool
) -> Steps[Readings]:
    orders = DATE_ORDERS if year_first else DATE_ORDERS[:2]
    ordered = any(layout.needs_order for _, layout in found)
    arrays = [np.full(len(cells), math.nan) for _ in (orders if ordered else orders[:1])]
    done = 0
    for shape, layout in found:
        for block in blocks(len(shape.rows)):
            rows = shape.rows[block]
            digits = digits_like(cells, rows, shape.example)
            for values, order in zip(arrays, orders, strict=False):
                days, exists = date_from_digits(layout, digits, order, form.first_year)
                values[rows] = np.where(exists, days, np.nan)
            done += len(rows)
            yield done / len(cells)
    if not ordered:
        return Readings(dict.fromkeys(orders, arrays[0]))
    day_first, month_first = (~np.isnan(values) for values in arrays[:2])
    votes = {
        "dmy": int(np.count_nonzero(day_first & ~month_first)),
        "mdy": int(np.count_nonzero(month_first & ~day_first)),
    }
    return Readings(dict(zip(orders, arrays, strict=True)), votes)
