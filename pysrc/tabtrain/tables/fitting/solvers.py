"""Linear and logistic regression on a matrix. Weights have the intercept as their last row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tabtrain.core.activations import sigmoid
from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.steps import Steps, within
from tabtrain.tables.features.plain import VALUES_AT_ONCE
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


def slope_of_loss(outputs: Array, target: Array) -> Array:
    """The gradient of `total_loss` with respect to the outputs."""
    if target.dtype.kind == "f":
        return np.asarray(outputs - target[:, None].astype(outputs.dtype))
    if outputs.shape[1] == 1:
        chances = sigmoid.forward(np.maximum(outputs, -80))
        return np.asarray(chances - target[:, None].astype(outputs.dtype))
    slope: Array = np.exp(_shifted(outputs))
    slope /= slope.sum(axis=0)
    slope[target, np.arange(len(target))] -= 1
    return slope.T


def total_loss(outputs: Array, target: Array) -> float:
    """Half the summed squared error, or the summed cross-entropy for class numbers."""
    if target.dtype.kind == "f":
        losses = np.square(outputs[:, 0] - target) / 2
    elif outputs.shape[1] == 1:
        losses = np.logaddexp(0, np.where(target, -outputs[:, 0], outputs[:, 0]))
    else:
        shifted = _shifted(outputs)
        losses = np.log(np.exp(shifted).sum(axis=0)) - shifted[target, np.arange(len(target))]
    return float(losses.sum(dtype=np.float64))


def _shifted(logits: Array) -> Array:
    """With classes as rows, for long passes, and with each row's largest logit at 0."""
    shifted = logits.T.copy()
    shifted -= shifted.max(axis=0)
    return shifted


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
        # A trace of the penalty keeps the intercept of a class with no rows finite.
        gradient[-1] *= 1e-3 * (target.dtype.kind != "f")
        value = float(np.vdot(weights, gradient)) / 2
        kernel, bias = weights[:-1].astype(matrix.dtype), weights[-1].astype(matrix.dtype)
        for block in _blocks(matrix):
            outputs = matmul(matrix[block], kernel, bias)
            slope = slope_of_loss(outputs, target[block])
            value += total_loss(outputs, target[block])
            gradient[:-1] += matmul(slope.T, matrix[block]).T
            gradient[-1] += slope.sum(axis=0)
            yield 0.0
        return value, gradient

    precondition = precondition or (yield from whitener(matrix))
    tolerance = 1e-14 if matrix.dtype == np.float64 else 1e-5
    return (
        yield from within(minimize(objective, start, precondition, evaluations, tolerance), 0, 1)
    )
