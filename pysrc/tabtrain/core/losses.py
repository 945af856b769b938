"""Losses and metrics. Each loss is recorded as one operation on the model's outputs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array, require_finite, to_floats
from tabtrain.core.logits import CrossEntropy
from tabtrain.core.tensor import Tensor, as_tensor, record
from tabtrain.errors import TabtrainError


def aligned_values(targets: object, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Targets in the outputs' shape. (n,) and (n, 1) are aligned, and nothing is broadcast."""
    values = to_floats(targets, dtype, "the targets")
    if values.shape != shape and (*values.shape, 1) != shape and values.shape != (*shape, 1):
        raise TabtrainError(
            f"Expected targets of shape {shape}, like the outputs, but got {values.shape}. Give "
            'one target row per input row and one unit per target, or use loss="cross_entropy" '
            "for class numbers."
        )
    values = values.reshape(shape)
    require_finite(values, "targets")
    return values


def class_numbers(targets: object, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """One class number per row. A single output stands for two classes."""
    if len(shape) != 2:
        raise TabtrainError(f"Expected outputs of shape (rows, classes), but got {shape}.")
    rows, classes = shape[0], max(shape[1], 2)
    values = to_floats(targets, np.float64, "the class numbers")
    if values.shape not in ((rows,), (rows, 1)):
        raise TabtrainError(
            f"Expected one class number per row, shape ({rows},), but got {values.shape}. "
            "For one-hot targets, pass targets.argmax(axis=1)."
        )
    values = values.reshape(rows)
    wrong = (values != np.floor(values)) | (values < 0) | (values >= classes)
    if wrong.any():
        raise TabtrainError(
            f"Expected class numbers from 0 to {classes - 1}, but got {values[wrong][0]:g}. "
            "Number the classes from 0, and give the last layer one unit per class."
        )
    return values.astype(np.intp)


class Loss(NamedTuple):
    """check(targets, output shape, dtype) runs once, and compute(targets, outputs) per batch."""

    name: str
    compute: Callable[[Array, Tensor], Tensor]
    check: Callable[[object, tuple[int, ...], np.dtype[Any]], Array] = aligned_values

    def __call__(self, targets: object, outputs: object) -> Tensor:
        predicted = as_tensor(outputs)
        # Tensor arithmetic keeps the gradient of a symmetric loss called the other way round.
        if isinstance(targets, Tensor) and targets.tracked and self.check is aligned_values:
            self.check(targets.data, predicted.shape, predicted.dtype)
            predicted = predicted - targets.reshape(predicted.shape)
            targets = np.zeros(predicted.shape)
        return self.compute(self.check(targets, predicted.shape, predicted.dtype), predicted)


def _mse(targets: Array, outputs: Tensor) -> Tensor:
    error = outputs.data - targets
    flat, count = error.ravel(), error.size
    return record(flat.dot(flat) / count, (outputs,), lambda g: (error * (2 * float(g) / count),))


def _mae(targets: Array, outputs: Tensor) -> Tensor:
    return (outputs - targets).abs().mean()


def _huber(targets: Array, outputs: Tensor) -> Tensor:
    error = outputs.data - targets
    slope = np.minimum(np.maximum(error, -1), 1)
    value = np.vdot(slope, error - slope / 2) / error.size
    return record(value, (outputs,), lambda g: (slope * (float(g) / error.size),))


def _cross_entropy(classes: Array, logits: Tensor) -> Tensor:
    loss, rows = CrossEntropy(classes, logits.data), len(classes)
    value = np.add.reduce(loss.of_rows()) / rows
    return record(value, (logits,), lambda g: (loss.slope(float(g) / rows),))


mse = Loss("mse", _mse)
mae = Loss("mae", _mae)
huber = Loss("huber", _huber)
# It takes logits: a model leaves its last softmax or sigmoid to the loss, where it is stable.
cross_entropy = Loss("cross_entropy", _cross_entropy, class_numbers)

LOSSES = {each.name: each for each in (mse, mae, huber, cross_entropy)} | {
    "mean_squared_error": mse,
    "mean_absolute_error": mae,
    "binary_crossentropy": cross_entropy,
    "sparse_categorical_crossentropy": cross_entropy,
}


def _accuracy(classes: Array, logits: Array) -> float:
    chosen = logits.argmax(axis=1) if logits.shape[1] > 1 else logits[:, 0] > 0
    return int(np.count_nonzero(chosen == classes)) / len(classes)


# Each maps the targets and outputs that the loss sees to a mean over rows.
METRICS: dict[str, Callable[[Array, Array], float]] = {
    "accuracy": _accuracy,
    "mae": lambda targets, outputs: float(_mae(targets, Tensor(outputs))),
    "mse": lambda targets, outputs: float(_mse(targets, Tensor(outputs))),
}
