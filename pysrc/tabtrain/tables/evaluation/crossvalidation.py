"""Repeated k-fold cross-validation of a recipe, with nothing fitted but the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tabtrain.core.arrays import Array, require_count
from tabtrain.core.randomness import Random
from tabtrain.stats.splits import Split, held_rows
from tabtrain.stats.targets import Classification
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.held_out import in_row_order, probs_and_classes
from tabtrain.tables.evaluation.scores import Metrics, measure
from tabtrain.tables.evaluation.tradeoff import choose_threshold, thresholded, tradeoff_of
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.folds import fit_folds
from tabtrain.tables.fitting.results import FoldResult
from tabtrain.tables.plan import Plan, make_plan
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table

_INNER_FOLDS = 3  # each costs a fit, and together they predict every row that a fold learns from


@dataclass(frozen=True, eq=False)
class CrossValidation:
    actual: Array
    """The target of each row that is scored: all that have one, or by time the later half."""
    runs: tuple[Metrics, ...]
    """For each repeat, the scores of every row's prediction by the fold that held it out."""
    split: Split


def _threshold(plan: Plan, problem: Problem, train: Array) -> Steps[float | None]:
    """A fold chooses its own, by folds within the rows that it fits.

    The other folds' predictions would not do: their models learned this one's targets.
    """
    recipe = plan.recipe
    if recipe.budget is None and recipe.costs is None:
        return recipe.threshold
    training, tradeoff = problem.take(train), None
    parts = training.splitter.folds(_INNER_FOLDS, training.random("threshold"))
    if parts := [each for each in parts if all(map(len, each))]:
        results = yield from fit_folds(training, recipe, parts)
        tradeoff = tradeoff_of(*probs_and_classes(results, training), plan.positive)
    return choose_threshold(recipe, tradeoff, problem.rows)


def _measure(
    plan: Plan, problem: Problem, results: Sequence[FoldResult], actual: Array
) -> Steps[Metrics]:
    pieces = [each.predicted for each in results]
    metrics = measure(plan.target, in_row_order(results, pieces), actual)
    if not (isinstance(plan.target, Classification) and plan.recipe.sets_threshold):
        return metrics
    decided = []
    for result, probs in zip(results, pieces, strict=True):
        threshold = yield from _threshold(plan, problem, result.train)
        decided.append(thresholded(plan.target, plan.positive, threshold).decide(probs))
    return replace(metrics, accuracy=float((in_row_order(results, decided) == actual).mean()))


@staged
def cross_validate_steps(
    table: Table, recipe: Recipe, folds: int, repeats: int
) -> Steps[CrossValidation]:
    """Repeat r uses the seed recipe.seed + r, so recipes with one seed meet the same folds."""
    require_count(folds, "folds", least=2)
    require_count(repeats, "repeats")
    plan = yield from make_plan(table, recipe)
    problem, runs = (yield from plan.problem()), []
    for repeat in range(repeats):
        seed = recipe.seed + repeat
        parts = plan.splitter.folds(folds, Random(seed, "cross-validation"))
        seeded = replace(problem, seed=seed)
        results = yield from stage("Learning", 1 / repeats, fit_folds(seeded, plan.recipe, parts))
        actual = plan.actual[held_rows(parts)]
        runs.append((yield from _measure(plan, seeded, results, actual)))
    return CrossValidation(actual, tuple(runs), plan.split)
