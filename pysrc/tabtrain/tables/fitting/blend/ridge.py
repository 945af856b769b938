"""The linear member of the default model."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.features.matrices import (
    encode,
    standard_features,
)
from tabtrain.tables.features.sources import LEAST_ROWS, Standard
from tabtrain.tables.fitting.blend.member import Member
from tabtrain.tables.fitting.solvers import as_stack, penalised, whitener
from tabtrain.tables.fitting.validation import Best, Validation
from tabtrain.tables.predicting.predictor import Part

_PENALTIES = (100, 10, 1, 0.1, 0.01)


def fit_ridge(validation: Validation, budget: float) -> Steps[Member]:
    """A linear or logistic model, with the penalty that suits the held-out rows best."""
    problem, folds = validation.problem, validation.folds
    # An output that is a logarithm would turn a stray input into a vast prediction.
    how = Standard(
        "range" if problem.learns_logarithm else "near", least_gaps=LEAST_ROWS, most_levels=300
    )
    features = yield from within(standard_features(problem, how), 0, 0.05)
    matrix = yield from within(encode(features, problem.cells, np.float32), 0.05, 0.1)
    loss, target, width = problem.loss, problem.scaled_target, problem.target.width
    cost = problem.rows * (features.width * (1 + width / 10) + 30 * width) + 150_000
    evaluations = int(np.clip(budget / cost / (len(_PENALTIES) * len(folds) + 1), 6, 40))
    precondition = yield from within(whitener(matrix), 0.1, 0.1)

    def solve(rows: Array | slice, start: Array, penalty: float) -> Steps[Array]:
        return penalised(
            loss, matrix[rows], target[rows], start, penalty, evaluations, precondition
        )

    flat = np.zeros((features.width, width))
    weights = [np.vstack([flat, loss.constant(target[fitted])]) for fitted, _ in folds]
    best, path = Best(validation), []
    penalties = (3000, 500, *_PENALTIES) if features.width > problem.rows / 2 else _PENALTIES
    for at, penalty in enumerate(penalties):
        done, outputs = 0.1 + 0.8 * at / len(penalties), []
        for number, (fitted, held) in enumerate(folds):
            weights[number] = yield from within(solve(fitted, weights[number], penalty), done, done)
            outputs.append(matrix[held] @ weights[number][:-1] + weights[number][-1])
        path.append(list(weights))
        if not best.consider(outputs, at):
            break
    start = np.mean(path[best.at[-1]], axis=0)
    final = yield from within(solve(slice(None), start, penalties[best.at[-1]]), 0.9, 1)
    chosen = [path[best.at[at]][group.fold] for at, group in enumerate(validation.groups)]
    parts = [Part("linear", features, (as_stack(each),)) for each in (*chosen, final)]
    return Member(parts, best.outputs)
