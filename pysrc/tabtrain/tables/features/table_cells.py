"""A table's columns as a model's inputs and cells."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.parallel import parallel_map
from tabtrain.steps import Result, Steps
from tabtrain.tables.features.bags import runs_of_texts
from tabtrain.tables.predicting.inputs import OTHER_UNIT, Input, blank_cells, cell_rows, match_names
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.single import declared_values, in_other_unit
from tabtrain.tables.table import Column, Table

_MOST_LEVELS = 10_000
_MOST_LEVELS_IN_ALL = 400_000
_ROWS_AT_ONCE = 1024


def learn_input(column: Column, rows: Array, order: Sequence[str] | None, inputs: int = 1) -> Input:
    """What the training rows say about a column, which is one of this many inputs."""
    from tabtrain.tables.features.encoders import encoder_for  # an export carries no training code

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
                raise TabtrainError(f"In column {shorten(each.name)}, {error}") from None
            yield 1.0
    return cells, flags


def _by_blocks(
    function: Callable[..., Result], predictor: Predictor, *arrays: Array
) -> Steps[list[Result]]:
    """The arrays have a column for each row of the table."""
    rows = arrays[0].shape[1]
    blocks = [[each[:, block] for each in arrays] for block in predictor.blocks(rows)]
    return parallel_map(partial(_of_block, function, predictor), blocks, predictor.cost * rows)


def _of_block(
    function: Callable[..., Result], predictor: Predictor, block: Sequence[Array]
) -> Steps[Result]:
    yield from ()
    return function(predictor, *block)


def _predict_block(predictor: Predictor, cells: Array, flags: Array) -> Predictions:
    return predictor.conclude(predictor.outputs(cells).astype(float), flags, cells)


def compute_outputs(predictor: Predictor, cells: Array) -> Steps[Array]:
    return np.concatenate((yield from _by_blocks(Predictor.outputs, predictor, cells)), dtype=float)


def compute_predicted(predictor: Predictor, cells: Array) -> Steps[Array]:
    """Numbers, or probabilities."""
    return predictor.target.predicted((yield from compute_outputs(predictor, cells)))


def predict_cells(predictor: Predictor, cells: Array, flags: Array) -> Steps[Predictions]:
    return joined((yield from _by_blocks(_predict_block, predictor, cells, flags)), slice(None))


def joined(pieces: Sequence[Predictions], order: Array | slice) -> Predictions:
    """The pieces' rows end to end, and then put in order. A range needs one from every piece."""

    def join(arrays: list[Array | None]) -> Array | None:
        present = [each for each in arrays if each is not None]
        return np.concatenate(present)[order] if len(present) == len(arrays) else None

    return Predictions(
        np.concatenate([each.values for each in pieces])[order],
        join([each.probabilities for each in pieces]),
        join([each.low for each in pieces]),
        join([each.high for each in pieces]),
        np.concatenate([each.flags for each in pieces], axis=1)[:, order],
        pieces[0].names,
        join([each.is_blank for each in pieces]),
    )
