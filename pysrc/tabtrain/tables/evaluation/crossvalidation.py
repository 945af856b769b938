"""Repeated k-fold cross-validation of a recipe, with nothing fitted but the predictions."""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array, require_count
from tabtrain.core.randomness import Random
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.scores import Metrics, measure
from tabtrain.tables.evaluation.splits import Fold, Split
from tabtrain.tables.features.table_cells import compute_predicted, read_cells
from tabtrain.tables.fitting.choice import fit
from tabtrain.tables.fitting.problem import Progress
from tabtrain.tables.plan import Plan, make_plan
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table


@dataclass(frozen=True, eq=False)
class CrossValidation:
    actual: Array
    """The target of each row that is scored: all that have one, or by time the later half."""
    runs: tuple[Metrics, ...]
    """For each repeat, the scores of every row's prediction by the fold that held it out."""
    split: Split


def _predict_fold(plan: Plan, fold: Fold, seed: int) -> Steps[Array]:
    problem = yield from within(plan.problem(fold[0], seed), 0, 0)
    predictor = (yield from fit(problem, plan.recipe, Progress(), lean=True)).predictor
    reading = read_cells(problem.inputs, plan.table, plan.rows[fold[1]])
    cells, _ = yield from within(reading, 1, 1)
    return (yield from within(compute_predicted(predictor, cells), 1, 1))


def cross_validate_steps(
    table: Table, recipe: Recipe, folds: int = 10, repeats: int = 1
) -> Steps[CrossValidation]:
    """Repeat r uses the seed recipe.seed + r, so recipes with one seed meet the same folds."""
    require_count(folds, "folds", least=2)
    require_count(repeats, "repeats")
    plan = yield from within(make_plan(table, recipe), 0, 0)
    classes = len(plan.target.classes)
    runs = []
    for repeat in range(repeats):
        seed = recipe.seed + repeat
        predicted = np.empty((len(plan.rows), classes) if classes else len(plan.rows))
        parts = plan.splitter.folds(folds, Random(seed, "cross-validation"))
        for number, fold in enumerate(parts):
            span = ((repeat + (number + side) / len(parts)) / repeats for side in (0, 1))
            predicted[fold[1]] = yield from within(_predict_fold(plan, fold, seed), *span)
        scored = np.sort(np.concatenate([held for _, held in parts]))
        runs.append(measure(plan.target, predicted[scored], plan.actual[scored]))
    return CrossValidation(plan.actual[scored], tuple(runs), plan.split)
