"""Which columns are the time, the series' names and the target, or the questions that settle it."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series.clock import Clock, clock_of, completed
from tabtrain.forecasting.spacing import months_of
from tabtrain.numbers import show_figures
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import Column
from tabtrain.words import listed

_MOST_LABEL_COLUMNS = 8  # that are tried as the series' names
_MOST_ANSWERS = 8
_NEARLY_ALL = 0.95  # a week can lie in two years


def codes_of(columns: Sequence[Array], rows: int) -> Array:
    """One number for each combination of values, counted from 0."""
    codes = np.zeros(rows, np.int64)
    for values in columns:
        distinct, own = np.unique(values, return_inverse=True)
        codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1]
    return codes


def _completions(
    clock: Clock, parts: Sequence[Column], options: ForecastOptions
) -> Iterator[Clock]:
    has_room = len(clock.moments) < 0.9 * len(clock.times)
    free = [part for part in parts if has_room and part.name not in clock.columns]
    finer = [each for part in free if (each := completed(clock, part, options))]
    for each in finer:
        yield from _completions(each, parts, options)
    if not finer:
        yield clock


def _follows_from(coarse: Clock, fine: Clock) -> bool:
    """As a year follows from a date, or a period's end from its start."""
    known = np.isfinite(coarse.times + fine.times)
    pairs = np.unique(fine.times[known] + 1j * coarse.times[known])
    steps = np.diff(pairs)
    return not len(steps) or bool(np.mean((steps.real > 0) & (steps.imag >= 0)) >= _NEARLY_ALL)


def _rivals(clocks: Sequence[Clock]) -> list[Clock]:
    """The finest first, without those that date few rows or say nothing more."""
    dated = {each: np.isfinite(each.times).sum() for each in clocks}
    kept: list[Clock] = []
    for clock in sorted(clocks, key=lambda e: (-len(e.moments), -len(e.columns), e.moments[0])):
        if 2 * dated[clock] > max(dated.values()) and not any(
            _follows_from(clock, e) for e in kept
        ):
            kept.append(clock)
    return kept


def _ask(text: str, option: str, labels: dict[str, str]) -> Question:
    answers = [Alternative(label, {option: name}) for name, label in labels.items()]
    rest = [Alternative("another column", {option: None})] * (len(answers) > _MOST_ANSWERS)
    return Question(text, answers[:_MOST_ANSWERS] + rest)


def _evident(
    alone: Sequence[Clock], columns: Sequence[Column], options: ForecastOptions
) -> list[Clock]:
    """The times that the values bear out, each with the parts that complete it."""
    named = [each for each in alone if each.columns == (options.time,)]
    whole = [each for each in named if each.style != "count" and each.has_years]
    bases = whole or _rivals([each for each in alone if each.evident])
    clocks = _rivals([each for base in bases for each in _completions(base, columns, options)])
    # A month's name is surer than a number from 1 to 12.
    sure = {each.columns[0] for each in clocks if not each.assumes("time")}
    clocks = [each for each in clocks if each.columns[0] not in sure or not each.assumes("time")]
    if options.time:
        return clocks if whole else [e for e in clocks if options.time in e.columns][:1] or named
    # Years beside a finer date are an attribute, such as a model year.
    if clocks and clocks[0].style == "date":
        clocks = [each for each in clocks if each.style == "date"]
    yearless = [each for each in alone if not each.has_years and each.is_even]
    return [each for each in clocks if len(each.moments) > 1] or yearless


def find_clocks(
    columns: Sequence[Column], options: ForecastOptions
) -> tuple[list[Clock], Assumption | Question | None]:
    """The time, or else the candidates and a question."""
    free = [each for each in columns if each.name not in (options.target, *(options.by or ()))]
    alone = [clock for column in free if (clock := clock_of(column, options))]
    clocks = sorted(_evident(alone, free, options), key=lambda each: np.ptp(each.moments))
    text, is_settled = "Which column is the time?", len(clocks) == 1
    if not clocks:
        clocks = [each for each in alone if each.is_even or each.style != "count"]
        clocks.sort(key=lambda each: -len(each.moments))
        text = "No column holds dates or years for certain. Which one counts the periods?"
        if options.time:
            text = f"Column {shorten(options.time)} cannot be the time. Which one is?"
        elif len(clocks) == 1 and len(columns) == 2:
            is_settled = clocks[0].evident or len(clocks[0].moments) == len(clocks[0].times)
    if not clocks:
        raise TabtrainError(
            "No column holds dates or years, and the columns' names are not periods either. "
            "Add a column that counts the periods, or name it",
            Option("time"),
            ".",
        )
    if is_settled:
        others = [
            e.columns[0] for e in alone if e.evident and e.style == "date" and len(e.moments) > 1
        ]
        changes = [
            Alternative(f"use {shorten(e)}", {"time": e})
            for e in others
            if e not in clocks[0].columns
        ]
        decision = f"The time is {listed([*map(shorten, clocks[0].columns)])}"
        why = "the other dates follow from it, or are mostly missing"
        is_chosen = changes and not options.time
        return clocks, Assumption("time column", decision, why, *changes) if is_chosen else None
    shared = set.intersection(*({*each.columns} for each in clocks))
    labels = {
        next((name for name in each.columns if name not in shared), each.columns[0]): (
            f"{listed([*map(shorten, each.columns)])}, from {each.spell(each.moments[0])} "
            f"to {each.spell(each.moments[-1])}"
        )
        for each in clocks
    }
    return clocks, _ask(text, "time", labels)


def is_label(column: Column) -> bool:
    if column.kind == "number":
        return not column.missing and bool(np.all(column.values % 1 == 0))
    return column.kind != "date"


def telling_apart(columns: Sequence[Column], times: Array) -> tuple[str, ...]:
    """The fewest columns that leave one row to a series at a time, in series of some length."""
    rows, moments = len(times), codes_of([times], len(times))
    if moments.max() + 1 > 0.9 * rows:
        return ()
    labels = sorted(filter(is_label, columns), key=lambda column: column.kind == "number")
    coded = {each.name: codes_of([each.values], rows) for each in labels[:_MOST_LABEL_COLUMNS]}
    for size in (1, 2, 3):
        for names in combinations(coded, size):
            if np.prod([coded[name].max() + 1.0 for name in names]) * (moments.max() + 1) < rows:
                continue
            series = codes_of([coded[name] for name in names], rows)
            is_long = rows / (series.max() + 1) >= max(0.3 * (moments.max() + 1), 2)
            if is_long and codes_of([series, moments], rows).max() + 1 >= 0.99 * rows:
                return names
    return ()


def _is_amount(values: Array, months: Array) -> bool:
    """Not a constant, a flag of two values, the rows' numbers, or the time's year or month."""
    if any((values == each).all() for each in (1970 + months // 12, months % 12 + 1)):
        return False
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) > 2 and not (
        len(distinct) == len(values) and (np.diff(distinct) == 1).all()
    )


def find_target(
    columns: Sequence[Column], times: Array, wanted: str | None
) -> tuple[str, Assumption | Question | None]:
    """`wanted` is the user's choice, which holds no numbers."""
    numbers = [each for each in columns if each.kind == "number" and each.missing < len(times)]
    cause = f"Column {shorten(wanted)} does not hold numbers. " if wanted else ""
    if not numbers:
        raise TabtrainError(f"{cause}Besides the time, no column holds numbers to forecast.")
    months = months_of(np.nan_to_num(times))
    amounts = [each for each in numbers if _is_amount(each.values, months)] or numbers
    latest = times == np.nanmax(times)
    awaited = [e for e in amounts if e.is_missing[latest].all() and 2 * e.missing < len(times)]
    likeliest, *others = dict.fromkeys([*awaited[::-1], *amounts[::-1]])
    if wanted or (others and len(awaited) != 1):
        labels = {
            each.name: f"{shorten(each.name)}, which averages "
            f"{show_figures(np.nanmean(each.values))}"
            for each in (likeliest, *others)
        }
        return likeliest.name, _ask(f"{cause}Which column should be forecast?", "target", labels)
    changes = [Alternative(f"forecast {shorten(e.name)}", {"target": e.name}) for e in others]
    why = "the latest rows leave only it empty"
    decision = f"{shorten(likeliest.name)} is forecast"
    note = Assumption("target", decision, why, *changes[:_MOST_ANSWERS]) if others else None
    return likeliest.name, note
