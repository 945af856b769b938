"""Metrics that are the mean of a score: errors, cross-entropies and accuracies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tabtrain.core import losses
from tabtrain.core.arrays import Array, require_count
from tabtrain.core.metrics.base import Metric, broadcast_weights, like_outputs, plain
from tabtrain.core.tape import context_value, current_tape
from tabtrain.core.tensor import Tensor, as_tensor
from tabtrain.errors import TabtrainError

__all__ = [
    "Accuracy",
    "BinaryAccuracy",
    "BinaryCrossentropy",
    "CategoricalAccuracy",
    "CategoricalCrossentropy",
    "Mean",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanMetricWrapper",
    "MeanSquaredError",
    "RootMeanSquaredError",
    "SparseCategoricalAccuracy",
    "SparseCategoricalCrossentropy",
    "SparseTopKCategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "binary_accuracy",
    "categorical_accuracy",
    "sparse_categorical_accuracy",
    "sparse_top_k_categorical_accuracy",
    "top_k_categorical_accuracy",
]


class Mean(Metric):
    """The weighted mean of all the values that it is given."""

    def __init__(self, name: str | None = None, dtype: str | None = None) -> None:
        super().__init__(dtype, name)
        self.reset_state()

    def reset_state(self) -> None:
        self._total = self._count = 0.0

    def _add(self, values: Array, sample_weight: object) -> None:
        if sample_weight is None or not values.ndim:
            self._total += float(values.sum(dtype=float))
            self._count += values.size
        else:
            weights: Any = broadcast_weights(sample_weight, values)
            self._total += float((values * weights).sum())
            self._count += float(weights.sum())

    def update_state(self, values: object, sample_weight: object = None) -> None:
        self._add(plain(values), sample_weight)

    def result(self) -> Tensor:
        return Tensor(np.array(Mean.logged(self)))

    def logged(self) -> float:
        return self._total / (self._count or 1)


class _MeanScore(Mean):
    """The mean of a score that each row, step or output has."""

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        raise NotImplementedError

    def update_state(  # type: ignore[override]
        self, y_true: object, y_pred: object, sample_weight: object = None
    ) -> None:
        with context_value(current_tape, None):
            self._add(self._scores(plain(y_true), as_tensor(y_pred)), sample_weight)

    def update(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> None:
        self._add(self._scores(targets, outputs), weights)


class MeanMetricWrapper(_MeanScore):
    """The mean of a function of (y_true, y_pred)."""

    def __init__(
        self,
        fn: Callable[..., object],
        name: str | None = None,
        dtype: str | None = None,
        **kwargs: object,
    ) -> None:
        super().__init__(name or getattr(fn, "name", None) or getattr(fn, "__name__", ""), dtype)
        self.fn, self._options = fn, kwargs
        self.higher_is_better = False if isinstance(fn, losses.Loss) else None

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        given = Tensor(targets.astype(outputs.dtype, copy=False))
        values = plain(self.fn(given, outputs, **self._options))
        return values if values.ndim else np.full(len(targets), values)


class MeanSquaredError(_MeanScore):
    higher_is_better = False
    _loss: losses.Loss = losses.mse

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        aligned = like_outputs(targets, outputs.data, self.name).astype(outputs.dtype, copy=False)
        return self._loss.call(Tensor(aligned), Tensor(outputs.data)).data

    def update(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> None:
        if weights is not None or targets.shape != outputs.shape:
            super().update(targets, outputs, weights)
        else:  # quicker, and rounded as the loss is
            mean = self._loss.compute(targets, Tensor(outputs.data))
            self._total += float(mean.data) * len(targets)
            self._count += len(targets)


class MeanAbsoluteError(MeanSquaredError):
    _loss = losses.mae


class RootMeanSquaredError(MeanSquaredError):
    def result(self) -> Tensor:
        return super().result().sqrt()


class MeanAbsolutePercentageError(_MeanScore):
    higher_is_better = False

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        targets = like_outputs(targets, outputs.data, self.name)
        return np.asarray(100 * np.abs(targets - outputs.data) / np.maximum(np.abs(targets), 1e-7))


class _CrossEntropy(_MeanScore):
    higher_is_better = False

    def __init__(
        self, name: str | None = None, dtype: str | None = None, from_logits: bool = False
    ) -> None:
        super().__init__(name, dtype)
        self.from_logits = from_logits
        self._loss = losses.CLASSES[self._kind](from_logits, reduction=None)

    _kind: str

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        return plain(self._loss(targets, outputs))


class BinaryCrossentropy(_CrossEntropy):
    _kind = "BinaryCrossentropy"


class CategoricalCrossentropy(_CrossEntropy):
    _kind = "CategoricalCrossentropy"


class SparseCategoricalCrossentropy(_CrossEntropy):
    _kind = "SparseCategoricalCrossentropy"


class Accuracy(_MeanScore):
    """How often an output equals its target. The name "accuracy" stands for SuitableAccuracy."""

    higher_is_better = True

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        return np.asarray(like_outputs(targets, outputs.data, self.name) == outputs.data)


class BinaryAccuracy(Accuracy):
    """How often an output is above the threshold just when its target is 1."""

    def __init__(
        self, name: str | None = None, dtype: str | None = None, threshold: float = 0.5
    ) -> None:
        super().__init__(name, dtype)
        self.threshold = float(threshold)

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        return super()._scores(targets, Tensor(outputs.data > self.threshold))


class SparseCategoricalAccuracy(Accuracy):
    """How often a row's largest output is at its class number."""

    def _classes(self, targets: Array, outputs: Array) -> Array:
        if not losses.is_aligned(targets.shape, outputs.shape[:-1]):
            raise TabtrainError(
                f"The metric {self.name} expects class numbers of shape {outputs.shape[:-1]}, but "
                f"got {targets.shape}. For one-hot rows, use the metric without sparse in its name."
            )
        return targets.reshape(outputs.shape[:-1])

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        return np.asarray(self._classes(targets, outputs.data) == outputs.data.argmax(-1))


class CategoricalAccuracy(SparseCategoricalAccuracy):
    """How often a row's largest output is where its largest target is."""

    def _classes(self, targets: Array, outputs: Array) -> Array:
        return np.asarray(like_outputs(targets, outputs, self.name).argmax(-1))


class SparseTopKCategoricalAccuracy(SparseCategoricalAccuracy):
    """How often fewer than k outputs are larger than that of the row's class."""

    def __init__(self, k: int = 5, name: str | None = None, dtype: str | None = None) -> None:
        super().__init__(name, dtype)
        self.k = require_count(k, "k")

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        values = outputs.data
        classes = losses.class_numbers(self._classes(targets, values), values.shape)
        own = np.take_along_axis(values, classes[..., None], -1)
        return np.asarray((values > own).sum(-1) < self.k)


class TopKCategoricalAccuracy(SparseTopKCategoricalAccuracy, CategoricalAccuracy):
    """The same, for one-hot rows."""


class SuitableAccuracy(Accuracy):
    """What a cross-entropy calls right. With other losses, the shapes choose, as in Keras."""

    loss: losses.Loss | None = None

    def update(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> None:
        if weights is None and isinstance(self.loss, losses.CrossEntropyLoss):  # in fewer calls
            right = self.loss.matches(targets, outputs)
            self._total += int(np.count_nonzero(right))
            self._count += right.size
        else:
            super().update(targets, outputs, weights)

    def _scores(self, targets: Array, outputs: Tensor) -> Array:
        if isinstance(self.loss, losses.CrossEntropyLoss):
            return self.loss.matches(targets, outputs)
        if outputs.ndim == 1 or outputs.shape[-1] == 1:
            return BinaryAccuracy(self.name)._scores(targets, outputs)
        kind = CategoricalAccuracy if targets.shape == outputs.shape else SparseCategoricalAccuracy
        return kind(self.name)._scores(targets, outputs)


def _function(kind: type[_MeanScore], *names: str) -> Callable[..., Tensor]:
    """Keras's function of the same name, which gives the scores that the class averages."""

    def scores(y_true: object, y_pred: object, *arguments: Any, **options: Any) -> Tensor:
        metric = kind(**dict(zip(names[: len(arguments)], arguments, strict=True)), **options)
        return Tensor(metric._scores(plain(y_true), as_tensor(y_pred)).astype(np.float32))

    scores.__name__ = scores.__qualname__ = kind().name
    return scores


binary_accuracy = _function(BinaryAccuracy, "threshold")
categorical_accuracy = _function(CategoricalAccuracy)
sparse_categorical_accuracy = _function(SparseCategoricalAccuracy)
top_k_categorical_accuracy = _function(TopKCategoricalAccuracy, "k")
sparse_top_k_categorical_accuracy = _function(SparseTopKCategoricalAccuracy, "k")
