"""Encoding each kind of column: what a model learns of it, and which sources it gives."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.features.feature_list import FeatureList
from tabtrain.tables.features.free_text import is_free_text
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Levels, Measures, Source
from tabtrain.tables.predicting.features import CALENDAR_LEVELS, Calendar, CalendarUnit
from tabtrain.tables.predicting.inputs import Input, cell_rows
from tabtrain.tables.predicting.text import Vocabulary
from tabtrain.tables.table import Column

# Of one category and of all together. The commonest are kept, which bounds the model file.
_MOST_LEVELS, _MOST_LEVELS_IN_ALL = 10_000, 400_000
# A cycle can only be told from a trend once it has come round again.
_LEAST_DAYS: dict[CalendarUnit, int] = {"weekday": 14, "month": 400, "hour": 2}
_LEAST_ROWS_PER_LEVEL = 5  # of a calendar part, on average


def learn_input(column: Column, rows: Array, order: Sequence[str] | None, inputs: int = 1) -> Input:
    """What the training rows say about a column, which is one of this many inputs."""
    if order is not None:  # ordinal encoding: the levels count as 1, 2, 3 and so on
        count = len(order)
        return Input(column.name, column.format, tuple(order), True, 1, count, (count + 1) // 2)
    if is_free_text(column):  # its vocabulary depends on the target, so `with_vocabularies` fits it
        blank = Vocabulary((), np.empty(0), np.empty((0, 1)))
        return Input(column.name, column.format, vocabulary=blank)
    if column.kind in ("number", "date"):
        return _learn_measure(column, rows)
    return _learn_category(column, rows, min(_MOST_LEVELS, _MOST_LEVELS_IN_ALL // inputs))


def _learn_measure(column: Column, rows: Array) -> Input:
    values = column.values.take(rows)
    values = values[~np.isnan(values)]
    if not len(values):
        return Input(column.name, column.format)
    middle = np.partition(values, len(values) // 2)[len(values) // 2]
    low, high = float(values.min()), float(values.max())
    return Input(column.name, column.format, low=low, high=high, typical=float(middle))


def _learn_category(column: Column, rows: Array, most_levels: int) -> Input:
    counts, spellings = np.bincount(column.values.take(rows) + 1), ("", *column.levels)
    seen = np.flatnonzero(counts)
    seen = np.sort(seen[np.argsort(-counts[seen], kind="stable")[:most_levels]])
    seen = np.roll(seen, -1) if seen[0] == 0 else seen  # empty is never the reference level
    levels = tuple(spellings[at] for at in seen)
    return Input(column.name, column.format, levels, typical=float(counts[seen].argmax()))


def _calendar_sources(problem: Problem, at: int, found: FeatureList) -> Iterator[Levels]:
    """The parts of the calendar that a date's training rows go round. Each goes into `found`."""
    span = problem.inputs[at].high - problem.inputs[at].low
    for unit, count in CALENDAR_LEVELS.items():
        if span >= _LEAST_DAYS[unit] and problem.rows >= _LEAST_ROWS_PER_LEVEL * count:
            part = Calendar(at, unit)
            values = part.derive(problem.cells)
            if np.fmin.reduce(values) < np.fmax.reduce(values):
                row = len(problem.cells) + len(found.calendar)
                found.calendar += (part,)
                yield Levels(row, values, count, in_order=True)


def find_sources(problem: Problem) -> tuple[FeatureList, list[Source]]:
    """Every input's sources, in the order of their rows, and an empty list for their features."""
    found, sources = FeatureList(logs=problem.logs), list[Source]()
    for each, rows in zip(problem.inputs, cell_rows(problem.inputs), strict=True):
        if each.is_category:
            sources.append(Levels(rows[0], problem.cells[rows[0]], len(each.levels)))
        else:
            sources += [Measures(row, problem.cells[row]) for row in rows]
        if each.format.kind == "date":
            sources += _calendar_sources(problem, rows[0], found)
    logged = {log.source for log in problem.logs}
    sources = [each for each in sources if each.row not in logged]
    for row, log in enumerate(problem.logs, len(problem.cells) + len(found.calendar)):
        sources.append(Measures(row, log.derive(problem.cells), log))
    return found, sorted(sources, key=lambda source: source.row)
