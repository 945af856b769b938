"""A table as entries of a series, a time and a value, whether its periods run down or across."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.assumptions import Alternative, AmbiguousError, Assumption, Question, assumptions_in
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series import choosing
from tabtrain.forecasting.series.choosing import codes_of
from tabtrain.forecasting.series.clock import LIKELY, Clock, clock_of
from tabtrain.forecasting.series.labels import read_parts, read_periods
from tabtrain.forecasting.series.parts import completed
from tabtrain.forecasting.series.slips import repeated_rows, stray_times
from tabtrain.tables.origin import spell_rows
from tabtrain.tables.reading import ReadOptions, table_from_columns
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import Column, Table
from tabtrain.words import some_of

_FEWEST_ACROSS = 4
MOST_NAMED = 3


@dataclass(frozen=True)
class Entries:
    target: str
    clock: Clock
    values: Array
    rows: Array
    """Each entry's row, by its number in the file."""
    by: tuple[str, ...]
    keys: list[tuple[str, ...]]
    """Each series' cells in the columns `by`."""
    owners: Array
    """Each entry's position in `keys`."""
    others: Sequence[Column]
    notes: list[str]

    def name(self, owners: Array) -> str:
        return some_of([shorten(name_of(self.keys[at])) for at in owners], MOST_NAMED)

    def take(self, kept: Array) -> "Entries":
        return replace(
            self,
            clock=replace(self.clock, times=self.clock.times[kept]),
            values=self.values[kept],
            rows=self.rows[kept],
            owners=self.owners[kept],
            others=[replace(column, values=column.values[kept]) for column in self.others],
        )


def name_of(key: Sequence[str]) -> str:
    return " / ".join(cell or "(empty)" for cell in key)


def _series(table: Table, by: Sequence[str]) -> tuple[list[tuple[str, ...]], Array]:
    """The keys in the file's order and spelling, and each row's position among them."""
    codes = codes_of([table[name].values for name in by], table.rows)
    firsts = np.unique(codes, return_index=True)[1]
    spelled = [table.spell_column(name, np.sort(firsts)) for name in by]
    keys = [tuple(cells[at].strip() for cells in spelled) for at in range(len(firsts))]
    return keys, firsts.argsort().argsort()[codes]


def _left_out(topic: str, rows: Array, why: str, change: Alternative) -> Assumption:
    return Assumption(topic, f"The forecast leaves out {spell_rows(rows.tolist())}", why, change)


def _down(table: Table, options: ForecastOptions) -> Entries:
    given = [
        table[name].name for name in (options.target, options.time, *(options.by or ())) if name
    ]
    if len({*given}) < len(given):
        raise TabtrainError("The target, the time and the series' names must be different columns.")
    target = options.target if options.target and table[options.target].kind == "number" else None
    clocks, notes = choosing.find_clocks(table.columns, replace(options, target=target))
    clock = clocks[0]
    if "repeats" not in options.keep and (copies := repeated_rows(table, clock)).any():
        why = "they repeat whole periods exactly, as exports that overlap do"
        keep = Alternative("keep them", {"keep": "repeats"})
        notes.append(_left_out("repeats", table.row_numbers[copies], why, keep))
        table, clock = table.take(~copies), replace(clock, times=clock.times[~copies])
    taken = {target, *(name for each in clocks for name in each.columns)}
    free = [column for column in table.columns if column.name not in taken]
    by = tuple(choosing.telling_apart(free, clock.times) if options.by is None else options.by)
    free = [column for column in free if column.name not in by]
    if target is None:
        target, more = choosing.find_target(free, clock.times, options.target)
        notes += more
    others = [column for column in free if column.name != target]
    values, keys = table[target].values, _series(table, by)
    return Entries(target, clock, values, table.row_numbers, by, *keys, others, [*notes])


def _joined(heads: Column, label: Column, rows: Array, options: ForecastOptions) -> Clock | None:
    """Of months across and years down, or of years across and named months down."""
    if not (down := clock_of(label, options)) or down.doubt > LIKELY:
        return None
    years, part = replace(down, times=down.times[rows]), heads
    if down.doubt == LIKELY:
        years, part = clock_of(heads, options) or years, label.take(rows)
    wanted = replace(options, time=part.name)
    return None if years.style == "date" else next(completed(years, part, rows, wanted), None)


def _across(table: Table, options: ForecastOptions) -> Entries | None:
    columns = [e for e in table.columns if e.kind == "number" or e.missing == table.rows]
    if options.time is not None or options.target in table or len(columns) < _FEWEST_ACROSS:
        return None
    names = [column.name for column in columns]
    dated = {at for each in read_periods(names).values() for at in np.flatnonzero(~np.isnan(each))}
    parts = {*np.flatnonzero(~np.isnan(read_parts(names)[0]))}
    columns = [columns[at] for at in sorted(parts if len(parts) > len(dated) else dated)]
    if len(columns) < _FEWEST_ACROSS:
        return None
    names, rows = [each.name for each in columns], np.repeat(np.arange(table.rows), len(columns))
    heads = table_from_columns({"period": names}, ReadOptions(allow_ambiguous=True))["period"]
    heads = replace(heads, values=np.tile(heads.values, table.rows))
    labels = [each for each in table.columns if each not in columns]
    joined = ((clock, e) for e in labels if (clock := _joined(heads, e, rows, options)))
    clock, partner = next(joined, None) or (clock_of(heads, options), None)
    if not clock:
        return None
    span = f"The periods run across the columns, from {shorten(names[0])} to {shorten(names[-1])}."
    labels, by = [each for each in labels if each is not partner], options.by
    if by is None:
        by = choosing.telling_apart(labels, partner.values) if partner else _naming_rows(labels)
    keys, owners = _series(table, by)
    if options.by is None and not partner and len(keys) < table.rows:
        by, keys = (*by, "row"), [(*keys[at], str(row + 1)) for row, at in enumerate(owners)]
        owners = np.arange(table.rows)
    values = [each.values if each.kind == "number" else each.values * np.nan for each in columns]
    return Entries(
        options.target or "value",
        replace(clock, columns=("period" if clock.style == "date" else "year",)),
        np.column_stack(values).ravel(),
        table.row_numbers[rows],
        tuple(by),
        keys,
        owners[rows],
        (),
        [span, *clock.notes],
    )


def _naming_rows(columns: Sequence[Column]) -> list[str]:
    """The first columns of words, as far as they are needed to tell the rows apart."""
    names: list[str] = []
    codes = np.zeros(1, np.int64)
    for column in filter(choosing.is_label, columns):
        finer = codes_of([codes, column.values], len(column.values))
        if finer.max() > codes.max() or not names:
            names.append(column.name)
        codes = finer
    return names


def entries_of(table: Table, options: ForecastOptions) -> Entries:
    """Sorted by series and time."""
    entries = _across(table, options) or _down(table, options)
    if questions := [note for note in entries.notes if isinstance(note, Question)]:
        raise AmbiguousError(questions)
    clock, rows = entries.clock, entries.rows
    dropped = np.isnan(clock.times)
    undated = np.unique(rows[dropped & ~np.isnan(entries.values)])
    if len(undated) and all(e.topic != "mixed periods" for e in assumptions_in(clock.notes)):
        change = Alternative("choose another time", {"time": None})
        entries.notes.append(_left_out("no time", undated, "the time is missing there", change))
    if "strays" not in options.keep and (strays := stray_times(clock)).any():
        why = f"{clock.spell(clock.times[strays][0])} is far from all the other times"
        keep = Alternative("keep those times", {"keep": "strays"})
        entries.notes.append(_left_out("strays", np.unique(rows[strays]), why, keep))
        dropped |= strays
    order = np.lexsort((clock.times, entries.owners))
    return entries.take(order[~dropped[order]])
