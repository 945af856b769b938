"""The classification head, a linear probe: ridge regression on the frozen backbone's features.

A picture is out of distribution if its content's cosine similarity to every class's prototype is
low, once the principal directions of variation within classes are projected out. That is nuisance
attribute projection, which keeps pose and background from hiding a new thing. A small thing on a
busy background hardly moves that cosine, so it is also out if its highest score is low (MaxLogit).

The methods and their constants were chosen on CIFAR-10, Fashion-MNIST, MNIST and Tux Paint's
stamps, with 20 pictures a class.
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
USUAL_SIMILARITY_THRESHOLD = 0.86  # likewise
NO_SCORE_THRESHOLD = -1.0  # a picture's scores add up to 0, so the highest is never below it
MOST_NUISANCES = 16  # directions; twice as many catch hardly more
_PICTURES_PER_NUISANCE = 4  # so that each direction mixes several
_POWER_ITERATIONS = 4


def _projected(content: Array, nuisances: Array | None) -> Array:
    if nuisances is None:
        return content
    return unit_rows(content - matmul(matmul(content, nuisances), nuisances.T))


@dataclass(frozen=True, eq=False)
class Head:
    """It reads as many of a picture's features as it has weights for."""

    center: Annotated[Array, StoredAs("centre")]
    kernel: Array
    """Of shape (features, classes)."""
    prototypes: Array
    """Each class's mean content, less the nuisances and of length 1, as a column."""
    logit_scale: Annotated[float, StoredAs("sharpness")] = _USUAL_LOGIT_SCALE
    """The inverse of the softmax's temperature."""
    similarity_threshold: Annotated[float, StoredAs("least_likeness")] = USUAL_SIMILARITY_THRESHOLD
    nuisances: Array | None = None
    """Orthonormal columns, along which the content varies most within classes."""
    score_threshold: float = NO_SCORE_THRESHOLD
    """A picture whose highest score is below this is unfamiliar too."""

    @property
    def sees_layout(self) -> bool:
        return len(self.center) > len(self.prototypes)

    def scores(self, features: Array) -> Array:
        return matmul(unit_rows(features[:, : len(self.center)] - self.center), self.kernel)

    def probabilities(self, features: Array) -> Array:
        return softmax.forward(self.scores(features) * self.logit_scale)

    def similarity(self, features: Array) -> Array:
        """The cosine to the nearest class."""
        content = _projected(features[:, : len(self.prototypes)], self.nuisances)
        nearest: Array = matmul(content, self.prototypes).max(axis=1)
        return nearest

    def is_unfamiliar(self, features: Array) -> Array:
        is_weak: Array = self.scores(features).max(axis=1) < self.score_threshold
        return is_weak | (self.similarity(features) < self.similarity_threshold)


def _nuisances(residuals: Array) -> Steps[Array | None]:
    """Their principal directions, by subspace iteration from some rows spread evenly."""
    count = min(MOST_NUISANCES, len(residuals) // _PICTURES_PER_NUISANCE)
    if not count:
        return None
    basis = residuals[:: len(residuals) // count][:count].T
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(matmul(residuals.T, matmul(residuals, basis)))[0]
        yield 0.0
    return np.ascontiguousarray(basis)


def fit_head(features: Array, labels: Array, classes: int, content: int) -> Steps[Head]:
    """Each class counts the same, however long its recordings were. `content` counts columns."""
    one_hot = (labels[:, None] == np.arange(classes)).astype(np.float32)
    shares = one_hot / one_hot.sum(axis=0).clip(1)
    means = matmul(shares.T, features)
    nuisances = yield from _nuisances(features[:, :content] - means[labels, :content])
    prototypes = _projected(unit_rows(means[:, :content]), nuisances).T.copy()
    center = means.mean(axis=0)
    rows = unit_rows(features - center)
    weights = shares.sum(axis=1, keepdims=True) * (len(labels) / classes)
    kernel = yield from ridge_by_conjugate_gradients(rows, one_hot - 1 / classes, weights, _PENALTY)
    return Head(center, kernel, prototypes, nuisances=nuisances)
