"""What a file's data rows look like, so that other rows can be told from them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from tabtrain.tables.reading.cells import Indices, RawRows
from tabtrain.tables.reading.formats import DECIMAL_MARKS
from tabtrain.tables.reading.values.grouping import shape_of
from tabtrain.tables.reading.values.measures import looks_measured, may_be_measured
from tabtrain.tables.reading.values.numerals import split_numeral
from tabtrain.tables.reading.values.words import NO_CONTENT_WORDS, trim_cell, word_key

Content = Literal["nothing", "word", "number", "date"]
VALUES = ("number", "date")
HEAD_ROWS = 100
DECISIVE = 3
"""So many signs show that a row is not data."""
_COLUMNS_EXAMINED = 60
_BODY_ROWS = 16
_ROWS_COUNTED = 1000
_DIGITS = re.compile("[0-9]+")
# What each counts for, if a cell is alone in its column in having or lacking it.
_TRAITS: dict[Callable[[str], object], int] = {
    re.compile(r"^\W|: |[：。]|(?:[:?]|\w{4}\.)$").search: DECISIVE,  # punctuated as a remark is
    _DIGITS.search: 1,
    str.islower: 1,
}


@lru_cache(maxsize=4096)
def _content_of_shape(shape: str) -> Content:
    if not looks_measured(shape):
        return "nothing" if may_be_measured(shape) else "word"  # 5k may be a name or a number
    return "number" if any(split_numeral(shape, mark) for mark in DECIMAL_MARKS) else "date"


def content_of(text: str) -> Content:
    if word_key(text) in NO_CONTENT_WORDS:
        return "nothing"
    return _content_of_shape(shape_of(text)[:-1]) if len(text) < 100 else "word"


def _spread(items: list[int] | range, count: int) -> list[int]:
    return list(items[:: -(-len(items) // count) or 1])


class _Habits(NamedTuple):
    """Of a column of labels, in the rows that have more than a label."""

    codes: Counter[str]
    """With 0 for each run of digits."""
    most_words: int
    longest: int
    traits: list[set[bool]]
    repeats: bool


class Survey:
    def __init__(self, raw: RawRows) -> None:
        self.raw, self.count = raw, len(raw.widths)
        self.head = min(self.count, HEAD_ROWS)
        self.filled = np.zeros(self.count, np.int16)
        for column in raw.columns:
            self.filled += column.filled()
        gaps = np.flatnonzero(np.diff(raw.row_numbers) > 1) + 1
        double_spaced = len(gaps) > max(self.count * 0.8, 3)
        self.after_gaps = gaps[:0] if double_spaced else gaps
        sample = _spread(range(self.count), HEAD_ROWS)
        later = sorted(self.filled[sample[len(sample) // 2 :]].tolist())
        self.usual: int = later[len(later) * 3 // 4]
        seen = np.array([*range(self.head), *sample])
        used = [at for at, column in enumerate(raw.columns) if column.take(seen).filled().any()]
        half = _COLUMNS_EXAMINED // 2
        self.examined = sorted({*used[:half], *used[-half:]})
        self._rows: dict[int, dict[int, str]] = {}
        self._counts: dict[int, Counter[str]] = {}
        self._habits: dict[int, _Habits] = {}
        full = [row for row in sample if self.filled[row] > self.usual / 2]
        self.profile = self.profile_of(_spread(full[len(full) // 2 :], _BODY_ROWS))
        self.typed = [at for at, content in self.profile.items() if content in VALUES]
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
            self.fetch(range(row, min(row + 8, self.count)))
        return self._rows[row]

    def contents(self, row: int) -> dict[int, Content]:
        found = {at: content_of(text) for at, text in self.cells(row).items()}
        return {at: content for at, content in found.items() if content != "nothing"}

    def profile_of(self, rows: list[int] | range) -> dict[int, Content]:
        """What each column mostly holds in these rows."""
        self.fetch(rows)
        votes = Counter(pair for row in rows for pair in self.contents(row).items())
        profile: dict[int, Content] = {}
        for at in sorted({at for at, _ in votes}):
            number, date = votes[at, "number"], votes[at, "date"]
            value: Content = "date" if date > number else "number"
            profile[at] = "word" if votes[at, "word"] > number + date else value
        return profile

    def first_text(self, row: int) -> str:
        return next(iter(self.cells(row).values()), "")

    def whole_row(self, row: int) -> list[str]:
        return [trim_cell(column.text(row)) for column in self.raw.columns]

    def follows_gap(self, row: int) -> bool:
        numbers = self.raw.row_numbers
        return bool(len(self.after_gaps) and row and numbers[row] > numbers[row - 1] + 1)

    def words_and_values(self, row: int) -> tuple[list[str], list[str]]:
        """What the row has in the columns that hold numbers or dates."""
        cells, contents = self.cells(row), self.contents(row)
        typed = [at for at in self.typed if at in contents]
        words = [cells[at] for at in typed if contents[at] == "word"]
        return words, [cells[at] for at in typed if contents[at] != "word"]

    def has_values(self, row: int) -> bool:
        """Whether the row has a number or a date where its column has them."""
        return any(self.contents(row).get(at) == self.profile[at] for at in self.typed)

    def labels(self, row: int) -> list[int]:
        """The other columns in which the row has something."""
        return [at for at in self.contents(row) if at not in self.typed]

    def counts(self, column: int) -> Counter[str]:
        if column not in self._counts:
            texts = self.raw.columns[column].take(slice(_ROWS_COUNTED)).texts()
            self._counts[column] = Counter(filter(None, map(trim_cell, texts)))
        return self._counts[column]

    def recurs(self, row: int, column: int) -> bool:
        own = 1 if row < _ROWS_COUNTED else 0
        return self.counts(column)[self.cells(row).get(column, "")] > own

    def _habits_of(self, column: int) -> _Habits:
        if column not in self._habits:
            filled = self.filled[:_ROWS_COUNTED]
            rows = np.flatnonzero(filled >= max(np.median(filled), 2))[1:]
            texts = Counter(filter(None, self.raw.columns[column].take(rows).texts()))
            singles = sum(count == 1 for count in texts.values())
            repeats = singles <= min(texts.total() / 3, 8)
            usual = [text for text in texts if not repeats or texts[text] > 1]
            self._habits[column] = _Habits(
                Counter(_DIGITS.sub("0", text) for text in texts if _DIGITS.search(text)),
                max((len(text.split()) for text in usual), default=0),
                max(map(len, usual), default=0),
                [{*map(bool, map(has, usual))} for has in _TRAITS],
                repeats,
            )
        return self._habits[column]

    def is_familiar(self, row: int, column: int) -> bool:
        """Whether the cell recurs in its column, or does so but for its digits, as S7 and S12."""
        code = _DIGITS.sub("0", self.cells(row)[column])
        return self.recurs(row, column) or self._habits_of(column).codes[code] > 1

    def strangeness(self, row: int, column: int) -> int:
        """The signs that a word does not belong in its column."""
        if self.is_familiar(row, column):
            return 0
        if column in self.typed:
            return DECISIVE
        text, habits = self.cells(row)[column], self._habits_of(column)
        more_words = len(text.split()) - habits.most_words
        longer = (more_words > 0 or len(text) > 2 * habits.longest) + (more_words > 3)
        traits = zip(_TRAITS.items(), habits.traits, strict=True)
        unusual = sum(weight for (has, weight), seen in traits if seen == {not has(text)})
        return min(habits.repeats + longer + unusual, DECISIVE)

    @cached_property
    def without_values(self) -> Indices:
        """The rows where no column of numbers or dates seems to hold one, by its first letter."""
        columns = [self.raw.columns[at] for at in self.typed[:8]]
        if not columns:
            return np.flatnonzero(self.filled == 1)
        rows = np.flatnonzero(~columns[0].starts_like_number())
        for column in columns[1:]:
            rows = rows[~column.take(rows).starts_like_number()]
        return rows
