"""Which columns are the time, the series' keys and the target, or the questions that settle it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.time_index import MOST, Doubt, TimeIndex, time_index_of
from tabtrain.forecasting.series.time_parts import with_part
from tabtrain.numbers import show_figures
from tabtrain.tables.table import Column
from tabtrain.words import quoted

_MOST_LABEL_COLUMNS = 8  # that are tried as the series' names
_MOST_ANSWERS = 8  # as buttons; the option names any other
_SAMPLED = 1000  # rows
_HAS_DUPLICATES = 0.9  # distinct times for each row, below which rows must differ in something else
_NEARLY_ALL = 0.95  # a week can lie in two years
_SHORTEST_SERIES = 0.3  # of all the times, on average; with fewer, a key is nearer a row's own name
_UNIQUE = 0.99  # of the rows are alone in their series at their time; the rest are slips


def factorize(columns: Sequence[Array], rows: int) -> Array:
    """One number for each combination of values, counted from 0."""
    codes = np.zeros(rows, np.int64)
    for values in columns:
        distinct, own = np.unique(values, return_inverse=True)
        codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1]
    return codes


def _follows_from(coarse: TimeIndex, fine: TimeIndex) -> bool:
    """As a year follows from a date, or a period's end from its start."""
    known = np.isfinite(coarse.times + fine.times)
    pairs = np.unique(fine.times[known] + 1j * coarse.times[known])
    steps = np.diff(pairs)
    return not len(steps) or bool(np.mean((steps.real > 0) & (steps.imag >= 0)) >= _NEARLY_ALL)


def _independent(indexes: Sequence[TimeIndex]) -> list[TimeIndex]:
    """The finest first, without those that date few rows or say nothing more."""
    dated = {each: np.isfinite(each.times).sum() for each in indexes}
    kept: list[TimeIndex] = []
    for index in sorted(indexes, key=lambda e: (-len(e.instants), -len(e.columns), e.instants[0])):
        is_dated = 2 * dated[index] > max(dated.values())
        if is_dated and not any(_follows_from(index, each) for each in kept):
            kept.append(index)
    return kept


def _finest(
    index: TimeIndex, parts: Sequence[Column], values: Array, options: ForecastOptions
) -> list[TimeIndex]:
    """The times that the parts make of it, and of those the least in doubt."""
    has_room = len(index.instants) < _HAS_DUPLICATES * len(index.times)
    free = [part for part in parts if has_room and part.name not in index.columns]
    finer = [each for part in free for each in with_part(index, part, values, options)]
    finest = _independent([e for each in finer for e in _finest(each, parts, values, options)])
    return [e for e in finest if e.doubt == min(each.doubt for each in finest)] or [index]


def _ask(text: str, answers: Sequence[Alternative]) -> Question:
    rest = Alternative("another column", dict.fromkeys(answers[0].options))
    return Question(text, [*answers[:_MOST_ANSWERS], rest][: len(answers)])


def _candidates(
    alone: Sequence[TimeIndex], columns: Sequence[Column], values: Array, options: ForecastOptions
) -> list[TimeIndex]:
    """The times that the values bear out, each with the parts that complete it."""
    named = [each for each in alone if each.columns == (options.time,)]
    whole = [each for each in named if each.style != "count" and each.doubt != Doubt.LIKELY]
    # Uneven years, such as two and a mistyped one, are borne out by their months.
    sure, uneven = ([e for e in alone if e.doubt == doubt] for doubt in (Doubt.SURE, Doubt.OPEN))
    bases = whole or _independent(sure or uneven)
    finest = [each for base in bases for each in _finest(base, columns, values, options)]
    indexes = [each for each in _independent(finest) if whole or each not in uneven]
    if options.time:
        return indexes if whole else [e for e in indexes if options.time in e.columns][:1] or named
    # Years beside a finer date are an attribute, such as a model year.
    if indexes and indexes[0].style == "date":
        indexes = [each for each in indexes if each.style == "date"]
    yearless = [each for each in alone if each.doubt == Doubt.LIKELY and each.is_even]
    return [each for each in indexes if len(each.instants) > 1] or yearless


def find_time(
    columns: Sequence[Column], options: ForecastOptions
) -> tuple[list[TimeIndex], list[Assumption | Question]]:
    """The time, or else the candidates and a question."""
    free = [each for each in columns if each.name not in (options.target, *(options.by or ()))]
    alone = [index for column in free if (index := time_index_of(column, options))]
    # Until the target is known, the numbers that vary most stand in for it.
    numbers = [e.values for e in columns if e.kind == "number" and options.target in (None, e.name)]
    values = max(numbers, key=lambda e: len(np.unique(e[:_SAMPLED])), default=columns[0].values)
    indexes = sorted(_candidates(alone, free, values, options), key=lambda e: np.ptp(e.instants))
    is_open = any(each.doubt == Doubt.OPEN and len(each.columns) > 1 for each in indexes)
    text, is_settled = "Which column is the time?", len(indexes) == 1 and not is_open
    if not indexes:
        indexes = [each for each in alone if each.is_even or each.style != "count"]
        indexes.sort(key=lambda each: -len(each.instants))
        text = "No column holds dates or years for certain. Which one counts the periods?"
        if options.time:
            text = f"Column {quoted(options.time)} cannot be the time. Which one is?"
        elif len(indexes) == 1 and len(columns) == 2:
            is_settled = indexes[0].doubt == Doubt.SURE or len(indexes[0].instants) == len(values)
    if not indexes:
        raise TabtrainError(
            "No column holds dates or years, and the columns' names are not periods either. "
            "Add a column that counts the periods, or name it",
            Option("time"),
            ".",
        )
    ends = [
        e.columns[-1] for e in indexes if e.doubt in (Doubt.LIKELY, Doubt.OPEN) and e.columns[1:]
    ]
    apart = [Alternative(f"use {quoted(e)} to tell series apart", {"by": e}) for e in ends]
    if not is_settled:
        at = -1 if len({each.columns[0] for each in indexes}) == 1 else 0
        spans = [" to ".join(map(each.spell, each.instants[[0, -1]])) for each in indexes]
        answers = [
            Alternative(f"{each.name}, from {span}", {"time": each.columns[at]})
            for each, span in zip(indexes, spans, strict=True)
        ]
        return indexes, [_ask(text, answers + apart)]
    dates = [e for e in alone if (e.doubt, e.style) == (Doubt.SURE, "date") and len(e.instants) > 1]
    others = [e for e in dates if e.columns[0] not in indexes[0].columns and not options.time]
    changes = [Alternative(f"use {each.name}", {"time": each.columns[0]}) for each in others]
    reasons = (
        ("time", "the rows follow on from one period to the next", apart),
        ("time column", "the other dates follow from it, or are mostly missing", changes),
    )
    decision = f"The time is {indexes[0].name}"
    notes = [Assumption(topic, decision, why, *each) for topic, why, each in reasons if each]
    return indexes, [*notes, *indexes[0].notes]


def is_label(column: Column) -> bool:
    if column.kind == "number":
        return not column.missing and bool(np.all(column.values % 1 == 0))
    return column.kind != "date"


def find_series_keys(columns: Sequence[Column], times: Array) -> tuple[str, ...]:
    """The fewest columns that leave one row to a series at a time, in series of some length."""
    rows, instants = len(times), factorize([times], len(times))
    if instants.max() + 1 > _HAS_DUPLICATES * rows:
        return ()
    labels = sorted(filter(is_label, columns), key=lambda column: column.kind == "number")
    coded = {each.name: factorize([each.values], rows) for each in labels[:_MOST_LABEL_COLUMNS]}
    for size in (1, 2, 3):
        for names in combinations(coded, size):
            if np.prod([coded[name].max() + 1.0 for name in names]) * (instants.max() + 1) < rows:
                continue
            series = factorize([coded[name] for name in names], rows)
            is_long = rows / (series.max() + 1) >= max(_SHORTEST_SERIES * (instants.max() + 1), 2)
            if is_long and factorize([series, instants], rows).max() + 1 >= _UNIQUE * rows:
                return names
    return ()


def _is_amount(column: Column, times: Array) -> bool:
    """Not a constant, a flag, a time of day, or a count of the rows, weekdays or months."""
    order = np.lexsort((column.values, times))
    steps, is_later = np.diff(column.values[order]), np.diff(times[order]) > 0
    distinct = np.unique(column.values[~column.is_missing])
    counts_rows = len(distinct) == len(times) and (np.diff(distinct) == 1).all()
    counts_time = not steps[~is_later].any() and np.sum(steps == 1) >= MOST * np.sum(steps != 0)
    return len(distinct) > 2 and not (counts_rows or counts_time or column.format.clock)


def find_target(
    columns: Sequence[Column], times: Array, wanted: str | None
) -> tuple[str, list[Assumption | Question]]:
    """`wanted` is the user's choice, which holds no numbers."""
    numbers = [each for each in columns if each.kind == "number" and each.missing < len(times)]
    cause = f"Column {quoted(wanted)} does not hold numbers. " if wanted else ""
    if not numbers:
        raise TabtrainError(f"{cause}Besides the time, no column holds numbers to forecast.")
    amounts = [e for e in numbers if len(numbers) == 1 or _is_amount(e, times)] or numbers
    latest = times == np.nanmax(times)
    awaited = [e for e in amounts if e.is_missing[latest].all() and 2 * e.missing < len(times)]
    likeliest, *others = dict.fromkeys([*awaited[::-1], *amounts[::-1]])
    if wanted or (others and len(awaited) != 1):
        means = {e.name: show_figures(np.nanmean(e.values)) for e in (likeliest, *others)}
        answers = [
            Alternative(f"{quoted(name)}, which averages {mean}", {"target": name})
            for name, mean in means.items()
        ]
        return likeliest.name, [_ask(f"{cause}Which column should be forecast?", answers)]
    changes = [Alternative(f"forecast {quoted(e.name)}", {"target": e.name}) for e in others]
    decision, why = f"{quoted(likeliest.name)} is forecast", "the latest rows leave only it empty"
    notes = [Assumption("target", decision, why, *changes[:_MOST_ANSWERS])] if others else []
    return likeliest.name, [*notes]
