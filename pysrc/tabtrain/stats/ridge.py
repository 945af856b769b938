"""Least squares and ridge regression (Hoerl and Kennard 1970), each size by its own method."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.steps import Steps

_PRODUCTS_AT_ONCE = 2_000_000  # a few milliseconds of factorising
_RANK_TOLERANCE = 1e-11  # of the largest singular value; below it, columns count as collinear
_MOST_ITERATIONS = 60
_TOLERANCE = 1e-6  # of the first squared residual
_TINY = 1e-12


def solve_ridge(gram: Array, moments: Array, penalty: ArrayLike) -> Array:
    """Solves the normal equations (X'X + diag(penalty)) w = X'y. Leading axes are a batch."""
    diagonal = np.eye(gram.shape[-1]) * np.atleast_1d(penalty)[..., None, :]
    return np.asarray(np.linalg.solve(gram + diagonal, moments))


def least_squares(matrix: Array, target: Array) -> Steps[Array]:
    """The minimum-norm solution and then the intercept, by QR of a block of rows at a time."""
    rows, width = matrix.shape
    means, level = matrix.mean(axis=0), target.mean()
    triangle: Any = np.empty((0, width + 1))
    size = max(_PRODUCTS_AT_ONCE // (width + 8) ** 2, 2 * width)
    for start in range(0, rows, size):
        some = slice(start, start + size)
        block = np.column_stack([matrix[some] - means, target[some] - level])
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
        yield start / rows
    slopes = np.linalg.lstsq(triangle[:, :-1], triangle[:, -1], rcond=_RANK_TOLERANCE)[0]
    return np.append(slopes, level - means @ slopes)


def ridge_by_conjugate_gradients(
    matrix: Array, targets: Array, sample_weights: Array, penalty: float
) -> Steps[Array]:
    """Of shape (features, targets), with no intercept.

    It needs only matrix products, which are quick in the browser and can be paused, so it suits
    a matrix that is too wide to factorise.
    """
    residual = matmul((sample_weights * targets).T, matrix)
    weights, direction = np.zeros_like(residual), residual.copy()
    first = size = np.square(residual).sum(axis=1, keepdims=True) + _TINY
    for iteration in range(_MOST_ITERATIONS):
        outputs = sample_weights * matmul(matrix, direction.T)
        product = matmul(outputs.T, matrix) + penalty * direction
        step = size / ((direction * product).sum(axis=1, keepdims=True) + _TINY)
        weights += step * direction
        residual -= step * product
        before, size = size, np.square(residual).sum(axis=1, keepdims=True) + _TINY
        if np.all(size <= _TOLERANCE * first + 2 * _TINY):
            break
        direction = residual + size / before * direction
        yield iteration / _MOST_ITERATIONS
    return weights.T.copy()
