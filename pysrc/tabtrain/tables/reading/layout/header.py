"""Finds the header, and tells it from titles above and units below."""

import re
from collections.abc import Collection
from functools import cache
from itertools import pairwise

import numpy as np

from tabtrain.tables.reading.cells import Indices, RawRows
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.dates import date_layout
from tabtrain.tables.reading.values.measures import looks_measured
from tabtrain.tables.reading.values.words import (
    MISSING_WORDS,
    NO_VALUE_WORDS,
    UNKNOWN_WORDS,
    name_key,
    trim_cell,
    word_key,
)

HEAD_ROWS = 100
_COLUMNS_EXAMINED = 60
_BODY_ROWS = 8
_YEAR = re.compile(r"(?:1[89]|20)[0-9][0-9]")
_MADE_UP_NAME = re.compile(r"column_[0-9]+")


def is_blank(text: str) -> bool:
    key = word_key(text)
    return key in MISSING_WORDS or key in NO_VALUE_WORDS


class Survey:
    """What a file's data rows look like, so that other rows can be told from them."""

    def __init__(self, raw: RawRows) -> None:
        self.raw = raw
        self.filled = np.zeros(len(raw.widths), np.int16)
        for column in raw.columns:
            self.filled += column.filled()
        self.head = min(len(self.filled), HEAD_ROWS)
        later = sorted(self.filled[self.head // 2 : self.head].tolist())
        self.usual: int = later[len(later) * 3 // 4]
        used = [at for at, column in enumerate(raw.columns) if column.filled()[: self.head].any()]
        half = _COLUMNS_EXAMINED // 2
        self.examined = sorted({*used[:half], *used[-half:]})
        self.head_texts = {
            at: raw.columns[at].take(slice(self.head)).texts() for at in self.examined
        }
        self.measured = cache(looks_measured)
        full = [row for row in range(self.head) if self.filled[row] > self.usual / 2]
        body = full[len(full) // 2 :][-_BODY_ROWS:]
        self.typed = [at for at in self.examined if self._is_typed(at, body)]

    def _is_typed(self, column: int, body: list[int]) -> bool:
        texts = [text for row in body if not is_blank(text := self.head_texts[column][row])]
        return bool(texts) and sum(map(self.measured, texts)) >= len(texts) / 2

    def text(self, row: int, column: int) -> str:
        if row < self.head and column in self.head_texts:
            return trim_cell(self.head_texts[column][row])
        return trim_cell(self.raw.columns[column].text(row))

    def texts(self, row: int) -> list[str]:
        """The row's cells that are not empty, in the columns examined."""
        return [text for column in self.examined if (text := self.text(row, column))]

    def whole_row(self, row: int) -> list[str]:
        return [self.text(row, column) for column in range(len(self.raw.columns))]

    def follows_gap(self, row: int) -> bool:
        return row > 0 and bool(self.raw.row_numbers[row] > self.raw.row_numbers[row - 1] + 1)

    def words_and_values(self, row: int) -> tuple[list[str], list[str]]:
        """What the row has in the columns that hold numbers or dates."""
        texts = [text for column in self.typed if not is_blank(text := self.text(row, column))]
        return [t for t in texts if not self.measured(t)], [t for t in texts if self.measured(t)]

    def recurs(self, row: int, column: int) -> bool:
        text = self.text(row, column)
        return sum(trim_cell(other) == text for other in self.head_texts[column]) > (
            row < self.head
        )

    def has_names(self, row: int) -> bool:
        """Whether the row reads as names rather than as data."""
        words, values = self.words_and_values(row)
        others = [at for at in self.examined if at not in self.typed and self.text(row, at)]
        familiar = sum(self.recurs(row, at) for at in others)
        if words and len(words) >= sum(not _YEAR.fullmatch(value) for value in values):
            return len(words) > len(values) or not familiar
        if values:
            return not familiar and self._is_series(row, values, labelled=bool(others))
        return familiar <= len(others) / 2 and not all(map(is_blank, self.texts(row)))

    def _is_series(self, row: int, values: list[str], labelled: bool) -> bool:
        """Years, dates or 0, 1, 2 as names, over a row that is nothing of the sort."""
        if row + 1 >= len(self.filled) or len(values) < 2:
            return False
        below = self.words_and_values(row + 1)[1]
        if all(map(_YEAR.fullmatch, values)):
            steady = values in (sorted(set(values)), sorted(set(values), reverse=True))
            return steady and not (below and all(map(_YEAR.fullmatch, below)))
        if all(map(_is_date, values)):
            return bool(below) and not any(map(_is_date, below))
        if not all(value.isdecimal() for value in values) or any(map(str.isdecimal, below)):
            return False
        steps = {int(b) - int(a) for a, b in pairwise(values[:20])}
        return (
            len(steps) == 1
            and min(steps) > 0
            and (len(values) > 2 if labelled else values[0] == "0")
        )


def _is_date(text: str) -> bool:
    return not text.isdigit() and date_layout(text) is not None


def _by_known_names(survey: Survey, names: Collection[str]) -> int | None:
    keys = {name_key(name) for name in names}
    best, most = None, 0
    for row in range(survey.head):
        found = len(keys.intersection(map(name_key, survey.whole_row(row))))
        if found > most:
            best, most = row, found
        if most > len(keys) / 2:
            return best
    return best if best is not None and survey.has_names(best) else None


def _first_data_row(survey: Survey, start: int) -> int:
    for row in range(start, survey.head):
        full = survey.filled[row] >= min(survey.usual, max(3, survey.usual * 0.75))
        comment = survey.text(row, survey.examined[0]).startswith("# ")
        if full and not comment and not survey.has_names(row):
            return row
    return survey.head


def _is_new_header(survey: Survey, row: int) -> bool:
    words, values = survey.words_and_values(row)
    return bool(words) and not values and not survey.recurs(row, survey.typed[0])


def _by_looks(survey: Survey) -> int | None:
    start = 0
    if survey.usual <= 2 and survey.typed:
        # "Date, 2020-01-31" above a narrow table looks like data, but an empty row follows it.
        gaps = [row for row in range(min(survey.head - 1, 12)) if survey.follows_gap(row)]
        start = next((row for row in gaps if _is_new_header(survey, row)), 0)
    stop = _first_data_row(survey, start) if survey.typed else min(survey.head, 20)
    first = survey.examined[0]
    named = {
        row: int(survey.filled[row]) + (not survey.text(row, first))  # an index has no name
        for row in range(start, stop)
        if not survey.typed or survey.has_names(row)
    }
    wide = [row for row, count in named.items() if count >= survey.usual * 0.75]
    rows = wide or [row for row, count in named.items() if count >= 2][-1:]
    rows = [row for row in rows if not survey.text(row, first).startswith("# ")] or rows[-1:]
    if not rows or not survey.typed:
        return rows[0] if rows and (survey.head == 1 or survey.has_names(rows[0])) else None
    best = rows[0]
    for above, row in pairwise(rows):
        more_names = len(set(survey.texts(row))) - len(set(survey.texts(best)))
        wider = survey.raw.widths[row] > survey.raw.widths[above] and more_names > 0
        if wider or more_names >= 2 or (survey.follows_gap(row) and more_names >= 0):
            best = row
    return best


def find_header(survey: Survey, options: ReadOptions) -> int | None:
    if options.header is False:
        return None
    known = [*options.formats]
    row = _by_known_names(survey, known) if known else None
    if row is None and known and all(map(_MADE_UP_NAME.fullmatch, known)) and not options.header:
        row = _by_looks(survey)
        return row if row is not None and len(survey.words_and_values(row)[0]) > 1 else None
    if row is None:
        row = _by_looks(survey)
    return first_row_below_titles(survey) if row is None and options.header else row


def first_row_below_titles(survey: Survey) -> int:
    """In a table without a header, a title is a comment, or a lone cell that is no value."""
    for row in range(survey.head):
        first = next(iter(survey.texts(row)), "")
        lone = survey.filled[row] == 1 < survey.usual and not survey.measured(first)
        familiar = survey.recurs(row, survey.examined[0]) and survey.text(row, survey.examined[0])
        if not (first.startswith("# ") or (lone and not familiar and not is_blank(first))):
            return row
    return 0


def is_units_row(survey: Survey, row: int) -> bool:
    if row + 1 >= len(survey.filled):
        return False
    words, values = survey.words_and_values(row)
    if values or not words or any(word_key(word) in UNKNOWN_WORDS for word in words):
        return False
    others = [at for at in survey.examined if at not in survey.typed]
    if any(survey.text(row, at) and survey.recurs(row, at) for at in others):
        return False
    bracketed = all(word[0] in "([" for word in words)
    unlabelled = bool(others) and all(is_blank(survey.text(row, at)) for at in others)
    partial = len(words) < len(survey.typed) and not others
    return bracketed or unlabelled or partial or len(set(words)) > 1


def repeats_of(survey: Survey, header: int, rows: Indices) -> Indices:
    """Rows that repeat the header, as when files are joined end to end."""
    if not survey.words_and_values(header)[0]:
        return rows[:0]
    for at in sorted(survey.examined, key=lambda at: at not in survey.typed):
        column, name = survey.raw.columns[at], survey.text(header, at)
        if at in survey.typed and not survey.measured(name):
            rows = column.starting_with(name, rows)
        if name and len(rows) < 10_000:
            rows = rows[np.array([trim_cell(t) == name for t in column.take(rows).texts()], bool)]
    return rows if len(rows) < 10_000 else rows[:0]
