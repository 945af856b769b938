"""Predicting the empty cells of a table's target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabtrain.assumptions import Assumption
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.deciding.filled_sheet import filled_sheet
from tabtrain.tables.deciding.gaps import Gaps, find_gaps
from tabtrain.tables.deciding.surprises import Surprises, find_surprises
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.batches import predict_table
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column, Table
from tabtrain.tables.writing.sheet import Sheet
from tabtrain.words import counted, quoted

_MOST_DECIMALS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Filling:
    table: Table
    model: Model
    gaps: Gaps
    predictions: Predictions
    """For `rows`, with their ranges or probabilities."""
    surprises: Surprises | None = None

    @property
    def rows(self) -> Array:
        """The positions in the table of the cells that were filled."""
        return self.gaps.rows

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """One for each of the commonest spellings, such as N/A, that were left as they were."""
        return self.gaps.assumptions

    @property
    def values(self) -> Any:
        """A number or a class label for each of `rows`."""
        return self.model.predictor.answers(self.predictions)

    @property
    def sentence(self) -> str:
        gaps = self.gaps
        empty = counted(len(self.rows) - gaps.named, "empty cell")
        named = f", and {gaps.named:,} that you named as missing" if gaps.named else ""
        said = f"Filled {empty} of {quoted(gaps.name)}{named}."
        if not gaps.left:
            return said
        (example, _), count = gaps.left[0], sum(count for _, count in gaps.left)
        return f"{said} Left {counted(count, 'cell')} as typed, such as {quoted(example)}."

    def sheet(self) -> Sheet:
        return filled_sheet(self.model, self.table, self.rows, self.predictions)

    def save(self, path: PathLike, *, force: bool = False) -> tuple[str, ...]:
        """Write the table with those cells filled and marked, as CSV or as an .xlsx workbook.

        A workbook comes back whole, and the result says what was changed in it.
        """
        from tabtrain.tables.writing.saving import save_sheet

        return save_sheet(self.sheet(), path, force=force)

    def __repr__(self) -> str:
        return f"<Filling. {self.sentence}>"


def _rounded_like(values: Array, column: Column) -> Array:
    """To as many decimals as the column's own numbers have."""
    known = column.values[~column.is_missing]
    with np.errstate(over="ignore"):
        for decimals in range(_MOST_DECIMALS + 1):
            if len(known) and (np.round(known, decimals) == known).all():
                return np.round(values, decimals)
    return values


@staged
def fill_with(model: Model, table: Table) -> Steps[Filling]:
    column = table[model.target]
    if not model.classes and column.kind != "number":
        raise TabtrainError(f"The model predicts numbers, but {quoted(column.name)} holds none.")
    gaps = yield from find_gaps(table, column)
    found = yield from stage("Predicting", 1, predict_table(model.predictor, table, gaps.rows))
    if not model.classes:
        found = replace(found, values=_rounded_like(found.values, column))
    return Filling(table, model, gaps, found)


@staged
def fill_steps(table: Table, recipe: Recipe) -> Steps[Filling]:
    """Learn from the rows that have a target, and fill the rest."""
    job = Job(table, recipe)
    model = yield from stage("Learning", 0.95, job.run())
    filling = yield from stage("Filling", 0.05, fill_with(model.read_from(table), table))
    return replace(filling, surprises=find_surprises(job))
