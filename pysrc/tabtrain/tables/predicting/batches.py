"""Batch prediction: many rows in blocks, which are shared among the workers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.parallel import parallel_map
from tabtrain.steps import Result, Steps, stage, staged
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predicting.table_cells import read_cells
from tabtrain.tables.table import Table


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


@staged
def predict_table(predictor: Predictor, table: Table, rows: Array) -> Steps[Predictions]:
    cells, flags = yield from stage("Reading", 0.1, read_cells(predictor.inputs, table, rows))
    return (yield from stage("Predicting", 0.9, predict_cells(predictor, cells, flags)))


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
