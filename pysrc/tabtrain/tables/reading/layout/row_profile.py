"""What a file's data rows look like, from a sample, so that other rows can be told from them.

A value is a number or a date. A label is a cell of any column that holds no values.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from tabtrain.tables.cells import Indices, RawRows
from tabtrain.tables.parsing.formats import DECIMAL_MARKS
from tabtrain.tables.parsing.normalising import NO_CONTENT_WORDS, trim_cell, word_key
from tabtrain.tables.parsing.numerals import split_numeral
from tabtrain.tables.reading.values.grouping import shape_of
from tabtrain.tables.reading.values.parser import looks_numeric, may_be_numeric

CellType = Literal["nothing", "word", "number", "date"]
NUMERIC = ("number", "date")
HEAD_ROWS = 100  # among which the header is sought
DECISIVE = 3
"""So many signs show that a row is not data."""
MOST_COLUMNS = 0.75  # the share that a row of names or of data fills, and a title does not
ROWS_COMPARED = 8  # on each side of a possible header, to outvote an odd row
NAME_WORDS = 4  # more make a sentence
COLUMNS_EXAMINED = 60  # half from each side, so that a wide table costs no more
_BODY_ROWS = 16  # from the later half, below any titles; they vote on each column's type
_ROWS_COUNTED = 1000  # enough for a usual label to recur
_DOUBLE_SPACED = 0.8  # if this share of the rows follow an empty one, a gap means nothing
_MOST_SINGLES = 8  # labels seen once, and at most a third of all, in a column whose labels repeat
_LONGEST_VALUE = 100  # characters; a longer cell is a word without being parsed
_ROWS_AHEAD = 8  # are decoded together, since the rows below are usually wanted next
_COLUMNS_SCANNED = 8  # for values, in every row of the file
_DIGITS = re.compile("[0-9]+")
# What each counts for, if a cell is alone in its column in having or lacking it.
_TRAITS: dict[Callable[[str], object], int] = {
    re.compile(r"^\W|: |[：。]|(?:[:?]|\w{4}\.)$").search: DECISIVE,  # punctuated as a remark is
    _DIGITS.search: 1,
    str.islower: 1,
}


@lru_cache(maxsize=4096)
def _type_of_shape(shape: str) -> CellType:
    if not looks_numeric(shape):
        return "nothing" if may_be_numeric(shape) else "word"  # 5k may be a name or a number
    return "number" if any(split_numeral(shape, mark) for mark in DECIMAL_MARKS) else "date"


def type_of(text: str) -> CellType:
    if word_key(text) in NO_CONTENT_WORDS:
        return "nothing"
    return _type_of_shape(shape_of(text)[:-1]) if len(text) < _LONGEST_VALUE else "word"


def _spread(items: list[int] | range, count: int) -> list[int]:
    return list(items[:: -(-len(items) // count) or 1])


class _LabelStats(NamedTuple):
    """Of a column of labels, in the rows that have more than a label."""

    codes: Counter[str]
    """With 0 for each run of digits."""
    most_words: int
    longest: int
    traits: list[set[bool]]
    """For each of `_TRAITS`: whether some usual labels have it, and whether some lack it."""
    repeats: bool


class RowProfile:
    def __init__(self, raw: RawRows) -> None:
        self.raw, self.count = raw, len(raw.widths)
        self.head = min(self.count, HEAD_ROWS)
        self.filled = np.zeros(self.count, np.int16)
        for column in raw.columns:
            self.filled += column.filled()
        gaps = np.flatnonzero(np.diff(raw.row_numbers) > 1) + 1
        double_spaced = len(gaps) > max(self.count * _DOUBLE_SPACED, 3)
        self.after_gaps = gaps[:0] if double_spaced else gaps
        sample = _spread(range(self.count), HEAD_ROWS)
        later = sorted(self.filled[sample[len(sample) // 2 :]].tolist())
        self.usual: int = later[len(later) * 3 // 4]  # the upper quartile
        """How many cells a row of data fills."""
        seen = np.array([*range(self.head), *sample])
        used = [at for at, column in enumerate(raw.columns) if column.take(seen).filled().any()]
        half = COLUMNS_EXAMINED // 2
        self.examined = sorted({*used[:half], *used[-half:]})
        self._rows: dict[int, dict[int, str]] = {}
        self._counts: dict[int, Counter[str]] = {}
        self._stats: dict[int, _LabelStats] = {}
        full = [row for row in sample if self.filled[row] > self.usual / 2]
        self.column_types = self.types_in(_spread(full[len(full) // 2 :], _BODY_ROWS))
        self.numeric = [at for at, held in self.column_types.items() if held in NUMERIC]
        """The columns that hold numbers or dates."""

    def fetch(self, rows: Iterable[int]) -> None:
        """Decode many rows at once, which is quicker than one by one."""
        wanted = np.array([row for row in rows if row not in self._rows], np.intp)
        columns = [self.raw.columns[at].take(wanted).texts() for at in self.examined]
        for row, texts in zip(wanted.tolist(), zip(*columns, strict=True), strict=True):
            pairs = zip(self.examined, map(trim_cell, texts), strict=True)
            self._rows[row] = {at: text for at, text in pairs if text}

    def cells(self, row: int) -> dict[int, str]:
        """The row's cells that are not empty, by column, in the columns examined."""
        if row not in self._rows:
            self.fetch(range(row, min(row + _ROWS_AHEAD, self.count)))
        return self._rows[row]

    def cell_types(self, row: int) -> dict[int, CellType]:
        found = {at: type_of(text) for at, text in self.cells(row).items()}
        return {at: held for at, held in found.items() if held != "nothing"}

    def types_in(self, rows: list[int] | range) -> dict[int, CellType]:
        """What each column mostly holds in these rows."""
        self.fetch(rows)
        votes = Counter(pair for row in rows for pair in self.cell_types(row).items())
        column_types: dict[int, CellType] = {}
        for at in sorted({at for at, _ in votes}):
            number, date = votes[at, "number"], votes[at, "date"]
            value: CellType = "date" if date > number else "number"
            column_types[at] = "word" if votes[at, "word"] > number + date else value
        return column_types

    def first_text(self, row: int) -> str:
        return next(iter(self.cells(row).values()), "")

    def whole_row(self, row: int) -> list[str]:
        return [trim_cell(column.text(row)) for column in self.raw.columns]

    def follows_gap(self, row: int) -> bool:
        numbers = self.raw.row_numbers
        return bool(len(self.after_gaps) and row and numbers[row] > numbers[row - 1] + 1)

    def words_and_values(self, row: int) -> tuple[list[str], list[str]]:
        """What the row has in the columns that hold numbers or dates."""
        cells, cell_types = self.cells(row), self.cell_types(row)
        numeric = [at for at in self.numeric if at in cell_types]
        words = [cells[at] for at in numeric if cell_types[at] == "word"]
        return words, [cells[at] for at in numeric if cell_types[at] != "word"]

    def has_values(self, row: int) -> bool:
        """Whether the row has a number or a date where its column has them."""
        return any(self.cell_types(row).get(at) == self.column_types[at] for at in self.numeric)

    def labels(self, row: int) -> list[int]:
        """The other columns in which the row has something."""
        return [at for at in self.cell_types(row) if at not in self.numeric]

    def counts(self, column: int) -> Counter[str]:
        if column not in self._counts:
            texts = self.raw.columns[column].take(slice(_ROWS_COUNTED)).texts()
            self._counts[column] = Counter(filter(None, map(trim_cell, texts)))
        return self._counts[column]

    def recurs(self, row: int, column: int) -> bool:
        own = 1 if row < _ROWS_COUNTED else 0
        return self.counts(column)[self.cells(row).get(column, "")] > own

    def _stats_of(self, column: int) -> _LabelStats:
        if column not in self._stats:
            filled = self.filled[:_ROWS_COUNTED]
            rows = np.flatnonzero(filled >= max(np.median(filled), 2))[1:]
            texts = Counter(filter(None, self.raw.columns[column].take(rows).texts()))
            singles = sum(count == 1 for count in texts.values())
            repeats = singles <= min(texts.total() / 3, _MOST_SINGLES)
            usual = [text for text in texts if not repeats or texts[text] > 1]
            self._stats[column] = _LabelStats(
                Counter(_DIGITS.sub("0", text) for text in texts if _DIGITS.search(text)),
                max((len(text.split()) for text in usual), default=0),
                max(map(len, usual), default=0),
                [{*map(bool, map(has, usual))} for has in _TRAITS],
                repeats,
            )
        return self._stats[column]

    def is_familiar(self, row: int, column: int) -> bool:
        """Whether the cell recurs in its column, or does so but for its digits, as S7 and S12."""
        code = _DIGITS.sub("0", self.cells(row)[column])
        return self.recurs(row, column) or self._stats_of(column).codes[code] > 1

    def novelty(self, row: int, column: int) -> int:
        """The signs that a word does not belong in its column."""
        if self.is_familiar(row, column):
            return 0
        if column in self.numeric:
            return DECISIVE
        text, stats = self.cells(row)[column], self._stats_of(column)
        more_words = len(text.split()) - stats.most_words
        longer = (more_words > 0 or len(text) > 2 * stats.longest) + (more_words >= NAME_WORDS)
        traits = zip(_TRAITS.items(), stats.traits, strict=True)
        unusual = sum(weight for (has, weight), seen in traits if seen == {not has(text)})
        return min(stats.repeats + longer + unusual, DECISIVE)

    @cached_property
    def without_values(self) -> Indices:
        """The rows where no column of numbers or dates seems to hold one, by its first letter."""
        columns = [self.raw.columns[at] for at in self.numeric[:_COLUMNS_SCANNED]]
        if not columns:
            return np.flatnonzero(self.filled == 1)
        rows = np.flatnonzero(~columns[0].starts_like_number())
        for column in columns[1:]:
            rows = rows[~column.take(rows).starts_like_number()]
        return rows
