"""Early stopping on validation rows."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.features.problem import Problem


class BestStep:
    """The step of a run with the least loss on the validation rows so far."""

    def __init__(self, validation: Problem) -> None:
        self._loss, self._target = validation.loss, validation.residual
        self._least = np.inf
        self.step = 0
        self.outputs = np.zeros((validation.rows, validation.target.width))

    def consider(self, outputs: Array, step: int) -> bool:
        loss = self._loss.per_row(outputs, self._target).sum()
        if loss < self._least:
            self._least, self.step, self.outputs = loss, step, outputs
        return self.step == step
