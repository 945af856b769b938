"""The split for a table: the user's, or the hardest that the table's own rows call for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Split
from tabtrain.tables.evaluation.splitting.entities import find_traits, repeats_enough
from tabtrain.tables.evaluation.splitting.probe import Probe
from tabtrain.tables.evaluation.splitting.repeats import Sets, comparable, row_hashes
from tabtrain.tables.preview import infer_split, names_entities, tells_time
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column

LEAST_ROWS = 24
_LEAST_TIMES = 6
_MOST_TRIED = 2  # of identifiers, and of time columns
_LEAST_SERIES_ROWS = 20


@dataclass(frozen=True, eq=False)
class Choice:
    split: Split
    keys: Array
    """Each row's group or time, as a rank."""


def _ranks(column: Column, rows: Array) -> Array:
    """Rows with no value form one group, which is the earliest and so never tests a time split."""
    return Sets.of(comparable(column, rows)).of_rows


def split_by(column: Column, recipe: Recipe, rows: Array) -> Choice:
    """The split that the user asked for."""
    kind = recipe.split_as or infer_split(column)
    if kind == "time" and column.levels:
        raise TabtrainError(
            f"A split by time needs dates or numbers, but {shorten(column.name)} holds text. "
            "Split by group instead",
            Option("split_as", "group"),
            ".",
        )
    keys = _ranks(column, rows)
    if not keys.any():
        raise TabtrainError(
            f"Cannot split by {shorten(column.name)}: all rows have one value. Choose another."
        )
    return Choice(Split(kind, (column.name,)), keys)


def _new_among_latest(groups: Array, times: Array) -> float:
    """The share of the latest fifth of the rows whose group has no earlier row."""
    latest = times > np.sort(times)[len(times) * 4 // 5 - 1]
    known = np.bincount(groups[~latest], minlength=groups.max() + 1) > 0
    return float((~known[groups[latest]]).mean()) if latest.any() else 0.0


def _are_series(groups: Array, times: Array, actual: Array) -> bool:
    """Whether the same few things, such as shops, are followed through all the times.

    The table's own history then says that new rows will be theirs too.
    """
    count, length = groups.max() + 1, times.max() + 1
    is_grid = len(groups) >= 0.8 * count * length and length >= max(count, _LEAST_SERIES_ROWS)
    varies = (actual != actual[Sets.of(groups).firsts][groups]).mean() > 0.1
    return bool(is_grid and varies and _new_among_latest(groups, times) < 0.05)


def _by_time(columns: Sequence[Column], rows: Array) -> Steps[list[tuple[Column, Choice]]]:
    found: list[tuple[Column, Choice]] = []
    for column in columns:
        if len(found) < _MOST_TRIED and tells_time(column):
            keys = _ranks(column, rows)
            if keys.max() + 1 >= _LEAST_TIMES and column.is_missing[rows].mean() < 0.2:
                found.append((column, Choice(Split("time", (column.name,), found=True), keys)))
        yield 0.0
    return found


def _by_group(
    columns: Sequence[Column], inputs: Sequence[Column], rows: Array, distinct: Array
) -> Steps[list[tuple[Column | None, Choice]]]:
    """Each with its identifier, if it has one."""
    found: list[tuple[Column | None, Choice]] = []
    for column in columns:
        is_candidate = len(found) < _MOST_TRIED and [*inputs] != [column] and names_entities(column)
        if is_candidate and repeats_enough(column, rows[distinct]):
            split = Split("group", (column.name,), found=True)
            found.append((column, Choice(split, _ranks(column, rows))))
        yield 0.0
    if traits := (yield from find_traits(inputs, rows[distinct])):
        keys = Sets.of((yield from within(row_hashes(traits, rows), 1, 1))).of_rows
        if all(
            keys.max() < 0.9 * choice.keys.max() or keys.max() > 1.1 * choice.keys.max()
            for _, choice in found
        ):
            split = Split("group", tuple(each.name for each in traits), found=True)
            found.append((None, Choice(split, keys)))
    return found


def find_split(
    columns: Sequence[Column],
    inputs: Sequence[Column],
    rows: Array,
    distinct: Array,
    actual: Array,
    has_classes: bool,
) -> Steps[Choice | None]:
    """A split that is clearly harder than a random one, if there is any.

    columns are all but the target: one that is no input can still name an entity or a time.
    distinct has the positions in rows of those that are not copies.
    """
    if len(distinct) < LEAST_ROWS:
        return None
    times = yield from within(_by_time(columns, rows), 0, 0.1)
    groups = yield from within(_by_group(columns, inputs, rows, distinct), 0.1, 0.5)
    probe = Probe(inputs, rows[distinct], actual[distinct], has_classes)
    best, hardest = None, 1.0
    for column, choice in times:
        factor = yield from within(probe.latest_rows(choice.keys[distinct], column), 0.5, 0.5)
        if factor > hardest:
            best, hardest = choice, factor
    drift = best
    for identifier, choice in groups:
        if any(_are_series(choice.keys, each.keys, actual) for _, each in times):
            continue
        if drift and _new_among_latest(choice.keys, drift.keys) > 0.8:
            continue  # the split by time keeps these groups apart too
        factor = yield from within(probe.whole_groups(choice.keys[distinct], identifier), 1, 1)
        if factor > hardest:
            best, hardest = choice, factor
    return best
