"""The exact linear or logistic model, and the constant that it is measured against."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.features.plain import FeatureList, encode, pooled_note, standard_features
from tabtrain.tables.fitting.problem import Fit, Problem
from tabtrain.tables.fitting.solvers import MAX_FACTORED_WIDTH, as_stack, least_squares, penalised
from tabtrain.tables.predicting.predictor import Part
from tabtrain.tables.predicting.tasks import Regression

# Odds that change by e ** 10 in one standard deviation mean that the classes can be separated.
_STEEPEST = 10.0
_NANOSECONDS = 6e9


def constant_outputs(problem: Problem) -> Array:
    """The mean of the scaled target, or the logits of the classes' shares."""
    if isinstance(problem.target, Regression):
        return np.array([problem.scaled_target.mean()])
    counts = np.bincount(problem.actual, minlength=len(problem.target.classes))
    logs = np.log(np.maximum(counts, 0.5))
    return np.asarray(np.diff(logs) if len(logs) == 2 else logs - logs.mean())


def fit_mean(problem: Problem) -> Fit:
    nothing = FeatureList(())
    weights = np.vstack([np.zeros(problem.target.width), constant_outputs(problem)])
    predictor = problem.predictor(Part("mean", nothing.features(0), (as_stack(weights),)))
    return Fit(predictor, (np.tile(weights[-1], (problem.rows, 1)), problem.scaled_target))


def _solve(
    problem: Problem, matrix: Array, target: Array, effort: float
) -> Steps[tuple[Array, bool]]:
    """The weights, and whether they needed a penalty."""
    rows, width = matrix.shape
    outputs = problem.target.width
    evaluations = int(np.clip(effort * _NANOSECONDS / (rows * outputs * (2 * width + 20)), 20, 500))
    start = np.vstack([np.zeros((width, outputs)), constant_outputs(problem)])
    if isinstance(problem.target, Regression):
        if width <= MAX_FACTORED_WIDTH:
            return (yield from least_squares(matrix, target)), False
        return (yield from penalised(matrix, target, start, 0, evaluations)), False
    modest = yield from within(penalised(matrix, target, start, 1, evaluations // 2), 0, 0.5)
    exact = yield from within(penalised(matrix, target, modest, 1e-9, evaluations // 2), 0.5, 1)
    return (exact, False) if np.abs(exact[:-1]).max() < _STEEPEST else (modest, True)


def fit_linear(problem: Problem, with_unseen: bool = False, effort: float = 1.0) -> Steps[Fit]:
    """with_unseen also fits folds, whose errors on rows that they did not see set the ranges."""
    problem = problem.with_target_scaled()
    with_unseen = with_unseen and isinstance(problem.target, Regression) and problem.rows > 2
    end = 0.6 if with_unseen else 1
    features = yield from within(standard_features(problem, "any", reference_levels=True), 0, 0.1)
    matrix = yield from within(encode(features, problem.cells, np.float64), 0.1, 0.2)
    target = problem.scaled_target
    weights, separable = yield from within(_solve(problem, matrix, target, effort), 0.2, end)
    predictor = problem.predictor(Part("linear", features, (as_stack(weights),)))
    notes = pooled_note(problem, features)
    if separable:
        notes += (
            "Some classes can be told apart perfectly, so no exact logistic fit exists. "
            "A small penalty keeps the coefficients finite.",
        )
    if not with_unseen:
        return Fit(predictor, notes=notes)
    folds = problem.splitter.folds(10, problem.random("folds"))
    # A large table has errors to spare, and one fold gives enough of them.
    folds = folds[-max(int(5e7 // (problem.rows * (features.width + 8) ** 2)), 1) :]
    outputs = []
    for number, (fitted, held) in enumerate(folds):
        span = (end + (1 - end) * (number + side) / len(folds) for side in (0, 1))
        fitted = fitted[:: len(fitted) // 100_000 + 1]
        fold, _ = yield from within(_solve(problem, matrix[fitted], target[fitted], 0.3), *span)
        outputs.append(matrix[held] @ fold[:-1] + fold[-1])
    unseen = np.concatenate(outputs), target[np.concatenate([held for _, held in folds])]
    return Fit(predictor, unseen, notes=notes)


def unbounded(fit: Fit) -> Fit:
    """A linear model keeps to its formula, even below zero."""
    target = fit.predictor.target
    if not isinstance(target, Regression):
        return fit
    target = replace(target, never_negative=target.log)
    return replace(fit, predictor=replace(fit.predictor, target=target))
