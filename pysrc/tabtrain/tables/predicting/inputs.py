"""A model's input columns, and how their raw values become cells.

Cells are a float64 array of shape (inputs, rows): numbers as they are, dates as days since 1970,
categories as positions among the levels, free text as a score, and NaN for what is empty or
unknown. With three or more classes a text has a score for each, in more rows after the inputs.
"""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.parsing.scalars import (
    in_other_unit,
    read_category,
    read_measure,
    spell_value,
)
from tabtrain.tables.predicting.text import Vocabulary
from tabtrain.words import quoted, some_of

FINE, EMPTY, UNSEEN, OUTSIDE, OTHER_UNIT = range(5)
FLAG_WORDS = (
    "",
    "is empty",
    "has a value not learned in training",
    "is outside the training range",
    "is in another currency or unit than in training",
)


@dataclass(frozen=True)
class Input:
    name: str
    format: ColumnFormat
    levels: tuple[str, ...] = ()
    """Spelled as in the training table. "" is the level of empty cells, if there were any."""
    ordered: bool = False
    """Whether a level's position, counting from 1, is used as one number."""
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    """The training rows' median cell, or their commonest level's."""
    vocabulary: Vocabulary | None = None
    """Set for free text."""

    @property
    def is_measure(self) -> bool:
        return self.format.kind in ("number", "date")

    @property
    def has_levels(self) -> bool:
        return not self.is_measure and not self.vocabulary

    @property
    def is_category(self) -> bool:
        return self.has_levels and not self.ordered

    @cached_property
    def positions(self) -> dict[str | None, int]:
        """Each level's cell, by its `category_key`."""
        keys = (read_category(level, self.format) for level in self.levels)
        return {key: position for position, key in enumerate(keys, self.ordered)}

    @property
    def empty(self) -> float:
        """The cell of an empty value."""
        return self.positions.get(None, math.nan)

    @property
    def void(self) -> float:
        """The cell that says no more than NaN does. A text without a known word scores 0."""
        return 0.0 if self.vocabulary else self.empty

    def read(self, values: Iterable[object]) -> tuple[Array, Array]:
        """Raw values as cells, and a flag for each. A text's cells are in shape (scores, rows)."""
        if self.vocabulary:
            return self._read_texts(self.vocabulary, values)
        if self.is_measure:
            values = list(values)
            cells = np.array([read_measure(value, self.format) for value in values], np.float64)
            flags = self.flag_measures(cells)
            unread = np.flatnonzero(flags == EMPTY).tolist()
            flags[[at for at in unread if in_other_unit(values[at], self.format)]] = OTHER_UNIT
            return cells, flags
        keys = [read_category(value, self.format) for value in values]
        cells = np.array([self.positions.get(key, math.nan) for key in keys], np.float64)
        flags = np.where([key is None for key in keys], EMPTY, np.isnan(cells) * UNSEEN)
        return cells, flags.astype(np.uint8)

    def _read_texts(self, vocabulary: Vocabulary, values: Iterable[object]) -> tuple[Array, Array]:
        texts = [spell_value(value) for value in values]
        empty = np.array([read_category(text, self.format) is None for text in texts], bool)
        cells, known = vocabulary.scores(texts)
        cells[:, empty] = math.nan
        return cells, np.select([empty, ~known], [EMPTY, UNSEEN]).astype(np.uint8)

    def flag_measures(self, cells: Array) -> Array:
        flags = np.zeros(len(cells), np.uint8)
        flags[np.isnan(cells)] = EMPTY
        flags[(cells < self.low) | (cells > self.high)] = OUTSIDE
        return flags


def cell_rows(inputs: Sequence[Input]) -> list[list[int]]:
    """For each input, the rows of cells that hold it. The first is its own position."""
    rows, end = [], len(inputs)
    for at, each in enumerate(inputs):
        more = each.vocabulary.weights.shape[1] - 1 if each.vocabulary else 0
        rows.append([at, *range(end, end + more)])
        end += more
    return rows


def blank_cells(inputs: Sequence[Input], rows: int) -> tuple[Array, Array]:
    """Room for cells, and for their flags."""
    cells = np.empty((sum(map(len, cell_rows(inputs))), rows))
    return cells, np.empty((len(inputs), rows), np.uint8)


def is_one_row(data: object) -> bool:
    """A dict of single values, or a pandas Series."""
    if not isinstance(data, Mapping):
        return hasattr(data, "items") and getattr(data, "ndim", None) == 1
    return all(isinstance(each, str) or not isinstance(each, Sized) for each in data.values())


def match_names(inputs: Sequence[Input], names: Iterable[str]) -> list[str]:
    """For each input, the given name that means it. Case and spacing may differ."""
    exact, wanted = dict.fromkeys(names), {each.name for each in inputs}
    loose = {name_key(name): name for name in exact if name not in wanted}
    found = {e.name: e.name if e.name in exact else loose.get(name_key(e.name)) for e in inputs}
    if absent := [name for name, match in found.items() if match is None]:
        listed = some_of([*map(quoted, absent)], 10)
        raise TabtrainError(
            f"The model needs the missing column{'s' * (len(absent) > 1)} {listed}. "
            "Add each under that name; its cells may be empty."
        )
    return [match for match in found.values() if match is not None]


def read_rows(inputs: Sequence[Input], rows: Sequence[Mapping[str, Any]]) -> tuple[Array, Array]:
    """Rows of raw values as cells, and their flags."""
    rows = [{str(name): value for name, value in row.items()} for row in rows]
    matches = {names: match_names(inputs, names) for names in set(map(tuple, rows))}
    ordered = [[row[name] for name in matches[tuple(row)]] for row in rows]
    cells, flags = blank_cells(inputs, len(rows))
    for at, (each, own) in enumerate(zip(inputs, cell_rows(inputs), strict=True)):
        try:
            cells[own], flags[at] = each.read(row[at] for row in ordered)
        except TabtrainError as error:
            raise TabtrainError(f"In column {each.name!r}, {error}") from None
    return cells, flags
