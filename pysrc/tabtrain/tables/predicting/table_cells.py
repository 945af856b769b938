"""A table's columns as a model's cells."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.parsing.scalars import declared_values, in_other_unit
from tabtrain.tables.predicting.inputs import OTHER_UNIT, Input, blank_cells, cell_rows, match_names
from tabtrain.tables.predicting.text import runs_of_texts
from tabtrain.tables.table import Column, Table
from tabtrain.words import quoted

_ROWS_AT_ONCE = 1024


def _from_values(each: Input, column: Column, rows: Array) -> tuple[Array, Array]:
    values = column.values.take(rows)
    if not each.has_levels:
        if column.format != each.format:
            values[np.isin(values, list(declared_values(each.format)))] = np.nan
        return values, each.flag_measures(values)
    spellings = ("", *column.levels)
    used = np.flatnonzero(np.bincount(values + 1))
    cells, flags = np.empty(len(spellings)), np.empty(len(spellings), np.uint8)
    cells[used], flags[used] = each.read(spellings[at] for at in used)
    return cells.take(values + 1), flags.take(values + 1)


def _from_texts(each: Input, column: Column, rows: Array) -> Steps[tuple[Array, Array]]:
    used, places = np.unique(column.values.take(rows), return_inverse=True)
    texts = [column.levels[at] if at >= 0 else "" for at in used.tolist()]
    cells, flags = blank_cells([each], len(texts))
    for run in runs_of_texts(texts):
        cells[:, run], flags[0, run] = each.read(texts[run])
        yield run.start / max(len(texts), 1)
    return cells.take(places, axis=1), flags[0].take(places)


def _suits(each: Input, column: Column) -> bool:
    """Whether the column was read as the input's column was, so that its values can be used."""
    if each.has_levels:
        return column.format == each.format
    # Without the model's formats, a column is read in whatever unit it has.
    units = [(form.unit, form.currency) for form in (column.format, each.format)]
    return column.kind == each.format.kind and (each.format.edition == 1 or units[0] == units[1])


def read_cells(inputs: Sequence[Input], table: Table, rows: Array) -> Steps[tuple[Array, Array]]:
    """The cells of those rows, and their flags. Columns match by name."""
    places = {name: place for place, name in enumerate(table.names)}
    cells, flags = blank_cells(inputs, len(rows))
    unsuited, own_rows = [], cell_rows(inputs)
    for at, (each, name) in enumerate(zip(inputs, match_names(inputs, places), strict=True)):
        column = table.columns[places[name]]
        if each.vocabulary and column.kind == each.format.kind:
            reading = _from_texts(each, column, rows)
            cells[own_rows[at]], flags[at] = yield from reading
        elif _suits(each, column):
            cells[at], flags[at] = _from_values(each, column, rows)
            if column.strays:
                strays = np.flatnonzero(np.isin(rows, column.stray_rows))
                spelled = table.spell_column(name, rows[strays])
                foreign = {text for text in set(spelled) if in_other_unit(text, each.format)}
                flags[at, strays[np.array([t in foreign for t in spelled], bool)]] = OTHER_UNIT
        else:
            unsuited.append((at, each, places[name]))
        yield at / len(inputs)
    for start in range(0, len(rows) if unsuited else 0, _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        texts = table.spell(rows[some])
        for at, each, place in unsuited:
            try:
                cells[own_rows[at], some], flags[at, some] = each.read(texts[place])
            except TabtrainError as error:
                raise TabtrainError(f"In column {quoted(each.name)}, {error}") from None
            yield 1.0
    return cells, flags
