"""A table's columns as a model's inputs and cells."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.features.encoders import encoder_for
from tabtrain.tables.predicting.inputs import Input, match_names
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.single import declared_values
from tabtrain.tables.table import Column, Table

_MOST_LEVELS = 10_000
_MOST_LEVELS_IN_ALL = 400_000
_ROWS_AT_ONCE = 1024


def learn_input(column: Column, rows: Array, order: Sequence[str] | None, inputs: int = 1) -> Input:
    """What the training rows say about a column, which is one of this many inputs."""
    most_levels = min(_MOST_LEVELS, _MOST_LEVELS_IN_ALL // inputs)
    return encoder_for(column, order).learn(column, rows, most_levels)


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


def _suits(each: Input, column: Column) -> bool:
    """Whether the column was read as the input's column was, so that its values can be used."""
    if each.has_levels:
        return column.format == each.format
    return column.kind == each.format.kind


def read_cells(inputs: Sequence[Input], table: Table, rows: Array) -> Steps[tuple[Array, Array]]:
    """The cells of those rows, and their flags. Columns match by name."""
    places = {name: place for place, name in enumerate(table.names)}
    cells = np.empty((len(inputs), len(rows)))
    flags = np.empty(cells.shape, np.uint8)
    unsuited = []
    for at, (each, name) in enumerate(zip(inputs, match_names(inputs, places), strict=True)):
        column = table.columns[places[name]]
        if _suits(each, column):
            cells[at], flags[at] = _from_values(each, column, rows)
        else:
            unsuited.append((at, each, places[name]))
        yield at / len(inputs)
    for start in range(0, len(rows) if unsuited else 0, _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        texts = table.spell(rows[some])
        for at, each, place in unsuited:
            try:
                cells[at, some], flags[at, some] = each.read(texts[place])
            except TabtrainError as error:
                raise TabtrainError(f"In column {shorten(each.name)}, {error}") from None
            yield 1.0
    return cells, flags


def compute_outputs(predictor: Predictor, cells: Array) -> Steps[Array]:
    outputs = np.empty((cells.shape[1], predictor.target.width))
    for block in predictor.blocks(len(outputs)):
        outputs[block] = predictor.outputs(cells[:, block])
        yield block.start / max(len(outputs), 1)
    return outputs
