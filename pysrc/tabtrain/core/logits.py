"""Cross-entropy from logits, on plain arrays, for networks, trees and linear models alike."""

import numpy as np

from tabtrain.core.activations import sigmoid
from tabtrain.core.arrays import Array


class CrossEntropy:
    """Of class numbers and logits of shape (rows, classes). One column stands for two classes."""

    def __init__(self, classes: Array, logits: Array) -> None:
        rows, width = logits.shape
        self._logits: Array
        self._is_binary = width == 1
        if self._is_binary:
            self._logits, self._truth = logits, classes.astype(logits.dtype)[:, None]
            return
        # With classes as rows, each reduction is a few long passes and not one short pass per row.
        self._logits = logits.T.copy()
        self._logits -= np.maximum.reduce(self._logits)
        self._powers = np.exp(self._logits)
        self._totals = np.add.reduce(self._powers)
        self._truth = classes * rows + np.arange(rows)

    def of_rows(self) -> Array:
        if self._is_binary:
            return np.asarray(np.logaddexp(0, self._logits) - self._truth * self._logits)[:, 0]
        return np.asarray(np.log(self._totals) - self._logits.take(self._truth))

    def slope(self, factor: float = 1.0) -> Array:
        """The gradient of factor times the summed loss, in the logits' shape."""
        if self._is_binary:
            return np.asarray((sigmoid.forward(self._logits) - self._truth) * factor)
        slope: Array = self._powers * (factor / self._totals)
        slope.ravel()[self._truth] -= factor
        return slope.T
