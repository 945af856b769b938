"""A recipe checked against a table: the inputs, the rows with a target, and how to split them."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Splitter
from tabtrain.tables.features.table_cells import learn_input, read_cells
from tabtrain.tables.fitting.problem import Problem
from tabtrain.tables.fitting.vocabularies import with_vocabularies
from tabtrain.tables.predicting.inputs import UNSEEN
from tabtrain.tables.predicting.tasks import Classification, Regression, Target
from tabtrain.tables.preview import Role, infer_split, infer_task, role
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column, Table

MAX_CLASSES = 200
MAX_ROWS_TIMES_CLASSES = 30_000_000


@dataclass(frozen=True, eq=False)
class Plan:
    table: Table
    recipe: Recipe
    roles: tuple[Role, ...]
    columns: tuple[Column, ...]
    """The inputs."""
    target: Target
    rows: Array
    """The table's rows that have a target. Splits give positions in this."""
    actual: Array
    """Their targets: numbers, or class numbers."""
    splitter: Splitter
    notes: tuple[str, ...]

    def problem(self, training: Array, seed: int) -> Steps[Problem]:
        """All that fitting may know: the training rows."""
        rows, inputs = self.rows[training], []
        for column in self.columns:
            order = self.recipe.ordinal.get(column.name)
            inputs.append(learn_input(column, rows, order, len(self.columns)))
            yield len(inputs) / len(self.columns) / 2
        cells, _ = yield from within(read_cells(inputs, self.table, rows), 0.5, 1)
        actual = self.actual[training]
        target = self.target
        if isinstance(target, Regression):
            target = replace(target, never_negative=bool(actual.min() >= 0))
        problem = Problem(tuple(inputs), target, cells, actual, self.splitter.take(training), seed)
        return (yield from within(with_vocabularies(problem, self.columns, rows), 1, 1))


def make_plan(table: Table, recipe: Recipe) -> Steps[Plan]:
    recipe = recipe.spelled_as(table.names)
    for name in recipe.ordinal:
        _check_order(table[name], recipe)
    rows = np.flatnonzero(~table[recipe.target].is_missing)
    target, actual = _read_target(table, recipe, rows)
    roles = []
    for column in table.columns:
        roles.append(role(table, column, recipe))
        yield len(roles) / len(table.columns)
    names = [each.name for each in roles if each.use == "input"]
    if recipe.inputs is not None:
        names = [name for name in recipe.inputs if name not in recipe.drop]
    notes = [
        f"Left out {shorten(each.name)}: {each.reason}."
        for each in roles
        if each.reason not in (None, "dropped")
    ]
    if not names:
        raise TabtrainError(
            " ".join([f"No column is left to predict {shorten(target.name)} from.", *notes[:5]])
            + " Add a column that varies, or put one back",
            Option("keep"),
            ".",
        )
    if skipped := table.rows - len(rows):
        notes.append(
            f"Skipped {skipped:,} row{'s' * (skipped > 1)} with no {shorten(target.name)}."
        )
    splitter = Splitter(len(rows), actual if isinstance(target, Classification) else None)
    if recipe.split_by is not None:
        splitter = _split_by(table[recipe.split_by], recipe, rows, splitter)
        how = "the latest rows" if splitter.by_time else "whole groups"
        notes.append(f"Split by {shorten(recipe.split_by)}: {how} are held out.")
    by_name = {column.name: column for column in table.columns}
    columns = tuple(by_name[name] for name in names)
    return Plan(table, recipe, tuple(roles), columns, target, rows, actual, splitter, tuple(notes))


def _check_order(column: Column, recipe: Recipe) -> None:
    name = shorten(column.name)
    if column.kind not in ("category", "text"):
        raise TabtrainError(f"Column {name} is in order already. Take it out of ordinal.")
    ordered = learn_input(column, np.arange(0), recipe.ordinal[column.name])
    for level, flag in zip(column.levels, ordered.read(column.levels)[1], strict=True):
        if flag == UNSEEN:
            raise TabtrainError(f"The order for column {name} lacks {shorten(level)}. Add it.")


def _read_target(table: Table, recipe: Recipe, rows: Array) -> tuple[Target, Array]:
    column = table[recipe.target]
    name, values = shorten(column.name), column.values[rows]
    if len(rows) < 2:
        raise TabtrainError(
            f"The target {name} has a value in {len(rows)} of {table.rows:,} rows, and training "
            "needs at least 2. Choose another target, or add rows."
        )
    if values.min() == values.max():
        raise TabtrainError(
            f"The target {name} is constant: every row has the same value, so there is nothing "
            "to learn. Choose another target."
        )
    if column.kind == "date":
        raise TabtrainError(f"The target {name} holds dates. Predict a number of days instead.")
    if (recipe.task or infer_task(column)) == "regression":
        if column.kind != "number":
            raise TabtrainError(
                f"Regression needs numbers, but {name} holds {shorten(column.levels[values[0]])}. "
                "Choose classification, or read the column as numbers",
                Option("kinds"),
                ".",
            )
        if recipe.log_target and values.min() < 0:
            raise TabtrainError(
                f"A log target cannot be negative, but {name} holds {values.min():g}. Turn it off."
            )
        if np.abs(values).max() > 1e150:
            raise TabtrainError(f"The target {name} has values beyond 1e150. Use a larger unit.")
        return Regression(column.name, log=recipe.log_target), values
    if recipe.log_target:
        raise TabtrainError(f"{name} is read as classes, which have no log. Choose regression.")
    distinct, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    most = min(MAX_CLASSES, MAX_ROWS_TIMES_CLASSES // len(rows))
    if len(distinct) > most or len(distinct) == len(rows) > 10:
        remedy = "regression" if column.kind == "number" else "a column whose values repeat"
        raise TabtrainError(
            f"The target {name} has {len(distinct):,} different values in {len(rows):,} rows, too "
            f"many for classes (the limit is {min(most, len(rows) - 1)}). Choose {remedy}."
        )
    if column.kind != "number":
        return Classification(column.name, tuple(column.levels[at] for at in distinct)), numbers
    spelled = table.spell(rows[first])[table.names.index(column.name)]
    return Classification(
        column.name, tuple(map(str.strip, spelled)), tuple(distinct.tolist())
    ), numbers


def _split_by(column: Column, recipe: Recipe, rows: Array, splitter: Splitter) -> Splitter:
    by_time = (recipe.split_as or infer_split(column)) == "time"
    if by_time and column.levels:
        raise TabtrainError(
            f"A split by time needs dates or numbers, but {shorten(column.name)} holds text. "
            "Split by group instead."
        )
    # Rows with no value form one group, which is the earliest and so never tests a time split.
    values = np.where(column.is_missing, -np.inf, column.values)[rows]
    keys = np.unique(values, return_inverse=True)[1]
    if not keys.any():
        raise TabtrainError(
            f"Cannot split by {shorten(column.name)}: all rows have one value. Choose another."
        )
    return replace(splitter, keys=keys, by_time=by_time)
