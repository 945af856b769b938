"""What learners minimise in each task. Outputs have the shape (rows, outputs)."""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.logits import CrossEntropy

_MOST_CLASSES_AVERAGED = 4


class SquaredError:
    """Half the squared error of the scaled target."""

    # A leaf's value is drawn towards zero as if it had this many more rows, each without error.
    leaf_prior = 3.0
    longest_step = math.inf
    intercept_penalty = 0.0

    def of_rows(self, outputs: Array, target: Array) -> Array:
        return np.asarray(np.square(outputs[:, 0] - target) / 2)

    def slope(self, outputs: Array, target: Array) -> Array:
        return np.asarray(outputs - target[:, None].astype(outputs.dtype))

    def total_and_slope(self, outputs: Array, target: Array) -> tuple[float, Array]:
        total = self.of_rows(outputs, target).sum(dtype=np.float64)
        return float(total), self.slope(outputs, target)

    def curvature(self, slope: Array) -> Array | None:
        """For one output's slopes. None stands for 1 in every row."""
        return None

    def constant(self, target: Array) -> Array:
        """The outputs that do best without any input."""
        return np.array([target.mean()])

    def nats(self, total: float, rows: int) -> float:
        """A summed loss as a negative log likelihood, up to a constant."""
        return rows / 2 * math.log(total + 1e-300)

    def signals(self, target: Array) -> Array:
        """The target as a few rows of numbers that can be averaged."""
        return target[None]


@dataclass(frozen=True)
class LogLoss:
    """The cross-entropy of class numbers."""

    classes: int

    leaf_prior = 0.3
    longest_step = 5.0  # a confident mistake has a slope but no curvature
    intercept_penalty = 1e-3  # of the slopes' penalty, so that a class with no rows stays finite

    def of_rows(self, outputs: Array, target: Array) -> Array:
        return CrossEntropy(target, outputs).of_rows()

    def slope(self, outputs: Array, target: Array) -> Array:
        with np.errstate(over="ignore"):  # a sure answer's odds may be infinite
            return CrossEntropy(target, outputs).slope()

    def total_and_slope(self, outputs: Array, target: Array) -> tuple[float, Array]:
        loss = CrossEntropy(target, outputs)
        with np.errstate(over="ignore"):
            return float(loss.of_rows().sum(dtype=np.float64)), loss.slope()

    def curvature(self, slope: Array) -> Array | None:
        miss = np.abs(slope)
        return np.asarray(miss - miss * miss)

    def constant(self, target: Array) -> Array:
        logs = np.log(np.maximum(np.bincount(target, minlength=self.classes), 0.5))
        return np.asarray(np.diff(logs) if self.classes == 2 else logs - logs.mean())

    def nats(self, total: float, rows: int) -> float:
        return total

    def signals(self, target: Array) -> Array:
        """Marks for the commonest classes, with about the spread of a scaled target."""
        common = np.argsort(-np.bincount(target, minlength=self.classes), kind="stable")
        count = 1 if self.classes == 2 else _MOST_CLASSES_AVERAGED
        return np.where(target == common[:count, None], 2.0, 0.0)


Loss = SquaredError | LogLoss
