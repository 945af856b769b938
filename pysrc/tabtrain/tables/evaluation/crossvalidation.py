"""Repeated k-fold cross-validation of a recipe, with nothing fitted but the predictions."""

from dataclasses import dataclass, replace

from tabtrain.core.arrays import Array, require_count
from tabtrain.core.randomness import Random
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.held_out import in_row_order
from tabtrain.tables.evaluation.out_of_fold import held_rows
from tabtrain.tables.evaluation.scores import Metrics, measure
from tabtrain.tables.evaluation.splits import Split
from tabtrain.tables.fitting.folds import fit_folds
from tabtrain.tables.plan import make_plan
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table


@dataclass(frozen=True, eq=False)
class CrossValidation:
    actual: Array
    """The target of each row that is scored: all that have one, or by time the later half."""
    runs: tuple[Metrics, ...]
    """For each repeat, the scores of every row's prediction by the fold that held it out."""
    split: Split


def cross_validate_steps(
    table: Table, recipe: Recipe, folds: int = 10, repeats: int = 1
) -> Steps[CrossValidation]:
    """Repeat r uses the seed recipe.seed + r, so recipes with one seed meet the same folds."""
    require_count(folds, "folds", least=2)
    require_count(repeats, "repeats")
    plan = yield from within(make_plan(table, recipe), 0, 0)
    problem, runs = (yield from within(plan.problem(), 0, 0)), []
    for repeat in range(repeats):
        seed = recipe.seed + repeat
        parts = plan.splitter.folds(folds, Random(seed, "cross-validation"))
        fitting = fit_folds(replace(problem, seed=seed), plan.recipe, parts)
        trials = yield from within(fitting, repeat / repeats, (repeat + 1) / repeats)
        pieces = [each.predictor.target.predicted(each.outputs) for each in trials]
        actual = plan.actual[held_rows(parts)]
        runs.append(measure(plan.target, in_row_order(trials, pieces), actual))
    return CrossValidation(actual, tuple(runs), plan.split)
