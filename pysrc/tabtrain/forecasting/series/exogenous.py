"""Exogenous variables: columns that are known ahead, such as a promotion or a price, as numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import floor, isfinite, log10
from numbers import Real

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.series.observations import Observations
from tabtrain.numbers import show_figures
from tabtrain.tables.table import Column
from tabtrain.words import quoted, quoted_list

_MOST_LEVELS, _MOST_NUMBERS = 12, 24  # each level is one more coefficient for a short series to fit
_MOST_UNKNOWN = 0.2  # of the future rows, for a column to count as filled in
_DIGITS = 10  # the rest is rounding error

Cell = str | float


@dataclass(frozen=True)
class Regressor:
    """A column that changes over time, and how it becomes numbers."""

    name: str
    choices: tuple[Cell, ...]
    """A category's levels, with "" for no event, or a flag's 0 and 1. Other numbers have none."""
    indicated: tuple[str, ...]
    """The levels that have a number of their own."""
    step: float
    """How much of a number counts as one: a round figure, for which a lift is worth stating."""
    has_rows: bool
    """Whether future rows fill it in."""
    extremes: tuple[float, float] = (0, 1)
    """Of a number's history."""

    @property
    def labels(self) -> list[str]:
        if self.indicated:
            return [f"{self.name}: {level}" for level in self.indicated]
        return [self.name if self.choices else f"{self.name}: {show_figures(self.step)} more"]

    def encode(self, cell: object) -> list[float]:
        if not self.indicated and isinstance(cell, Real) and isfinite(cell):
            return [float(cell) / self.step]
        if self.indicated and cell in self.choices:
            return [float(cell == level) for level in self.indicated]
        wanted = f"one of {', '.join(map(repr, self.choices))}" if self.indicated else "a number"
        raise TabtrainError(f"{quoted(self.name)} must be {wanted}, not {quoted(str(cell))}.")

    def decode(self, numbers: Array) -> Cell | None:
        """None if the value is unknown, or a period's rows differ in their level."""
        if not self.indicated:
            value = float(numbers[0]) * self.step
            return float(f"{value:.{_DIGITS}g}") if isfinite(value) else None
        return next((e for e in self.choices if self.encode(e) == numbers.tolist()), None)


def _varies(values: Array, series_ids: Array) -> bool:
    """Within some series. A shop's size says nothing about its days."""
    known = ~np.isnan(values)
    return bool(np.any((np.diff(values[known]) != 0) & (np.diff(series_ids[known]) == 0)))


def _encoded(column: Column, series_ids: Array, future: Array) -> tuple[Regressor, list[Array]]:
    """With no numbers if there is nothing to learn from the column."""
    missing, past = column.is_missing, ~future
    # An event's column is mostly empty, and there empty means none.
    is_event = bool(missing[past].mean() > 0.5)
    has_rows = not missing[future].all() and (is_event or missing[future].mean() <= _MOST_UNKNOWN)
    values = np.where(missing, (-1 if column.levels else 0) if is_event else np.nan, column.values)
    is_usable = column.kind == "number" or 0 < len(column.levels) <= _MOST_LEVELS
    if not is_usable or not _varies(values[past], series_ids[past]):
        return Regressor(column.name, (), (), 1, has_rows and _varies(values, series_ids)), []
    if column.levels:
        seen = np.unique(values[past & ~np.isnan(values)]).astype(int).tolist()[1:]
        choices = ("",) * is_event + column.levels
        indicated = tuple(column.levels[at] for at in seen)
        numbers = [np.where(np.isnan(values), np.nan, values == at) for at in seen]
        return Regressor(column.name, choices, indicated, 1, has_rows), numbers
    is_flag = np.isin(values[~np.isnan(values)], (0, 1)).all()
    low, high = float(np.nanmin(values[past])), float(np.nanmax(values[past]))
    step, flag = 10.0 ** floor(log10(high - low)), (0, 1) if is_flag else ()
    return Regressor(column.name, flag, (), step, has_rows, (low, high)), [values / step]


def _say_unused(notes: list[str], names: Sequence[str], why: str, remedy: str = "") -> None:
    if names:
        verb = "is" if len(names) == 1 else "are"
        notes.append(f"{quoted_list(names)} {verb} not used, because {why}.{remedy}")


def future_regressors(
    observed: Observations, future: Array, given: Collection[str]
) -> tuple[list[Regressor], list[Regressor], Array]:
    """Those that the future rows fill in or that are `given`, and those that lack only that.

    Last come the numbers of the former, of shape (numbers, rows).
    """
    used: list[Regressor] = []
    unused: list[Regressor] = []
    numbers: list[Array] = []
    useless = []
    for column in (each for each in observed.others if each.kind != "date"):
        regressor, encoded = _encoded(column, observed.series_ids, future)
        if not (regressor.has_rows or column.name in given):
            unused += [regressor] if encoded else []
        elif encoded and len(numbers) + len(encoded) <= _MOST_NUMBERS:
            used.append(regressor)
            numbers += encoded
        else:
            useless.append(column.name)
    unused.sort(key=lambda each: not each.choices)  # an event is likelier to be known ahead
    _say_unused(
        observed.notes,
        [each.name for each in unused],
        "the coming periods have no values",
        " To use what you know ahead, fill in the coming periods: in a file, as rows that leave "
        f"{quoted(observed.target)} empty.",
    )
    why = (
        f"a known column must have changed in the past, and have at most {_MOST_LEVELS} kinds of "
        f"text, within {_MOST_NUMBERS} numbers in all"
    )
    _say_unused(observed.notes, useless, why)
    return used, unused, np.array(numbers).reshape(len(numbers), len(future))
