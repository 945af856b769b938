"""One encoder for each kind of column: what a model learns of it, and which sources it gives."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.features.feature_list import FeatureList
from tabtrain.tables.features.free_text import is_free_text
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Levels, Measures, Source
from tabtrain.tables.parsing.formats import Kind
from tabtrain.tables.predicting.features import CALENDAR_LEVELS, Calendar, CalendarUnit
from tabtrain.tables.predicting.inputs import Input, cell_rows
from tabtrain.tables.predicting.text import Vocabulary
from tabtrain.tables.table import Column

# Of one category and of all together. The commonest are kept, which bounds the model file.
_MOST_LEVELS, _MOST_LEVELS_IN_ALL = 10_000, 400_000
# A cycle can only be told from a trend once it has come round again.
_LEAST_DAYS: dict[CalendarUnit, int] = {"weekday": 14, "month": 400, "hour": 2}


class Encoder(Protocol):
    def learn(self, column: Column, rows: Array, most_levels: int) -> Input:
        """What the training rows say about a column."""

    def sources(self, problem: Problem, at: int, found: FeatureList) -> list[Source]:
        """What learners can use of the input at this position. Derived rows go into `found`."""


class NumberEncoder:
    def learn(self, column: Column, rows: Array, most_levels: int) -> Input:
        values = column.values.take(rows)
        values = values[~np.isnan(values)]
        if not len(values):
            return Input(column.name, column.format)
        middle = np.partition(values, len(values) // 2)[len(values) // 2]
        low, high = float(values.min()), float(values.max())
        return Input(column.name, column.format, low=low, high=high, typical=float(middle))

    def sources(self, problem: Problem, at: int, found: FeatureList) -> list[Source]:
        return [Measures(at, problem.cells[at])]


class DateEncoder(NumberEncoder):
    """A number of days, and the parts of the calendar that the training rows go round."""

    def sources(self, problem: Problem, at: int, found: FeatureList) -> list[Source]:
        each, sources = problem.inputs[at], super().sources(problem, at, found)
        for unit, count in CALENDAR_LEVELS.items():
            if each.high - each.low >= _LEAST_DAYS[unit] and problem.rows >= 5 * count:
                part = Calendar(at, unit)
                values = part.derive(problem.cells)
                if np.fmin.reduce(values) < np.fmax.reduce(values):
                    row = len(problem.cells) + len(found.calendar)
                    found.calendar += (part,)
                    sources.append(Levels(row, values, count, in_order=True))
        return sources


class CategoryEncoder:
    def learn(self, column: Column, rows: Array, most_levels: int) -> Input:
        counts, spellings = np.bincount(column.values.take(rows) + 1), ("", *column.levels)
        seen = np.flatnonzero(counts)
        seen = np.sort(seen[np.argsort(-counts[seen], kind="stable")[:most_levels]])
        seen = np.roll(seen, -1) if seen[0] == 0 else seen  # empty is never the reference level
        levels = tuple(spellings[at] for at in seen)
        return Input(column.name, column.format, levels, typical=float(counts[seen].argmax()))

    def sources(self, problem: Problem, at: int, found: FeatureList) -> list[Source]:
        return [Levels(at, problem.cells[at], len(problem.inputs[at].levels))]


class OrderedEncoder:
    """A category whose levels the user put in order. They count as 1, 2, 3 and so on."""

    def __init__(self, order: Sequence[str]) -> None:
        self._order = tuple(order)

    def learn(self, column: Column, rows: Array, most_levels: int) -> Input:
        count = len(self._order)
        return Input(column.name, column.format, self._order, True, 1, count, (count + 1) // 2)

    def sources(self, problem: Problem, at: int, found: FeatureList) -> list[Source]:
        return [Measures(at, problem.cells[at])]


class TextEncoder:
    """Free text, as the scores of a model of its words."""

    def learn(self, column: Column, rows: Array, most_levels: int) -> Input:
        """The vocabulary depends on the target, so `with_vocabularies` fills it in afterwards."""
        blank = Vocabulary((), np.empty(0), np.empty((0, 1)))
        return Input(column.name, column.format, vocabulary=blank)

    def sources(self, problem: Problem, at: int, found: FeatureList) -> list[Source]:
        return [Measures(row, problem.cells[row]) for row in cell_rows(problem.inputs)[at]]


_BY_KIND: dict[Kind, Encoder] = {
    "number": NumberEncoder(),
    "date": DateEncoder(),
    "category": CategoryEncoder(),
    "text": CategoryEncoder(),
}


def encoder_for(column: Column, order: Sequence[str] | None) -> Encoder:
    if order is not None:
        return OrderedEncoder(order)
    return TextEncoder() if is_free_text(column) else _BY_KIND[column.kind]


def encoder_of(each: Input) -> Encoder:
    """The encoder that learned this input."""
    if each.ordered:
        return OrderedEncoder(each.levels)
    return TextEncoder() if each.vocabulary else _BY_KIND[each.format.kind]


def find_sources(problem: Problem) -> tuple[FeatureList, list[Source]]:
    """Every input's sources, in the order of their rows, and an empty list for their features."""
    found, sources = FeatureList(logs=problem.logs), []
    for at, each in enumerate(problem.inputs):
        sources += encoder_of(each).sources(problem, at, found)
    logged = {log.source for log in problem.logs}
    sources = [each for each in sources if each.row not in logged]
    for row, log in enumerate(problem.logs, len(problem.cells) + len(found.calendar)):
        sources.append(Measures(row, log.derive(problem.cells), log))
    return found, sorted(sources, key=lambda source: source.row)


def learn_input(column: Column, rows: Array, order: Sequence[str] | None, inputs: int = 1) -> Input:
    """What the training rows say about a column, which is one of this many inputs."""
    most_levels = min(_MOST_LEVELS, _MOST_LEVELS_IN_ALL // inputs)
    return encoder_for(column, order).learn(column, rows, most_levels)
