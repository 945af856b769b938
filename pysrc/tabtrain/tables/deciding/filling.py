"""Predicting the empty cells of a table's target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike
from tabtrain.steps import Steps, within
from tabtrain.tables.deciding.surprises import Surprises, find_surprises
from tabtrain.tables.features.table_cells import predict_cells, read_cells
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column, Table
from tabtrain.words import counted

_MOST_DECIMALS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Filling:
    table: Table
    model: Model
    rows: Array
    """The positions in the table of the cells that were empty."""
    predictions: Predictions
    """For those rows, with their ranges or probabilities."""
    surprises: Surprises | None = None

    @property
    def values(self) -> Any:
        """A number or a class label for each of `rows`."""
        return self.model.predictor.answers(self.predictions)

    @property
    def sentence(self) -> str:
        column = self.table[self.model.target]
        said = f"Filled {counted(len(self.rows), 'empty cell')} of {shorten(column.name)}."
        if column.strays:
            said += f" Left {counted(column.strays, 'unreadable cell')} as found."
        return said

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the table with those cells filled and marked, as CSV or as an .xlsx workbook."""
        from tabtrain.exports.filled import save_filled

        save_filled(self, path, force=force)

    def __repr__(self) -> str:
        return f"<Filling. {self.sentence}>"


def blank_rows(column: Column) -> Array:
    """A cell that could not be read still holds what someone wrote, so it is no blank."""
    is_blank = column.is_missing
    is_blank[column.stray_rows] = False
    return np.flatnonzero(is_blank)


def _rounded_like(values: Array, column: Column) -> Array:
    """To as many decimals as the column's own numbers have."""
    known = column.values[~column.is_missing]
    with np.errstate(over="ignore"):
        for decimals in range(_MOST_DECIMALS + 1):
            if len(known) and (np.round(known, decimals) == known).all():
                return np.round(values, decimals)
    return values


def fill_with(model: Model, table: Table) -> Steps[Filling]:
    column = table[model.target]
    if not model.classes and column.kind != "number":
        raise TabtrainError(f"The model predicts numbers, but {shorten(column.name)} holds none.")
    rows = blank_rows(column)
    cells, flags = yield from within(read_cells(model.inputs, table, rows), 0, 0.1)
    found = yield from within(predict_cells(model.predictor, cells, flags), 0.1, 1)
    if not model.classes:
        found = replace(found, values=_rounded_like(found.values, column))
    return Filling(table, model, rows, found)


def fill_steps(table: Table, recipe: Recipe) -> Steps[Filling]:
    """Learn from the rows that have a target, and fill the rest."""
    job = Job(table, recipe)
    model = yield from within(job.run(), 0, 0.95)
    filling = yield from within(fill_with(model, table), 0.95, 1)
    return replace(filling, surprises=find_surprises(job))
