"""Filling, ranking, comparing and cross-validating, in the Python API."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.parallel import limit_workers
from tabtrain.steps import finish
from tabtrain.tables.deciding.comparing import USUAL_MODELS, Comparison, compare_steps
from tabtrain.tables.deciding.filling import Filling, fill_steps
from tabtrain.tables.deciding.ranking import Ranking, chosen_order
from tabtrain.tables.evaluation.crossvalidation import CrossValidation, cross_validate_steps
from tabtrain.tables.model import Model
from tabtrain.tables.opening import open_table, open_with
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.recipe import Recipe


def fill(table: object, target: str, *, workers: int | None = None, **options: Any) -> Filling:
    """Learn the target from the rows that have one, with the options of `train`, and predict it
    for the rest."""
    with limit_workers(workers):
        return finish(fill_steps(*open_with(table, Recipe, target, options)))


def rank(
    model: Model,
    table: object,
    rank_by: str | None = None,
    *,
    workers: int | None = None,
    **reading: Any,
) -> Ranking:
    """Order a table's rows by a class's probability, or with the "highest" or "lowest" first."""
    by = chosen_order(model, None if rank_by is None else str(rank_by))
    opened = open_table(table, model.read_options(ReadOptions(**reading)))
    with limit_workers(workers):
        return Ranking.of(model, opened, finish(model.predict_steps(opened)), by)


def compare(
    table: object,
    target: str,
    runs: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    workers: int | None = None,
    **options: Any,
) -> Comparison:
    """Train each run, given by name as options on top of the others, and score all on the same
    rows. By default the runs are the automatic, trees and linear models."""
    runs = runs or {name: {"model": name} for name in USUAL_MODELS}
    known = [each.name for each in fields(Recipe)]
    if unknown := {option for changes in runs.values() for option in changes} - {*known}:
        raise TabtrainError(
            f"Unknown option {min(unknown)!r} in a run. Choose from: {', '.join(known)}."
        )
    opened, recipe = open_with(table, Recipe, target, options)
    recipes = {name: replace(recipe, **changes) for name, changes in runs.items()}
    with limit_workers(workers):
        return finish(compare_steps(opened, recipes))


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
    opened, recipe = open_with(table, Recipe, target, options)
    with limit_workers(workers):
        return finish(cross_validate_steps(opened, recipe, folds, repeats))
