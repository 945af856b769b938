"""A long or a wide table as observations, each of one series at one time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.assumptions import Alternative, AmbiguousError, Assumption, Question, assumptions_in
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.series import column_roles
from tabtrain.forecasting.series.cleaning import repeated_rows, stray_times
from tabtrain.forecasting.series.column_roles import factorize, find_series_keys
from tabtrain.forecasting.series.period_labels import read_parts, read_periods
from tabtrain.forecasting.series.time_index import Doubt, TimeIndex, time_index_of
from tabtrain.forecasting.series.time_parts import with_part
from tabtrain.tables.origin import spell_rows
from tabtrain.tables.reading import ReadOptions, table_from_columns
from tabtrain.tables.table import Column, Table
from tabtrain.words import quoted, some_of

_FEWEST_WIDE_PERIODS = 4  # a year's quarters
MOST_NAMED = 3  # series in one note


@dataclass(frozen=True)
class Observations:
    target: str
    index: TimeIndex
    values: Array
    rows: Array
    """Each observation's row, by its number in the file."""
    by: tuple[str, ...]
    keys: list[tuple[str, ...]]
    """Each series' cells in the columns `by`."""
    series_ids: Array
    """Each observation's position in `keys`."""
    others: Sequence[Column]
    """The columns that may be exogenous variables."""
    notes: list[str]

    def name(self, series_ids: Array) -> str:
        return some_of([quoted(name_of(self.keys[at])) for at in series_ids], MOST_NAMED)

    def take(self, kept: Array) -> "Observations":
        return replace(
            self,
            index=replace(self.index, times=self.index.times[kept]),
            values=self.values[kept],
            rows=self.rows[kept],
            series_ids=self.series_ids[kept],
            others=[replace(column, values=column.values[kept]) for column in self.others],
        )


def name_of(key: Sequence[str]) -> str:
    return " / ".join(cell or "(empty)" for cell in key)


def _series(table: Table, by: Sequence[str]) -> tuple[list[tuple[str, ...]], Array]:
    """The keys in the file's order and spelling, and each row's position among them."""
    codes = factorize([table[name].values for name in by], table.rows)
    firsts = np.unique(codes, return_index=True)[1]
    spelled = [table.spell_column(name, np.sort(firsts)) for name in by]
    keys = [tuple(cells[at].strip() for cells in spelled) for at in range(len(firsts))]
    return keys, firsts.argsort().argsort()[codes]


def _left_out(topic: str, rows: Array, why: str, change: Alternative) -> Assumption:
    return Assumption(topic, f"The forecast leaves out {spell_rows(rows.tolist())}", why, change)


def _from_long(table: Table, options: ForecastOptions) -> Observations:
    chosen = options.target, options.time, *(options.by or ())
    given = [table[name].name for name in chosen if name]
    if len({*given}) < len(given):
        raise TabtrainError("The target, the time and the series' names must be different columns.")
    target = options.target if options.target and table[options.target].kind == "number" else None
    indexes, notes = column_roles.find_time(table.columns, replace(options, target=target))
    index = indexes[0]
    if "repeats" not in options.keep and (copies := repeated_rows(table, index)).any():
        why = "they repeat whole periods exactly, as exports that overlap do"
        keep = Alternative("keep them", {"keep": "repeats"})
        notes.append(_left_out("repeats", table.row_numbers[copies], why, keep))
        table, index = table.take(~copies), replace(index, times=index.times[~copies])
    taken = {target, *(name for each in indexes for name in each.columns)}
    free = [column for column in table.columns if column.name not in taken]
    by = find_series_keys(free, index.times) if options.by is None else tuple(options.by)
    free = [column for column in free if column.name not in by]
    if target is None:
        target, more = column_roles.find_target(free, index.times, options.target)
        notes += more
    others = [column for column in free if column.name != target]
    values, keys = table[target].values, _series(table, by)
    return Observations(target, index, values, table.row_numbers, by, *keys, others, [*notes])


def _joined(
    heads: Column, label: Column, rows: Array, options: ForecastOptions
) -> TimeIndex | None:
    """Of months across and years down, or of years across and named months down."""
    if not (down := time_index_of(label, options)) or down.doubt > Doubt.LIKELY:
        return None
    years, part = replace(down, times=down.times[rows]), heads
    if down.doubt == Doubt.LIKELY:
        years, part = time_index_of(heads, options) or years, label.take(rows)
    wanted = replace(options, time=part.name)
    return None if years.style == "date" else next(with_part(years, part, rows, wanted), None)


def _from_wide(table: Table, options: ForecastOptions) -> Observations | None:
    columns = [e for e in table.columns if e.kind == "number" or e.missing == table.rows]
    if options.time is not None or options.target in table or len(columns) < _FEWEST_WIDE_PERIODS:
        return None
    names = [column.name for column in columns]
    dated = {at for each in read_periods(names).values() for at in np.flatnonzero(~np.isnan(each))}
    parts = {*np.flatnonzero(~np.isnan(read_parts(names)[0]))}
    columns = [columns[at] for at in sorted(parts if len(parts) > len(dated) else dated)]
    if len(columns) < _FEWEST_WIDE_PERIODS:
        return None
    names, rows = [each.name for each in columns], np.repeat(np.arange(table.rows), len(columns))
    heads = table_from_columns({"period": names}, ReadOptions(allow_ambiguous=True))["period"]
    heads = replace(heads, values=np.tile(heads.values, table.rows))
    labels = [each for each in table.columns if each not in columns]
    joined = ((index, e) for e in labels if (index := _joined(heads, e, rows, options)))
    index, partner = next(joined, None) or (time_index_of(heads, options), None)
    if not index:
        return None
    span = f"The periods run across the columns, from {quoted(names[0])} to {quoted(names[-1])}."
    labels, by = [each for each in labels if each is not partner], options.by
    if by is None:
        by = find_series_keys(labels, partner.values) if partner else _row_keys(labels)
    keys, series_ids = _series(table, by)
    if options.by is None and not partner and len(keys) < table.rows:
        by, keys = (*by, "row"), [(*keys[at], str(row + 1)) for row, at in enumerate(series_ids)]
        series_ids = np.arange(table.rows)
    values = [each.values if each.kind == "number" else each.values * np.nan for each in columns]
    return Observations(
        options.target or "value",
        replace(index, columns=("period" if index.style == "date" else "year",)),
        np.column_stack(values).ravel(),
        table.row_numbers[rows],
        tuple(by),
        keys,
        series_ids[rows],
        (),
        [span, *index.notes],
    )


def _row_keys(columns: Sequence[Column]) -> list[str]:
    """The first columns of words, as far as they are needed to tell the rows apart."""
    names: list[str] = []
    codes = np.zeros(1, np.int64)
    for column in filter(column_roles.is_label, columns):
        finer = factorize([codes, column.values], len(column.values))
        if finer.max() > codes.max() or not names:
            names.append(column.name)
        codes = finer
    return names


def observations_of(table: Table, options: ForecastOptions) -> Observations:
    """Sorted by series and time."""
    observed = _from_wide(table, options) or _from_long(table, options)
    if questions := [note for note in observed.notes if isinstance(note, Question)]:
        raise AmbiguousError(questions)
    index, rows = observed.index, observed.rows
    dropped = np.isnan(index.times)
    undated = np.unique(rows[dropped & ~np.isnan(observed.values)])
    if len(undated) and all(e.topic != "mixed periods" for e in assumptions_in(index.notes)):
        change = Alternative("choose another time", {"time": None})
        observed.notes.append(_left_out("no time", undated, "the time is missing there", change))
    if "strays" not in options.keep and (strays := stray_times(index)).any():
        why = f"{index.spell(index.times[strays][0])} is far from all the other times"
        keep = Alternative("keep those times", {"keep": "strays"})
        observed.notes.append(_left_out("strays", np.unique(rows[strays]), why, keep))
        dropped |= strays
    order = np.lexsort((index.times, observed.series_ids))
    return observed.take(order[~dropped[order]])
