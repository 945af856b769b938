"""A fold is the unit of work: it is fitted on its own rows alone, and then tried on the others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.parallel import parallel_map
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.splits import Fold, Splitter
from tabtrain.tables.features.table_cells import compute_outputs, compute_predicted
from tabtrain.tables.fitting.choice import fit, prepared
from tabtrain.tables.fitting.linear import fit_linear
from tabtrain.tables.fitting.problem import Fit, Problem, Trial
from tabtrain.tables.fitting.vocabularies import scored_cells
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.workload import budget, training_nanoseconds

_MOST_SHARING = 5  # further folds get as much each, or they would be too weak to tell anything
_SEEDS = 1000  # for each of the user's, more than there can be folds


def linear_yardstick(training: Problem, cells: Array, folds: int = 1) -> Steps[Array]:
    """A linear model's predictions. It needs neither all of a huge table nor the last digits."""
    most = max(min(2_000_000 // training.width, 300_000_000 // training.width**2), 3000)
    sample = training.at_most(most)
    # In proportion to its size, a small table gets about a hundred steps.
    size = sample.rows * sample.width * sample.target.width
    line = yield from fit_linear(sample, effort=min(size / 2e7, 0.08 / folds))
    return (yield from compute_predicted(line.predictor, cells))


def try_out(result: Fit, problem: Problem, fold: Fold) -> Steps[Trial]:
    cells = yield from scored_cells(problem, result.predictor.inputs, fold[1])
    return Trial(result, *fold, cells, (yield from compute_outputs(result.predictor, cells)))


@staged
def _fit_fold(
    problem: Problem, recipe: Recipe, count: int, yardstick: bool, numbered: tuple[int, Fold]
) -> Steps[Trial]:
    number, fold = numbered
    training = replace(problem.take(fold[0]), seed=problem.seed * _SEEDS + number)
    training = yield from prepared(training)
    nanoseconds = budget(problem.rows) / min(count, _MOST_SHARING)
    result = yield from stage("Learning", 1, fit(training, recipe, nanoseconds))
    trial = yield from try_out(result, problem, fold)
    if yardstick:
        linear = yield from linear_yardstick(training, trial.cells, count)
        trial = replace(trial, linear=linear)
    return trial


def fit_folds(
    problem: Problem, recipe: Recipe, folds: Sequence[Fold], yardstick: bool = False
) -> Steps[list[Trial]]:
    """No trial owes anything to its own rows' targets, or to another trial."""
    cost = training_nanoseconds(problem.rows) * max(len(folds) / _MOST_SHARING, 1)
    if recipe.model in ("linear", "mean") and not problem.texts:
        cost = len(folds) * min(problem.rows, 100_000) * problem.width**2
    one = partial(_fit_fold, problem, recipe, len(folds), yardstick)
    return parallel_map(one, list(enumerate(folds)), cost)


def in_parts(trials: Sequence[Trial], splitter: Splitter) -> list[Trial]:
    """A lone trial is halved, so that what is learned from one part can be checked on another."""
    if len(trials) != 1 or len((trial := trials[0]).rows) < 2:
        return list(trials)
    second = np.arange(len(trial.rows)) % 2 == 1
    if splitter.keys is not None and np.ptp(keys := splitter.keys[trial.rows]):
        middle = np.sort(keys)[len(keys) // 2]
        second = keys >= middle if middle > keys.min() else keys > middle
    return [trial.take(~second), trial.take(second)]
