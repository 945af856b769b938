"""A fold is the unit of work: it is fitted on its own rows alone, and predicts others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.parallel import parallel_map
from tabtrain.stats.splits import Fold, Splitter
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.text_model import scored_cells
from tabtrain.tables.fitting.choice import fit, prepared
from tabtrain.tables.fitting.linear import fit_linear
from tabtrain.tables.fitting.results import Fit, FoldResult
from tabtrain.tables.predicting.batches import compute_outputs, compute_predicted
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.workload import budget, training_nanoseconds

_MOST_SHARING = 5  # folds that divide the budget; with a smaller share each would be too weak
_SEEDS = 1000  # for each of the user's, more than there can be folds


def linear_baseline(training: Problem, cells: Array, folds: int = 1) -> Steps[Array]:
    """A linear model's predictions. It needs neither all of a huge table nor the last digits."""
    most = max(min(2_000_000 // training.width, 300_000_000 // training.width**2), 3000)
    sample = training.at_most(most)
    # In proportion to its size, a small table gets about a hundred steps.
    size = sample.rows * sample.width * sample.target.width
    line = yield from fit_linear(sample, effort=min(size / 2e7, 0.08 / folds))
    return (yield from compute_predicted(line.predictor, cells))


def predict_fold(model_fit: Fit, problem: Problem, fold: Fold) -> Steps[FoldResult]:
    cells = yield from scored_cells(problem, model_fit.predictor.inputs, fold[1])
    outputs = yield from compute_outputs(model_fit.predictor, cells)
    return FoldResult(model_fit, *fold, cells, outputs)


@staged
def _fit_fold(
    problem: Problem, recipe: Recipe, count: int, baseline: bool, numbered: tuple[int, Fold]
) -> Steps[FoldResult]:
    number, fold = numbered
    training = replace(problem.take(fold[0]), seed=problem.seed * _SEEDS + number)
    training = yield from prepared(training)
    nanoseconds = budget(problem.rows) / min(count, _MOST_SHARING)
    model_fit = yield from stage("Learning", 1, fit(training, recipe, nanoseconds))
    result = yield from predict_fold(model_fit, problem, fold)
    if baseline:
        linear = yield from linear_baseline(training, result.cells, count)
        result = replace(result, linear=linear)
    return result


def fit_folds(
    problem: Problem, recipe: Recipe, folds: Sequence[Fold], baseline: bool = False
) -> Steps[list[FoldResult]]:
    """No result owes anything to its held-out rows' targets, or to another fold."""
    cost = training_nanoseconds(problem.rows) * max(len(folds) / _MOST_SHARING, 1)
    if recipe.model in ("linear", "mean") and not problem.texts:
        cost = len(folds) * min(problem.rows, 100_000) * problem.width**2
    one = partial(_fit_fold, problem, recipe, len(folds), baseline)
    return parallel_map(one, list(enumerate(folds)), cost)


def at_least_two(results: Sequence[FoldResult], splitter: Splitter) -> list[FoldResult]:
    """A lone result is halved, so that what is learned from one part can be checked on another."""
    if len(results) != 1 or len((result := results[0]).rows) < 2:
        return list(results)
    second = np.arange(len(result.rows)) % 2 == 1
    if splitter.keys is not None and np.ptp(keys := splitter.keys[result.rows]):
        middle = np.sort(keys)[len(keys) // 2]
        second = keys >= middle if middle > keys.min() else keys > middle
    return [result.take(~second), result.take(second)]
