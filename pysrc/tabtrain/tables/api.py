"""The functions of the Python API."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike
from tabtrain.steps import finish
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.opening import open_table
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table

if TYPE_CHECKING:
    from tabtrain.tables.evaluation.crossvalidation import CrossValidation


def _prepare(table: object, target: str, options: dict[str, Any]) -> tuple[Table, Recipe]:
    reading = {
        each.name: options.pop(each.name) for each in fields(ReadOptions) if each.name in options
    }
    if unknown := options.keys() - {each.name for each in fields(Recipe)}:
        known = ", ".join(each.name for each in (*fields(Recipe), *fields(ReadOptions)))
        raise TabtrainError(f"Unknown option {min(unknown)!r}. Choose from: {known}.")
    if reading and isinstance(table, Table):
        raise TabtrainError(
            f"The table is read already, so {min(reading)} cannot apply. Pass a path."
        )
    recipe = Recipe(target, **options)
    return open_table(table, ReadOptions(**reading)), recipe


def train(table: object, target: str, **options: Any) -> Model:
    """Learn to predict one column of a path, DataFrame, dict of columns or Table from the others.

    The options are the fields of `Recipe`, such as model, drop and seed, and of `ReadOptions`.

    >>> import tabtrain as tt
    >>> model = tt.train({"x": [1, 2, 3, 4, 5, 6], "y": [5, 7, 9, 11, 13, 15]}, "y", model="linear")
    >>> round(model.predict({"x": 10}), 6)
    23.0
    """
    return finish(Job(*_prepare(table, target, options)).run())


def cross_validate(
    table: object, target: str, folds: int = 10, repeats: int = 1, **options: Any
) -> CrossValidation:
    """Score the options of `train` on every row, by fitting them once for each fold."""
    from tabtrain.tables.evaluation.crossvalidation import cross_validate_steps

    return finish(cross_validate_steps(*_prepare(table, target, options), folds, repeats))


def load(source: PathLike | bytes) -> Model:
    """Read a model from a path, or from a file's bytes."""
    from tabtrain.modelfile.envelope import from_bytes, from_path

    return from_bytes(source) if isinstance(source, bytes) else from_path(source)
