"""Ordinary least squares, unpenalised logistic regression, and the intercept-only baseline."""

from dataclasses import replace
from functools import partial

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.glm import MAX_FACTORED_WIDTH, fit_glm
from tabtrain.stats.losses import intercept_only
from tabtrain.stats.ridge import least_squares
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.features.feature_list import FeatureList
from tabtrain.tables.features.matrices import encode, pooled_note, standard_features
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Standard
from tabtrain.tables.fitting.results import Fit
from tabtrain.tables.predicting.learners import as_stack
from tabtrain.tables.predicting.predictor import Member, Predictor

# Odds that change by e ** 10 in one standard deviation mean that the classes can be separated.
_STEEPEST = 10.0
_NANOSECONDS = 6e9  # the budget of the iterative solver


def fit_mean(problem: Problem) -> Fit:
    weights = intercept_only(problem.loss, problem.scaled_target, 1)
    member = Member("mean", FeatureList().features(), (as_stack(weights),))
    return Fit(problem.predictor(member), problem.rows)


@staged
def _solve(
    problem: Problem, matrix: Array, target: Array, effort: float
) -> Steps[tuple[Array, bool]]:
    """The weights, and whether they needed a penalty."""
    rows, width = matrix.shape
    loss, outputs = problem.loss, problem.target.width
    evaluations = int(np.clip(effort * _NANOSECONDS / (rows * outputs * (2 * width + 20)), 20, 500))
    start = intercept_only(loss, target, width)
    if isinstance(problem.target, Regression):
        if width <= MAX_FACTORED_WIDTH:
            return (yield from least_squares(matrix, target))[:, None], False
        return (yield from fit_glm(loss, matrix, target, start, 0, evaluations)), False
    solve = partial(fit_glm, loss, matrix, target, evaluations=evaluations // 2)
    penalised = yield from stage("Solving with a penalty", 0.5, solve(start, penalty=1))
    exact = yield from stage("Solving exactly", 0.5, solve(penalised, penalty=1e-9))
    return (exact, False) if np.abs(exact[:-1]).max() < _STEEPEST else (penalised, True)


@staged
def fit_linear(problem: Problem, effort: float = 1.0) -> Steps[Fit]:
    problem = problem.with_target_scaled()
    features = yield from standard_features(problem, Standard("any", reference_levels=True))
    matrix = yield from stage("Encoding", 0.2, encode(features, problem.cells, np.float64))
    solving = _solve(problem, matrix, problem.scaled_target, effort)
    weights, separable = yield from stage("Solving", 0.8, solving)
    notes = pooled_note(problem, features)
    if separable:
        notes += (
            "Some classes can be told apart perfectly, so no exact logistic fit exists. "
            "A small penalty keeps the coefficients finite.",
        )
    line = problem.predictor(Member("linear", features, (as_stack(weights),)))
    return Fit(without_floor(line), problem.rows, notes)


def without_floor(predictor: Predictor) -> Predictor:
    """A linear model keeps to its formula, even below zero."""
    target = predictor.target
    if not isinstance(target, Regression):
        return predictor
    return replace(predictor, target=replace(target, never_negative=target.log))
