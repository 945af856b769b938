"""The loss of each task, with its gradient and Hessian. Outputs have the shape (rows, outputs)."""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.logits import CrossEntropy

_MOST_CLASSES_ENCODED = 4  # each adds a feature to every target-encoded category


class SquaredError:
    """Half the squared error of the scaled target."""

    # A tree's leaf is drawn towards zero as if it had this many more rows, each without error.
    leaf_l2 = 3.0
    max_delta_step = math.inf
    intercept_penalty = 0.0

    def per_row(self, outputs: Array, target: Array) -> Array:
        return np.asarray(np.square(outputs[:, 0] - target) / 2)

    def gradient(self, outputs: Array, target: Array) -> Array:
        return np.asarray(outputs - target[:, None].astype(outputs.dtype))

    def total_and_gradient(self, outputs: Array, target: Array) -> tuple[float, Array]:
        total = self.per_row(outputs, target).sum(dtype=np.float64)
        return float(total), self.gradient(outputs, target)

    def hessian(self, gradient: Array) -> Array | None:
        """The diagonal, from one output's gradients. None stands for 1 in every row."""
        return None

    def constant(self, target: Array) -> Array:
        """The outputs that do best with an intercept alone."""
        return np.array([target.mean()])

    def neg_log_likelihood(self, total: float, rows: int) -> float:
        """From a summed loss, in nats and up to a constant."""
        return rows / 2 * math.log(total + 1e-300)

    def encoding_targets(self, target: Array) -> Array:
        """The target as a few rows of numbers, whose means target encoding takes."""
        return target[None]


@dataclass(frozen=True)
class LogLoss:
    """The cross-entropy of class numbers."""

    classes: int

    leaf_l2 = 0.3
    max_delta_step = 5.0  # a confident mistake has a gradient but almost no Hessian
    # Of the coefficients' penalty, so that a class with no rows stays finite.
    intercept_penalty = 1e-3

    def per_row(self, outputs: Array, target: Array) -> Array:
        return CrossEntropy(target, outputs).per_row()

    def gradient(self, outputs: Array, target: Array) -> Array:
        with np.errstate(over="ignore"):  # a sure answer's odds may be infinite
            return CrossEntropy(target, outputs).gradient()

    def total_and_gradient(self, outputs: Array, target: Array) -> tuple[float, Array]:
        loss = CrossEntropy(target, outputs)
        with np.errstate(over="ignore"):
            return float(loss.per_row().sum(dtype=np.float64)), loss.gradient()

    def hessian(self, gradient: Array) -> Array | None:
        residual = np.abs(gradient)
        return np.asarray(residual - residual * residual)

    def constant(self, target: Array) -> Array:
        logs = np.log(np.maximum(np.bincount(target, minlength=self.classes), 0.5))
        return np.asarray(np.diff(logs) if self.classes == 2 else logs - logs.mean())

    def neg_log_likelihood(self, total: float, rows: int) -> float:
        return total

    def encoding_targets(self, target: Array) -> Array:
        """Indicators of the commonest classes, with about the spread of a scaled target."""
        common = np.argsort(-np.bincount(target, minlength=self.classes), kind="stable")
        count = 1 if self.classes == 2 else _MOST_CLASSES_ENCODED
        return np.where(target == common[:count, None], 2.0, 0.0)


Loss = SquaredError | LogLoss


def intercept_only(loss: Loss, target: Array, features: int) -> Array:
    """A linear model's weights with no slopes, and the best intercept as their last row."""
    constant = loss.constant(target)
    return np.vstack([np.zeros((features, len(constant))), constant])
