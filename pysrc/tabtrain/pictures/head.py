"""The classification head, a linear probe: ridge regression on the frozen backbone's features.

The method and its constants were chosen on CIFAR-10, Fashion-MNIST, MNIST and Tux Paint's stamps,
with 20 pictures a class. A picture is out of distribution if its content's cosine similarity to
every class's prototype is low.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.modelfile.keys import StoredAs
from tabtrain.pictures.embedding import unit_rows
from tabtrain.stats.ridge import ridge_by_conjugate_gradients
from tabtrain.steps import Steps

_PENALTY = 0.4  # of the ridge, on rows of length 1
_USUAL_LOGIT_SCALE = 6.0  # for a model that has no held-out pictures to calibrate on
MAX_SIMILARITY_THRESHOLD = 0.86  # a picture this like a class is never called unfamiliar


@dataclass(frozen=True, eq=False)
class Head:
    """It reads as many of a picture's features as it has weights for."""

    center: Annotated[Array, StoredAs("centre")]
    kernel: Array
    """Of shape (features, classes)."""
    prototypes: Array
    """Each class's mean content, of length 1, as a column."""
    logit_scale: Annotated[float, StoredAs("sharpness")] = _USUAL_LOGIT_SCALE
    """The inverse of the softmax's temperature."""
    similarity_threshold: Annotated[float, StoredAs("least_likeness")] = MAX_SIMILARITY_THRESHOLD

    @property
    def sees_layout(self) -> bool:
        return len(self.center) > len(self.prototypes)

    def scores(self, features: Array) -> Array:
        return matmul(unit_rows(features[:, : len(self.center)] - self.center), self.kernel)

    def probabilities(self, features: Array) -> Array:
        return softmax.forward(self.scores(features) * self.logit_scale)

    def similarity(self, features: Array) -> Array:
        """The cosine to the nearest class."""
        nearest: Array = matmul(features[:, : len(self.prototypes)], self.prototypes).max(axis=1)
        return nearest

    def is_unfamiliar(self, features: Array) -> Array:
        return self.similarity(features) < self.similarity_threshold


def fit_head(features: Array, labels: Array, classes: int, content: int) -> Steps[Head]:
    """Each class counts the same, however long its recordings were. `content` counts columns."""
    one_hot = (labels[:, None] == np.arange(classes)).astype(np.float32)
    shares = one_hot / one_hot.sum(axis=0).clip(1)
    means = matmul(shares.T, features)
    center = means.mean(axis=0)
    rows = unit_rows(features - center)
    weights = shares.sum(axis=1, keepdims=True) * (len(labels) / classes)
    kernel = yield from ridge_by_conjugate_gradients(rows, one_hot - 1 / classes, weights, _PENALTY)
    return Head(center, kernel, unit_rows(means[:, :content]).T.copy())
