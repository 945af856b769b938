"""The functions of the Python API."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tabtrain.steps import finish
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.opening import open_with
from tabtrain.tables.recipe import Recipe

if TYPE_CHECKING:
    from tabtrain.tables.evaluation.crossvalidation import CrossValidation


def train(table: object, target: str, **options: Any) -> Model:
    """Learn to predict one column of a path, DataFrame, dict of columns or Table from the others.

    The options are the fields of `Recipe`, such as model, drop and seed, and of `ReadOptions`.

    >>> import tabtrain as tt
    >>> model = tt.train({"x": [1, 2, 3, 4, 5, 6], "y": [5, 7, 9, 11, 13, 15]}, "y", model="linear")
    >>> round(model.predict({"x": 10}), 6)
    23.0
    """
    return finish(Job(*open_with(table, Recipe, target, options)).run())


def cross_validate(
    table: object, target: str, folds: int = 10, repeats: int = 1, **options: Any
) -> CrossValidation:
    """Score the options of `train` on every row, by fitting them once for each fold."""
    from tabtrain.tables.evaluation.crossvalidation import cross_validate_steps

    return finish(cross_validate_steps(*open_with(table, Recipe, target, options), folds, repeats))
