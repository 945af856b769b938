"""Parses a column as numbers, durations or dates, under each convention where they differ.

All three count as numeric. A stray is a cell that is neither such a value nor missing.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tabtrain.steps import Steps, finish, stage
from tabtrain.tables.cells import Cells, FileHints, Floats, Indices, blocks
from tabtrain.tables.parsing import durations
from tabtrain.tables.parsing.dates import DateSyntax, date_from_digits, date_syntax
from tabtrain.tables.parsing.formats import DATE_ORDERS, DECIMAL_MARKS, EDITION, ColumnFormat
from tabtrain.tables.parsing.normalising import UNKNOWN_WORDS, missing_keys, trim_cell, word_key
from tabtrain.tables.parsing.numerals import Numeral, split_numeral
from tabtrain.tables.reading.values.floats import digits_like, numbers_like
from tabtrain.tables.reading.values.grouping import group_cells, shape_of

Syntax = TypeVar("Syntax")
SHORT_SCALE = 12
"""This many different values, or fewer, may be the steps of a scale."""
TYPO_ODDS = 100
"""One odd cell in this many may be a typing error."""
_SAMPLE_CELLS = 512  # enough to tell nine words in ten from fewer
_WORDS_PER_VALUE, _SAMPLING_MARGIN = 9, 100  # with more words than these allow, it is text
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples fall in step with no repeating pattern
_PLAIN = ColumnFormat("number")
_LENIENT = ColumnFormat("number", edition=EDITION, millions=True, footnotes=True)
_DIGIT = re.compile(r"\d")
_WITH_UNIT = re.compile(
    r"(?:[<>≤≥]=? ?)?[-+−]?[0-9][0-9.,' ]{0,30}"
    r"(?:(?<= )([^\W\d_][^\s\d]{0,11})|([kmµ]?[gl]|[kcm]?m[²³]?|°[CF]?))"
)


def by_mark(text: str, form: ColumnFormat = _PLAIN) -> dict[Any, Numeral]:
    return {mark: got for mark in DECIMAL_MARKS if (got := split_numeral(text, mark, form))}


def looks_numeric(text: str) -> bool:
    """Whether the text could be a number, a date or a time."""
    return bool(_DIGIT.search(text)) and bool(
        by_mark(text) or date_syntax(text) or (":" in text and durations.duration_syntax(text))
    )


def may_be_numeric(text: str) -> bool:
    """Whether it is a number with a unit, a scale or a footnote, if its column bears that out."""
    return bool(len(text) < 40 and _DIGIT.search(text)) and bool(
        by_mark(text, _LENIENT)
        or _WITH_UNIT.fullmatch(text.strip())
        or durations.duration_syntax(text)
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
        first = values = self.by_choice.get(choice or "", next(iter(self.by_choice.values())))
        for other in self.by_choice.values():
            if other is not first:
                values = np.where(np.isnan(values), other, values)
        return values

    def doubtful_rows(self) -> Indices:
        one, other, *_ = self.by_choice.values()
        return np.flatnonzero(one is not other and (one < other) | (one > other))


@dataclass
class Parsed:
    """A column of numbers or dates whose convention is still to be chosen."""

    form: ColumnFormat
    readings: Readings
    count: int
    """Of the cells that could be read."""
    stray_rows: Indices
    stray_example: str | None
    stray_counts: Counter[str] = field(default_factory=Counter)
    """How often each stray word occurs, apart from those that plainly stand for no value."""
    na_values: set[str] = field(default_factory=set)
    """How the column spells a missing value."""
    numerals: list[tuple[Shape, Numeral]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def distinct(self) -> Floats:
        values = self.readings.under(None)
        return np.unique(values[~np.isnan(values)])


def is_plainly_text(cells: Cells, form: ColumnFormat) -> bool:
    """Whether a sample from all over a long column leaves no chance that it is mostly values."""
    if len(cells) < 8 * _SAMPLE_CELLS or cells.numbers is not None:
        return False
    sample = cells.take((np.arange(_SAMPLE_CELLS) * _GOLDEN_RATIO % 1 * len(cells)).astype(np.intp))
    groups = finish(group_cells(sample, by_shape=True))
    declared = {shape_of(key) for key in missing_keys(replace(form, kind="number")) | UNKNOWN_WORDS}
    words = values = 0
    for text, count in zip(groups.texts, groups.counts(), strict=True):
        if split_numeral(text, ".") or looks_numeric(text) or may_be_numeric(text):
            values += count
        elif shape_of(word_key(text)) not in declared:
            words += count
    return words > _SAMPLING_MARGIN + _WORDS_PER_VALUE * values


@dataclass(frozen=True)
class Parser:
    """A column's cells, which can be tried as numbers, durations or dates."""

    name: str
    cells: Cells
    hints: FileHints
    remembered: bool
    """Whether a model says how to read them."""
    shapes: list[Shape] = field(default_factory=list)

    def with_shapes(self) -> Steps["Parser"]:
        """Ready to parse: with those of the cells' shapes that might be numeric."""
        cells = yield from self.cells.with_prefixes()
        groups = yield from stage("Finding the cells' shapes", 1, group_cells(cells, by_shape=True))
        hopeful = [bool(_DIGIT.search(text)) or "-" in text for text in groups.texts]
        # numpy sorts 8- and 16-bit integers in linear time.
        codes = groups.codes.astype(np.min_scalar_type(len(groups.texts)))
        order = np.argsort(codes, kind="stable")
        starts = np.searchsorted(codes, np.arange(len(hopeful), dtype=codes.dtype), sorter=order)
        shapes = map(Shape, groups.texts, np.split(order, starts[1:]))
        return replace(self, cells=cells, shapes=list(compress(shapes, hopeful)))

    def unit(self) -> str:
        """The one that follows every number, as in "12 kg", if they all have the same."""
        units = set()
        for shape in self.shapes:
            if match := _WITH_UNIT.fullmatch(shape.example.strip()):
                units.add(match[1] or match[2])
            if len(units) > 1 or looks_numeric(shape.example):
                return ""
        return units.pop() if units else ""

    def find(self, parse: Callable[[str], Syntax | None]) -> Steps[list[tuple[Shape, Syntax]]]:
        found = []
        for block in blocks(len(self.shapes), 1000):
            found += [(each, got) for each in self.shapes[block] if (got := parse(each.example))]
            yield 1.0
        return found

    def numbers(self, form: ColumnFormat) -> Steps[Parsed]:
        found = yield from self.find(partial(by_mark, form=form))
        cells, values = self.cells, np.full(len(self.cells), np.nan)
        if cells.numbers is not None:
            scale = 100 if form.percent else 1
            np.divide(cells.numbers, scale, out=values, where=np.isfinite(cells.numbers))
        by_choice: dict[str, Floats] = dict.fromkeys(DECIMAL_MARKS, values)
        votes: dict[str, int] = dict.fromkeys(DECIMAL_MARKS, 0)
        # Shapes that the marks read differently come last, so the rest is parsed only once.
        for shape, numerals in sorted(found, key=lambda each: len({*each[1].values()})):
            marks = [*numerals][: len({*numerals.values()})]
            votes[marks[0]] += len(shape.rows) * (len(numerals) == 1)
            if len(marks) > 1 and by_choice[","] is values:
                by_choice[","] = values.copy()
            for block, mark in product(blocks(len(shape.rows)), marks):
                rows, numeral = shape.rows[block], numerals[mark]
                parsed = numbers_like(cells, rows, shape.example, numeral, mark, form)
                by_choice[mark][rows] = parsed
                yield 1.0
        column = yield from self.with_strays(form, Readings(by_choice, votes))
        column.numerals = [(shape, next(iter(each.values()))) for shape, each in found]
        return column

    def from_digits(
        self, found: list[tuple[Shape, Syntax]], *readers: Callable[..., tuple[Any, Any]]
    ) -> Steps[list[Floats]]:
        """The values by each reader, which takes `syntax` and `digits`."""
        arrays = [np.full(len(self.cells), np.nan) for _ in readers]
        for shape, syntax in found:
            for block in blocks(len(shape.rows)):
                narrow = digits_like(self.cells, shape.rows[block], shape.example)
                digits = [digit.astype(np.int32) for digit in narrow]
                for values, read in zip(arrays, readers, strict=True):
                    read_values, possible = read(syntax, digits)
                    values[shape.rows[block]] = np.where(possible, read_values, np.nan)
                yield 1.0
        return arrays

    def dates(self, found: list[tuple[Shape, DateSyntax]], first_year: int) -> Steps[Readings]:
        """The year can come first only where it has two digits."""
        years = [len(syntax.fields["year"]) for _, syntax in found if syntax.needs_order]
        orders = DATE_ORDERS[: 3 if 2 in years else 2 if years else 1]
        readers = [partial(date_from_digits, order=each, first_year=first_year) for each in orders]
        arrays = yield from self.from_digits(found, *readers)
        if not years:
            return Readings(dict.fromkeys(DATE_ORDERS[:2], arrays[0]))
        dmy, mdy = (~np.isnan(values) for values in arrays[:2])
        votes = {"dmy": int(np.count_nonzero(dmy & ~mdy)), "mdy": int(np.count_nonzero(mdy & ~dmy))}
        return Readings(dict(zip(orders, arrays, strict=True)), votes)

    def with_strays(self, form: ColumnFormat, readings: Readings) -> Steps[Parsed]:
        cells, absent = self.cells, missing_keys(form)
        unread = np.logical_and.reduce([np.isnan(each) for each in readings.by_choice.values()])
        rows = np.flatnonzero(unread & cells.filled())
        groups = yield from group_cells(cells.take(rows))
        keys = [word_key(text) for text in groups.texts]
        rows = rows[np.array([key not in absent for key in keys], bool)[groups.codes]]
        example = trim_cell(cells.text(int(rows[0])))[:200] if len(rows) else None
        column = Parsed(form, readings, len(cells) - int(np.count_nonzero(unread)), rows, example)
        for text, key, count in zip(groups.texts, keys, groups.counts(), strict=True):
            if key in absent:
                column.na_values.add(text.strip())
            elif key not in UNKNOWN_WORDS:
                column.stray_counts[text.strip()] += count
        return column
