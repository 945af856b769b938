"""Losses and metrics. Each loss is recorded as one operation on the model's outputs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.core.arrays import Array, require_finite, to_floats
from tabtrain.core.functions import Probabilities, sigmoid
from tabtrain.core.keras_differences import no_such_name
from tabtrain.core.logits import CrossEntropy
from tabtrain.core.tensor import Tensor, as_tensor, record
from tabtrain.errors import TabtrainError

_EPSILON = 1e-7  # keeps a probability's logarithm finite; Keras uses the same
_SUM_TOLERANCE = 1e-3  # how far from 1 rounded probabilities may add up to


def _is_aligned(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return shape in (other, (*other, 1)) or (*shape, 1) == other


def _aligned(targets: object, shape: tuple[int, ...], outputs: Tensor) -> Array:
    """Targets in the outputs' shape. (n,) and (n, 1) are aligned, and nothing is broadcast."""
    values = to_floats(targets, outputs.dtype, "the targets")
    if not _is_aligned(values.shape, shape):
        raise TabtrainError(
            f"Expected targets of shape {shape}, like the outputs, but got {values.shape}. Give "
            'one target row per input row and one unit per target, or use loss="cross_entropy" '
            "for class numbers."
        )
    values = values.reshape(shape)
    require_finite(values, "targets")
    return values


def _weighted(values: Array, weights: Array | None) -> Array:
    """Each row times its weight."""
    return values if weights is None else (values.T * weights).T


@dataclass(frozen=True)
class Loss:
    """`check` runs once on all the targets, and `compute` on each batch."""

    name: str

    def check(self, targets: object, shape: tuple[int, ...], sample: Tensor) -> Array:
        """The targets for outputs of this shape. The sample holds at least one row of them."""
        return _aligned(targets, shape, sample)

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        """The mean over rows, each times its weight."""
        raise NotImplementedError

    def __call__(self, targets: object, outputs: object) -> Tensor:
        predicted = as_tensor(outputs)
        # Tensor arithmetic keeps the gradient of a symmetric loss called the other way round.
        if isinstance(targets, Tensor) and targets.tracked:
            self.check(targets.data, predicted.shape, predicted)
            predicted = predicted - targets.reshape(predicted.shape)
            targets = np.zeros(predicted.shape)
        return self.compute(self.check(targets, predicted.shape, predicted), predicted)


@dataclass(frozen=True)
class MeanSquaredError(Loss):
    name: str = field(default="mse", init=False)

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        error = outputs.data - targets
        gradient, count = _weighted(error, weights), error.size
        value = gradient.ravel().dot(error.ravel()) / count
        return record(value, (outputs,), lambda g: (gradient * (2 * float(g) / count),))


@dataclass(frozen=True)
class MeanAbsoluteError(Loss):
    name: str = field(default="mae", init=False)

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        error = outputs.data - targets
        gradient, count = _weighted(np.sign(error), weights), error.size
        value = (gradient * error).sum() / count
        return record(value, (outputs,), lambda g: (gradient * (float(g) / count),))


@dataclass(frozen=True)
class Huber(Loss):
    """Huber (1964), "Robust Estimation of a Location Parameter", with a delta of 1."""

    name: str = field(default="huber", init=False)

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        error = outputs.data - targets
        clipped = np.minimum(np.maximum(error, -1), 1)
        gradient, count = _weighted(clipped, weights), error.size
        value = np.vdot(gradient, error - clipped / 2) / count
        return record(value, (outputs,), lambda g: (gradient * (float(g) / count),))


def are_probabilities(values: Array) -> bool:
    """Whether each row could be the probabilities of several classes."""
    if values.ndim < 2 or values.shape[-1] < 2 or not (values >= 0).all():
        return False
    return bool((np.abs(values.sum(axis=-1) - 1) < _SUM_TOLERANCE).all())


@dataclass(frozen=True)
class CrossEntropyLoss(Loss):
    """For class numbers, one-hot rows or, with sigmoid outputs, several labels a row.

    The results of softmax and sigmoid are known to be probabilities, and other outputs are taken
    as logits. from_logits=False says that they are probabilities too.
    """

    name: str = "cross_entropy"
    from_logits: bool | None = None

    def _is_binary(self, outputs: Tensor) -> bool:
        """Whether each output is a yes or no of its own."""
        if isinstance(outputs, Probabilities):
            return outputs.activation is sigmoid
        return len(outputs.shape) == 1 or outputs.shape[-1] == 1 or self.name.startswith("binary")

    def _logits(self, outputs: Tensor) -> Tensor:
        if isinstance(outputs, Probabilities):
            return outputs.logits
        if self.from_logits is not False:
            return outputs
        p = outputs.clip(_EPSILON, 1 - _EPSILON)
        return (p / (1 - p) if self._is_binary(outputs) else p).log()

    def check(self, targets: object, shape: tuple[int, ...], sample: Tensor) -> Array:
        values = to_floats(targets, sample.dtype, "the targets")
        if not self._is_binary(sample):
            if len(shape) < 2 or (self.name.startswith("binary") and shape[-1] > 2):
                raise TabtrainError(
                    f"{self.name} cannot score a softmax of shape {shape}. Use sigmoid for yes or "
                    'no, and "cross_entropy" on (rows, classes) for one class a row.'
                )
            if values.shape != shape:
                return _class_numbers(values, shape)
            if not are_probabilities(values):
                raise TabtrainError(
                    "Expected each row of one-hot targets to add up to 1. For several labels a "
                    'row, end with activation="sigmoid" and use loss="binary_crossentropy".'
                )
            return np.asarray(values / values.sum(axis=-1, keepdims=True))
        if not _is_aligned(values.shape, shape) or ("categorical" in self.name and shape[-1] > 1):
            raise TabtrainError(
                f"{self.name} got targets of shape {values.shape} for outputs of shape {shape} "
                'that are each a yes or no. For one class a row, end with activation="softmax" and '
                'use "cross_entropy". For several labels, give a 0 or 1 for every output.'
            )
        wrong = ~((values >= 0) & (values <= 1))
        if wrong.any():
            raise TabtrainError(
                f"Expected targets from 0 to 1, but got {values[wrong][0]:g}. For more than two "
                "classes, give the last layer one unit per class, with softmax."
            )
        return values.reshape(shape)

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        logits, binary = self._logits(outputs), self._is_binary(outputs)
        z = logits.data
        if z.ndim != 2:  # each step of a sequence, or each pixel, counts as a row
            width = z.shape[-1] if z.ndim > 1 else 1
            targets = targets.reshape(-1, width) if targets.shape == z.shape else targets.ravel()
            z = z.reshape(-1, width)
            weights = None if weights is None else weights.repeat(len(z) // len(weights))
        entropy, rows = CrossEntropy(targets, z, binary), len(z)

        def backward(g: Array) -> tuple[Array]:
            gradient = _weighted(entropy.gradient(float(g) / rows), weights)
            return (gradient if z is logits.data else gradient.reshape(logits.shape),)

        mean = np.add.reduce(_weighted(entropy.per_row(), weights)) / rows
        return record(mean, (logits,), backward)

    def accuracy(self, targets: Array, outputs: Tensor) -> float:
        z = self._logits(outputs).data
        if self._is_binary(outputs):
            right = (z > 0) == (targets > 0.5)
        else:
            right = z.argmax(-1) == (targets.argmax(-1) if targets.ndim == z.ndim else targets)
        return int(np.count_nonzero(right)) / int(right.size)

    def __call__(self, targets: object, outputs: object, from_logits: bool | None = None) -> Tensor:
        if isinstance(targets, Tensor) and targets.tracked:
            raise TabtrainError(
                f"Expected {self.name}(targets, outputs), but the targets depend on variables. "
                "Swap the two, or pass targets.numpy()."
            )
        predicted = as_tensor(outputs)
        from_logits = self.from_logits if from_logits is None else from_logits
        if from_logits is None and not isinstance(predicted, Probabilities):
            values = predicted.data
            if not self._is_binary(predicted):
                from_logits = not are_probabilities(values)
            elif predicted is not outputs and ((values >= 0) & (values <= 1)).all():
                raise TabtrainError(
                    "These outputs could be probabilities or logits. Pass from_logits=False for "
                    "the results of a sigmoid, and from_logits=True otherwise."
                )
        loss = replace(self, from_logits=from_logits)
        return loss.compute(loss.check(targets, predicted.shape, predicted), predicted)


def _class_numbers(values: Array, shape: tuple[int, ...]) -> Array:
    if values.shape not in (shape[:-1], (*shape[:-1], 1)):
        raise TabtrainError(
            f"Expected class numbers of shape {shape[:-1]} or one-hot rows of shape {shape}, but "
            f"got {values.shape}. Give the last layer one unit per class."
        )
    wrong = (values != np.floor(values)) | (values < 0) | (values >= shape[-1])
    if wrong.any():
        raise TabtrainError(
            f"Expected class numbers from 0 to {shape[-1] - 1}, but got {values[wrong][0]:g}. "
            "Number the classes from 0, and give the last layer one unit per class."
        )
    return values.reshape(shape[:-1]).astype(np.intp)


@dataclass(frozen=True)
class CustomLoss(Loss):
    """A user's function of (targets, outputs), which gives one number or one for each row."""

    function: Callable[[Tensor, Tensor], Tensor]

    def check(self, targets: object, shape: tuple[int, ...], sample: Tensor) -> Array:
        values = to_floats(targets, sample.dtype, "the targets")
        if _is_aligned(values.shape, shape) or values.shape[:1] != shape[:1]:
            return _aligned(values, shape, sample)
        require_finite(values, "targets")
        return values

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        losses = as_tensor(self.function(Tensor(targets), outputs))
        if weights is None:
            return losses.mean() if losses.shape else losses
        if losses.shape[:1] != weights.shape:
            raise TabtrainError(
                f"To weigh rows, the loss must give a value for each, but {self.name} gave shape "
                f"{losses.shape}. Leave out its last .mean()."
            )
        return (losses.T * weights).mean()


mse, mae, huber = MeanSquaredError(), MeanAbsoluteError(), Huber()
cross_entropy = CrossEntropyLoss()
binary_crossentropy = CrossEntropyLoss("binary_crossentropy")
categorical_crossentropy = CrossEntropyLoss("categorical_crossentropy")
sparse_categorical_crossentropy = CrossEntropyLoss("sparse_categorical_crossentropy")
_ENTROPIES = (binary_crossentropy, categorical_crossentropy, sparse_categorical_crossentropy)

LOSSES: dict[str, Loss] = {
    each.name: each for each in (mse, mae, huber, cross_entropy, *_ENTROPIES)
}
LOSSES |= {"mean_squared_error": mse, "mean_absolute_error": mae}


def BinaryCrossentropy(from_logits: bool | None = None) -> CrossEntropyLoss:
    return replace(binary_crossentropy, from_logits=from_logits)


def CategoricalCrossentropy(from_logits: bool | None = None) -> CrossEntropyLoss:
    return replace(categorical_crossentropy, from_logits=from_logits)


def SparseCategoricalCrossentropy(from_logits: bool | None = None) -> CrossEntropyLoss:
    return replace(sparse_categorical_crossentropy, from_logits=from_logits)


# The loss that each metric reports, or None for accuracy.
METRICS: dict[str, Loss | None] = {
    "accuracy": None,
    "acc": None,
    "binary_accuracy": None,
    "categorical_accuracy": None,
    "sparse_categorical_accuracy": None,
    "mae": mae,
    "mse": mse,
    "mean_absolute_error": mae,
    "mean_squared_error": mse,
}


def measure(metric: str, loss: Loss, targets: Array, outputs: Tensor) -> float:
    """A metric's mean over rows, for targets that the loss has checked."""
    if error := METRICS[metric]:
        if targets.shape != outputs.shape:
            raise TabtrainError(
                f"The metric {metric!r} expects targets of shape {outputs.shape}, like the "
                f"outputs, but got {targets.shape}."
            )
        return float(error.compute(targets, Tensor(outputs.data)))
    assert isinstance(loss, CrossEntropyLoss)
    return loss.accuracy(targets, outputs)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name(__name__, name)
