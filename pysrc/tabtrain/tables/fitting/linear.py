"""The exact linear or logistic model, and the constant that it is measured against."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.feature_list import FeatureList
from tabtrain.tables.features.matrices import encode, pooled_note, standard_features
from tabtrain.tables.features.sources import Standard
from tabtrain.tables.fitting.problem import Fit, Problem, Trial
from tabtrain.tables.fitting.solvers import MAX_FACTORED_WIDTH, as_stack, least_squares, penalised
from tabtrain.tables.fitting.validation import group_folds
from tabtrain.tables.predicting.predictor import Part, Predictor
from tabtrain.tables.predicting.tasks import Regression

# Odds that change by e ** 10 in one standard deviation mean that the classes can be separated.
_STEEPEST = 10.0
_NANOSECONDS = 6e9
_MOST_TRIAL_ROWS = 100_000


def own_folds(problem: Problem) -> list[Fold]:
    """Folds for a linear model's ranges. A large table has errors to spare, and needs fewer."""
    if problem.target.task == "classification" or problem.rows <= 2:
        return []
    folds = problem.splitter.folds(10, problem.random("folds"))
    return folds[-max(int(5e7 // (problem.rows * (problem.width + 8) ** 2)), 1) :]


def _trials(
    problem: Problem, folds: Sequence[Fold], predictors: list[Predictor]
) -> tuple[Trial, ...]:
    groups = group_folds(list(folds), problem.splitter)
    return tuple(Trial(each.rows, folds[each.fold][0], predictors[each.fold]) for each in groups)


def fit_mean(problem: Problem, folds: Sequence[Fold] = ()) -> Fit:
    nothing, target = FeatureList().features(), problem.scaled_target

    def constant(values: Array) -> Predictor:
        weights = np.vstack([np.zeros(problem.target.width), problem.loss.constant(values)])
        return problem.predictor(Part("mean", nothing, (as_stack(weights),)))

    tried = [constant(target[fitted]) for fitted, _ in folds]
    return Fit(constant(target), problem.rows, _trials(problem, folds, tried))


def _solve(
    problem: Problem, matrix: Array, target: Array, effort: float
) -> Steps[tuple[Array, bool]]:
    """The weights, and whether they needed a penalty."""
    rows, width = matrix.shape
    loss, outputs = problem.loss, problem.target.width
    evaluations = int(np.clip(effort * _NANOSECONDS / (rows * outputs * (2 * width + 20)), 20, 500))
    start = np.vstack([np.zeros((width, outputs)), loss.constant(target)])
    if isinstance(problem.target, Regression):
        if width <= MAX_FACTORED_WIDTH:
            return (yield from least_squares(matrix, target)), False
        return (yield from penalised(loss, matrix, target, start, 0, evaluations)), False
    modest = yield from within(penalised(loss, matrix, target, start, 1, evaluations // 2), 0, 0.5)
    exact = yield from within(
        penalised(loss, matrix, target, modest, 1e-9, evaluations // 2), 0.5, 1
    )
    return (exact, False) if np.abs(exact[:-1]).max() < _STEEPEST else (modest, True)


def fit_linear(problem: Problem, folds: Sequence[Fold] = (), effort: float = 1.0) -> Steps[Fit]:
    problem = problem.with_target_scaled()
    end = 0.6 if folds else 1
    learning = standard_features(problem, Standard("any", reference_levels=True))
    features = yield from within(learning, 0, 0.1)
    matrix = yield from within(encode(features, problem.cells, np.float64), 0.1, 0.2)
    target = problem.scaled_target

    def line(weights: Array) -> Predictor:
        return without_floor(problem.predictor(Part("linear", features, (as_stack(weights),))))

    weights, separable = yield from within(_solve(problem, matrix, target, effort), 0.2, end)
    notes = pooled_note(problem, features)
    if separable:
        notes += (
            "Some classes can be told apart perfectly, so no exact logistic fit exists. "
            "A small penalty keeps the coefficients finite.",
        )
    tried = []
    for number, (fitted, _) in enumerate(folds):
        span = (end + (1 - end) * (number + side) / len(folds) for side in (0, 1))
        fitted = fitted[:: len(fitted) // _MOST_TRIAL_ROWS + 1]
        solving = _solve(problem, matrix[fitted], target[fitted], min(effort, 0.5))
        tried.append(line((yield from within(solving, *span))[0]))
    return Fit(line(weights), problem.rows, _trials(problem, folds, tried), notes=notes)


def without_floor(predictor: Predictor) -> Predictor:
    """A linear model keeps to its formula, even below zero."""
    target = predictor.target
    if not isinstance(target, Regression):
        return predictor
    return replace(predictor, target=replace(target, never_negative=target.log))
