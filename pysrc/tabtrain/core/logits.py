"""Softmax and sigmoid cross-entropy (log loss), from logits and on plain arrays.

Networks, trees and linear models share it. The log-sum-exp trick keeps it from overflowing.
"""

import numpy as np

from tabtrain.core.activations import ZERO, sigmoid
from tabtrain.core.arrays import Array, as_array
from tabtrain.core.kernels import with_kernel


class CrossEntropy:
    """Of logits of shape (rows, classes), and class numbers or soft labels that add up to 1.

    With `binary`, each logit is a yes or no of its own, as a single column always is. With
    `any_sum`, a row's soft labels need not add up to 1.
    """

    def __init__(
        self, targets: Array, logits: Array, binary: bool = False, any_sum: bool = False
    ) -> None:
        rows, width = logits.shape
        self._logits: Array
        self._targets: Array
        self._binary = binary or width == 1
        if self._binary:
            self._logits = logits
            self._targets = targets.astype(logits.dtype, copy=False).reshape(rows, width)
            return
        self._logits = _shifted(logits)
        self._exps = np.exp(self._logits)
        self._totals = _totals(self._exps)
        self._sums = targets.sum(axis=1) if any_sum and targets.ndim == 2 else None
        self._targets = targets.T if targets.ndim == 2 else targets

    def per_row(self) -> Array:
        z, targets = self._logits, self._targets
        losses: Array
        if self._binary:
            losses = np.logaddexp(ZERO, z)
            losses -= targets * z
            return losses[:, 0] if z.shape[1] == 1 else as_array(losses.mean(axis=1))
        if targets.ndim == 1:
            return _class_losses(z, self._totals, targets)
        losses = np.log(self._totals)
        if self._sums is not None:
            losses *= self._sums
        losses -= np.add.reduce(z * targets)
        return losses

    def gradient(self, factor: float = 1.0) -> Array:
        """The gradient of factor times the summed loss, in the logits' shape."""
        z, targets = self._logits, self._targets
        gradient: Array
        if self._binary:
            gradient = sigmoid.forward(z)
            gradient -= targets
            gradient *= factor / z.shape[1]
            return gradient
        if targets.ndim == 1:
            return _class_gradient(self._exps, self._totals, targets, factor).T
        gradient = self._exps * (factor / self._totals)
        if self._sums is not None:
            gradient *= self._sums
        gradient -= targets * factor
        return gradient.T


@with_kernel
def _shifted(logits: Array) -> Array:
    # With classes as rows, each reduction is a few long passes and not one short pass per row.
    shifted = logits.T.copy()
    shifted -= np.maximum.reduce(shifted)
    return shifted


@with_kernel
def _totals(exps: Array) -> Array:
    totals: Array = np.add.reduce(exps)
    return totals


def _places(targets: Array) -> Array:
    """Of each row's true class, in a flattened matrix of (classes, rows)."""
    places = targets * len(targets)
    places += np.arange(len(targets))
    return places


@with_kernel
def _class_losses(shifted: Array, totals: Array, targets: Array) -> Array:
    losses: Array = np.log(totals)
    losses -= shifted.take(_places(targets))
    return losses


@with_kernel
def _class_gradient(exps: Array, totals: Array, targets: Array, factor: float) -> Array:
    gradient = exps * (factor / totals)
    gradient.ravel()[_places(targets)] -= factor
    return gradient
