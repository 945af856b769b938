"""The functions of the Python API."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tabtrain.parallel import limit_workers
from tabtrain.steps import finish
from tabtrain.tables.opening import open_with
from tabtrain.tables.recipe import Recipe

if TYPE_CHECKING:
    from tabtrain.tables.evaluation.crossvalidation import CrossValidation


def cross_validate(
    table: object,
    target: str,
    folds: int = 10,
    repeats: int = 1,
    *,
    workers: int | None = None,
    **options: Any,
) -> CrossValidation:
    """Score the options of `train` on every row, by fitting them once for each fold."""
    from tabtrain.tables.evaluation.crossvalidation import cross_validate_steps

    with limit_workers(workers):
        return finish(
            cross_validate_steps(*open_with(table, Recipe, target, options), folds, repeats)
        )
