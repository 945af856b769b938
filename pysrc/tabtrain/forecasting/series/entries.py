"""A table as entries of a series, a time and a value, whether its periods run down or across."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series import clock as clocks
from tabtrain.forecasting.series.clock import Clock
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import Column, Table

_MOST_LABEL_COLUMNS = 8  # that are tried as the series' names
_FEWEST_ACROSS = 4


@dataclass(frozen=True)
class Entries:
    target: str
    clock: Clock
    values: Array
    by: tuple[str, ...]
    keys: list[tuple[str, ...]]
    """Each series' cells in the columns `by`."""
    owners: Array
    """Each entry's position in `keys`."""
    others: Sequence[Column] = ()
    notes: list[str] = field(default_factory=list)

    def take(self, kept: Array) -> "Entries":
        return replace(
            self,
            clock=replace(self.clock, times=self.clock.times[kept]),
            values=self.values[kept],
            owners=self.owners[kept],
            others=[replace(column, values=column.values[kept]) for column in self.others],
        )


def _codes(columns: Sequence[Array], rows: int) -> Array:
    """One number for each combination of values, counted from 0."""
    codes = np.zeros(rows, np.int64)
    for values in columns:
        distinct, own = np.unique(values, return_inverse=True)
        codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1]
    return codes


def _series(table: Table, by: Sequence[str]) -> tuple[list[tuple[str, ...]], Array]:
    """The keys in the file's order and spelling, and each row's position among them."""
    codes = _codes([table[name].values for name in by], table.rows)
    firsts = np.unique(codes, return_index=True)[1]
    spelled = dict(zip(table.names, table.spell(np.sort(firsts)), strict=True))
    keys = [tuple(spelled[name][at].strip() for name in by) for at in range(len(firsts))]
    return keys, firsts.argsort().argsort()[codes]


def _is_label(column: Column) -> bool:
    if column.kind == "number":
        return not column.missing and bool(np.all(column.values % 1 == 0))
    return column.kind != "date"


def _telling_apart(columns: Sequence[Column], times: Array) -> tuple[str, ...]:
    """The fewest columns that leave one row to a series at a time, in series of some length."""
    rows, moments = len(times), _codes([times], len(times))
    if moments.max() + 1 > 0.9 * rows:
        return ()
    labels = sorted(filter(_is_label, columns), key=lambda column: column.kind == "number")
    coded = {each.name: _codes([each.values], rows) for each in labels[:_MOST_LABEL_COLUMNS]}
    for size in (1, 2, 3):
        for names in combinations(coded, size):
            if np.prod([coded[name].max() + 1.0 for name in names]) * (moments.max() + 1) < rows:
                continue
            series = _codes([coded[name] for name in names], rows)
            is_long = rows / (series.max() + 1) >= max(0.3 * (moments.max() + 1), 2)
            if is_long and _codes([series, moments], rows).max() + 1 >= 0.99 * rows:
                return names
    return ()


def _suggested_target(columns: Sequence[Column], times: Array) -> str:
    numbers = [each for each in columns if each.kind == "number" and each.missing < len(times)]
    if not numbers:
        raise TabtrainError("Besides the time, no column holds numbers to forecast.")
    latest = times == np.nanmax(times)
    awaited = [column for column in numbers if column.is_missing[latest].all()]
    return (awaited or numbers)[-1].name


def _down(table: Table, options: ForecastOptions) -> Entries:
    if options.target is not None and table[options.target].kind != "number":
        raise TabtrainError(
            f"Column {shorten(options.target)} does not hold numbers, so it cannot be forecast. "
            "Choose another",
            Option("target"),
            ".",
        )
    clock = clocks.find_clock(table, options.time, options.target)
    taken = [*clock.columns, *(options.by or ())]
    if len({*taken, options.target}) <= len(taken):
        raise TabtrainError("The target, the time and the series' names must be different columns.")
    free = [column for column in table.columns if column.name not in taken]
    target = options.target or _suggested_target(free, clock.times)
    free = [column for column in free if column.name != target]
    by = tuple(_telling_apart(free, clock.times) if options.by is None else options.by)
    others = [column for column in free if column.name not in by]
    return Entries(target, clock, table[target].values, by, *_series(table, by), others)


def _periods_across(table: Table) -> tuple[list[Column], Array, clocks.Style, Column | None] | None:
    """The columns that periods name, those periods, and the column of years if they are months."""
    columns = [
        each for each in table.columns if each.kind == "number" or each.missing == table.rows
    ]
    names = [column.name for column in columns]
    if len(names) < _FEWEST_ACROSS:
        return None
    # Such as 2019, FY2019 or "2019 [YR2019]".
    found = [re.fullmatch(r"[A-Za-z]{0,2} ?([12]\d{3})( \[.*\])?", name) for name in names]
    years = np.array([float(each[1]) if each else np.nan for each in found])
    year = clocks.year_column(columns)
    readings: list[tuple[Array, clocks.Style, Column | None]] = [
        (clocks.dates_of_months((years - 1970) * 12), "year", None),
        (clocks.read_dates(names), "date", None),
    ]
    if year:
        readings.append((clocks.month_numbers(names), "date", year))
    times, style, year = max(readings, key=lambda reading: np.isfinite(reading[0]).sum())
    named = np.isfinite(times)
    if named.sum() < _FEWEST_ACROSS:
        return None
    return (
        [each for each, kept in zip(columns, named, strict=True) if kept],
        times[named],
        style,
        year,
    )


def _across(table: Table, options: ForecastOptions) -> Entries | None:
    if options.time is not None or options.target in table or not (found := _periods_across(table)):
        return None
    columns, times, style, year = found
    labels = [each for each in table.columns if each not in columns and each is not year]
    times = np.tile(times, (table.rows, 1))
    by = options.by
    if year:
        times = clocks.dates_of_months((year.values[:, None] - 1970) * 12 + times)
    if by is None:
        by = _telling_apart(labels, year.values) if year else _naming_rows(labels, table.rows)
    keys, owners = _series(table, by)
    if options.by is None and not year and len(keys) < table.rows:
        by, owners = (*by, "row"), np.arange(table.rows)
        keys = [(*keys[at], str(row + 1)) for row, at in enumerate(_series(table, by[:-1])[1])]
    values = [each.values if each.kind == "number" else each.values * np.nan for each in columns]
    first, last = shorten(columns[0].name), shorten(columns[-1].name)
    return Entries(
        options.target or "value",
        Clock(("year" if style == "year" else "period",), times.ravel(), style),
        np.column_stack(values).ravel(),
        tuple(by),
        keys,
        np.repeat(owners, len(columns)),
        notes=[f"The periods run across the columns, from {first} to {last}."],
    )


def _naming_rows(columns: Sequence[Column], rows: int) -> list[str]:
    """The first columns of words, as far as they are needed to tell the rows apart."""
    names: list[str] = []
    codes = np.zeros(rows, np.int64)
    for column in filter(_is_label, columns):
        finer = _codes([codes, column.values], rows)
        if finer.max() > codes.max() or not names:
            names.append(column.name)
        codes = finer
    return names


def entries_of(table: Table, options: ForecastOptions) -> Entries:
    entries = _across(table, options) or _down(table, options)
    undated = np.isnan(entries.clock.times)
    if count := int(np.count_nonzero(undated & ~np.isnan(entries.values))):
        entries.notes.append(f"Values without a time are left out: {count:,}.")
    return entries.take(~undated)
