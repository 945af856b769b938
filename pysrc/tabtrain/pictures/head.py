"""The small part that learns the user's classes: ridge regression on the backbone's features.

The method and its constants were chosen on CIFAR-10, Fashion-MNIST and MNIST, with 20 pictures a
class. There it beat logistic regression by about two points.
"""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.steps import Steps

_PENALTY = 0.4
_MOST_ITERATIONS, _TOLERANCE = 60, 1e-6  # the second is a share of the first squared residual
TINY = 1e-12
USUAL_SHARPNESS = 6.0
MOST_DEMANDED = 0.86  # of a picture's likeness to a class, for it to count as familiar


def unit_rows(matrix: Array) -> Array:
    rows: Array = matrix / np.sqrt(np.einsum("ij,ij->i", matrix, matrix) + TINY)[:, None]
    return rows


@dataclass(frozen=True, eq=False)
class Head:
    centre: Array
    kernel: Array
    """Of shape (features, classes)."""
    prototypes: Array
    """Each class's mean features, of length 1, in the same shape."""
    sharpness: float = USUAL_SHARPNESS
    """What turns scores into logits."""
    least_likeness: float = MOST_DEMANDED

    def scores(self, features: Array) -> Array:
        return matmul(unit_rows(features - self.centre), self.kernel)

    def probabilities(self, features: Array) -> Array:
        return softmax.forward(self.scores(features) * self.sharpness)

    def likeness(self, features: Array) -> Array:
        """The cosine to the nearest class."""
        nearest: Array = matmul(features, self.prototypes).max(axis=1)
        return nearest

    def is_unfamiliar(self, features: Array) -> Array:
        return self.likeness(features) < self.least_likeness


def fit_head(features: Array, labels: Array, classes: int) -> Steps[Head]:
    """Each class counts the same, however long its recordings were."""
    marks = (labels[:, None] == np.arange(classes)).astype(np.float32)
    shares = marks / marks.sum(axis=0).clip(1)
    means = matmul(shares.T, features)
    centre = means.mean(axis=0)
    rows = unit_rows(features - centre)
    weights = shares.sum(axis=1, keepdims=True) * (len(labels) / classes)

    # Conjugate gradients need only products, which are quick in the browser and can be paused.
    residual = matmul((weights * (marks - 1 / classes)).T, rows)
    kernel, direction = np.zeros_like(residual), residual.copy()
    first = size = np.square(residual).sum(axis=1, keepdims=True) + TINY
    for iteration in range(_MOST_ITERATIONS):
        image = matmul((weights * matmul(rows, direction.T)).T, rows) + _PENALTY * direction
        step = size / ((direction * image).sum(axis=1, keepdims=True) + TINY)
        kernel += step * direction
        residual -= step * image
        before, size = size, np.square(residual).sum(axis=1, keepdims=True) + TINY
        if np.all(size <= _TOLERANCE * first + 2 * TINY):
            break
        direction = residual + size / before * direction
        yield iteration / _MOST_ITERATIONS
    return Head(centre, kernel.T.copy(), unit_rows(means).T.copy())
