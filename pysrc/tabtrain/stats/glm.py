"""Linear and logistic regression with an L2 penalty. The weights' last row is the intercept."""

from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.stats.lbfgs import lbfgs
from tabtrain.stats.losses import Loss
from tabtrain.stats.ridge import solve_ridge
from tabtrain.steps import Steps

# Wider matrices take too long to factorise in one uninterrupted call.
MAX_FACTORED_WIDTH = 320
_VALUES_AT_ONCE = 1 << 18


def _blocks(matrix: Array) -> list[slice]:
    size = max(_VALUES_AT_ONCE // (matrix.shape[1] + 8), 1)
    return [slice(start, start + size) for start in range(0, len(matrix), size)]


def gram_preconditioner(matrix: Array) -> Steps[Callable[[Array], Array]]:
    """Multiplies by about the inverse of the matrix's Gram matrix, which evens out the Hessian."""
    rows, width = matrix.shape
    if width > MAX_FACTORED_WIDTH:
        return lambda gradient: gradient / rows
    sample = matrix[:: rows // 20_000 + 1]
    gram = np.zeros((width + 1, width + 1))
    for block in _blocks(sample):
        part = np.column_stack([sample[block], np.ones(len(sample[block]))]).astype(np.float32)
        gram += matmul(part.T, part)
        yield 0.0
    inverse = np.linalg.inv(gram * (rows / len(sample)) + np.eye(width + 1) * (4 + rows * 1e-4))
    return lambda gradient: inverse @ gradient


def fit_glm(
    loss: Loss,
    matrix: Array,
    target: Array,
    start: Array,
    penalty: float,
    evaluations: int,
    precondition: Callable[[Array], Array] | None = None,
) -> Steps[Array]:
    """Minimise the summed loss plus penalty / 2 times the squared coefficients, by L-BFGS."""

    def objective(weights: Array) -> Steps[tuple[float, Array]]:
        gradient = weights * penalty
        gradient[-1] *= loss.intercept_penalty
        value = float(np.vdot(weights, gradient)) / 2
        kernel, bias = weights[:-1].astype(matrix.dtype), weights[-1].astype(matrix.dtype)
        for block in _blocks(matrix):
            outputs = matmul(matrix[block], kernel, bias)
            total, output_gradient = loss.total_and_gradient(outputs, target[block])
            value += total
            gradient[:-1] += matmul(output_gradient.T, matrix[block]).T
            gradient[-1] += output_gradient.sum(axis=0)
            yield 0.0
        return value, gradient

    precondition = precondition or (yield from gram_preconditioner(matrix))
    tolerance = 1e-14 if matrix.dtype == np.float64 else 1e-5
    return (yield from lbfgs(objective, start, precondition, evaluations, tolerance))


def logistic_newton_step(
    design: Array, target: Array, weights: Array, sample_weights: Array, penalty: float
) -> Array:
    """The next weights of iteratively reweighted least squares (IRLS), for a narrow matrix."""
    probs = 1 / (1 + np.exp(-(design @ weights).clip(-30, 30)))
    hessian = (design.T * (sample_weights * probs * (1 - probs))) @ design
    gradient = design.T @ (sample_weights * (probs - target)) + penalty * weights
    return np.asarray(weights - solve_ridge(hessian, gradient, penalty))
