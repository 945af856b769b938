"""Linear and logistic regression on a matrix. Weights have the intercept as their last row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.steps import Steps
from tabtrain.tables.features.matrices import VALUES_AT_ONCE
from tabtrain.tables.fitting.losses import Loss
from tabtrain.tables.fitting.minimize import minimize
from tabtrain.tables.predicting.learners import Stack, Weights

# Wider matrices take too long to factorise in one uninterrupted call.
MAX_FACTORED_WIDTH = 320


def as_stack(weights: Array) -> Stack:
    return Stack((Weights(weights[:-1].astype(np.float64), weights[-1].astype(np.float64)),))


def _blocks(matrix: Array) -> list[slice]:
    size = max(VALUES_AT_ONCE // (matrix.shape[1] + 8), 1)
    return [slice(start, start + size) for start in range(0, len(matrix), size)]


def least_squares(matrix: Array, target: Array) -> Steps[Array]:
    """By QR, a block of rows at a time. Of several solutions it gives the smallest."""
    rows, width = matrix.shape
    means, level = matrix.mean(axis=0), target.mean()
    triangle: Any = np.empty((0, width + 1))
    size = max(2_000_000 // (width + 8) ** 2, 2 * width)
    for start in range(0, rows, size):
        some = slice(start, start + size)
        block = np.column_stack([matrix[some] - means, target[some] - level])
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
        yield start / rows
    slopes = np.linalg.lstsq(triangle[:, :-1], triangle[:, -1], rcond=1e-11)[0]
    return np.append(slopes, level - means @ slopes)[:, None]


def whitener(matrix: Array) -> Steps[Callable[[Array], Array]]:
    """Multiplies by about the inverse of the matrix's Gram matrix, which evens out curvature."""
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


def penalised(
    loss: Loss,
    matrix: Array,
    target: Array,
    start: Array,
    penalty: float,
    evaluations: int,
    precondition: Callable[[Array], Array] | None = None,
) -> Steps[Array]:
    """Minimise the summed loss plus penalty / 2 times the squared slopes, in the matrix's type."""

    def objective(weights: Array) -> Steps[tuple[float, Array]]:
        gradient = weights * penalty
        gradient[-1] *= loss.intercept_penalty
        value = float(np.vdot(weights, gradient)) / 2
        kernel, bias = weights[:-1].astype(matrix.dtype), weights[-1].astype(matrix.dtype)
        for block in _blocks(matrix):
            outputs = matmul(matrix[block], kernel, bias)
            total, slope = loss.total_and_slope(outputs, target[block])
            value += total
            gradient[:-1] += matmul(slope.T, matrix[block]).T
            gradient[-1] += slope.sum(axis=0)
            yield 0.0
        return value, gradient

    precondition = precondition or (yield from whitener(matrix))
    tolerance = 1e-14 if matrix.dtype == np.float64 else 1e-5
    return (yield from minimize(objective, start, precondition, evaluations, tolerance))
