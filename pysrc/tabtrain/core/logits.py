"""Cross-entropy from logits, on plain arrays, for networks, trees and linear models alike."""

import numpy as np

from tabtrain.core.activations import sigmoid
from tabtrain.core.arrays import Array


class CrossEntropy:
    """Of logits of shape (rows, classes), and class numbers or rows of shares that add up to 1.

    Separate logits each answer a yes-or-no question, as a single column always does.
    """

    def __init__(self, targets: Array, logits: Array, separate: bool = False) -> None:
        rows, width = logits.shape
        self._logits: Array
        self._separate = separate or width == 1
        if self._separate:
            self._logits = logits
            self._truth = targets.astype(logits.dtype, copy=False).reshape(rows, width)
            return
        # With classes as rows, each reduction is a few long passes and not one short pass per row.
        self._logits = logits.T.copy()
        self._logits -= np.maximum.reduce(self._logits)
        self._powers = np.exp(self._logits)
        self._totals = np.add.reduce(self._powers)
        # The shares, or the place of each row's true class among the logits.
        self._truth = targets.T if targets.ndim == 2 else targets * rows + np.arange(rows)

    def of_rows(self) -> Array:
        z, truth = self._logits, self._truth
        if self._separate:
            losses: Array = np.logaddexp(0, z) - truth * z
            return np.asarray(losses[:, 0] if z.shape[1] == 1 else losses.mean(axis=1))
        losses = np.asarray(np.log(self._totals))
        losses -= np.add.reduce(z * truth) if truth.ndim == 2 else z.take(truth)
        return losses

    def slope(self, factor: float = 1.0) -> Array:
        """The gradient of factor times the summed loss, in the logits' shape."""
        z, truth = self._logits, self._truth
        if self._separate:
            return np.asarray((sigmoid.forward(z) - truth) * (factor / z.shape[1]))
        slope: Array = self._powers * (factor / self._totals)
        if truth.ndim == 2:
            slope -= truth * factor
        else:
            slope.ravel()[truth] -= factor
        return slope.T
