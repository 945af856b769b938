"""Losses as objects, which reduce to one number. A stock one's mean is recorded as one operation.

Label smoothing is from Szegedy et al. (2016), "Rethinking the Inception Architecture for Computer
Vision".
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from tabtrain.core.activations import ZERO
from tabtrain.core.arrays import Array, as_array, choose, require_finite, to_floats
from tabtrain.core.configurable import (
    Configurable,
    by_name,
    known_name,
    make,
    require_amount,
    require_name,
)
from tabtrain.core.functions import Probabilities, sigmoid
from tabtrain.core.keras_differences import require_defaults
from tabtrain.core.kernels import with_kernel
from tabtrain.core.logits import CrossEntropy
from tabtrain.core.tensor import Tensor, as_tensor, record
from tabtrain.errors import TabtrainError

MEAN = "sum_over_batch_size"
_REDUCTIONS = {name: name for name in (MEAN, "sum", "mean_with_sample_weight", "none")}
_REDUCTIONS["mean"] = MEAN
_EPSILON = 1e-7  # keeps a probability's logarithm finite; Keras uses the same
_SUM_TOLERANCE = 1e-3  # how far from 1 rounded probabilities may add up to
_HALF = np.array(0.5, np.float32)  # an array, for the same reason as ZERO


def is_aligned(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return shape in (other, (*other, 1)) or (*shape, 1) == other


def _aligned(targets: object, shape: tuple[int, ...], outputs: Tensor) -> Array:
    """Targets in the outputs' shape. (n,) and (n, 1) are aligned, and nothing is broadcast."""
    values = to_floats(targets, outputs.dtype, "the targets")
    if not is_aligned(values.shape, shape):
        raise TabtrainError(
            f"Expected targets of shape {shape}, like the outputs, but got {values.shape}. Give "
            'one target row per input row and one unit per target, or use loss="cross_entropy" '
            "for class numbers."
        )
    values = values.reshape(shape)
    require_finite(values, "targets")
    return values


def _weighted(values: Array, weights: Array | None) -> Array:
    """Each row, or each step of a row, times its weight."""
    return values if weights is None else (values.T * weights.T).T


@with_kernel
def _scaled(values: Array, factor: float) -> Array:
    return values * factor


def leading_weights(weights: object, like: Tensor) -> Array | None:
    """A user's sample_weight, in the shape of the tensor's first axes."""
    if weights is None:
        return None
    values = to_floats(weights, like.dtype, "sample_weight")
    if values.ndim > 1 and values.shape[-1] == 1:
        values = values[..., 0]
    if values.ndim and values.shape != like.shape[: values.ndim]:
        raise TabtrainError(
            f"Expected a sample_weight for each row of shape {like.shape}, but got {values.shape}."
        )
    return values if values.ndim else np.full(like.shape[:1], values)


class Loss(Configurable):
    """Subclass it with a call(y_true, y_pred) that gives a value for each row.

    `check` runs once on all the targets, and `compute` on each batch.
    """

    name = "loss"
    reduction = MEAN

    def __init__(
        self, name: str | None = None, reduction: str | None = MEAN, dtype: str | None = None
    ) -> None:
        require_defaults(type(self).__name__, dtype=(dtype, None, "float32"))
        self.name = require_name(name or self.name)
        self.reduction = choose(_REDUCTIONS, reduction or "none", "reduction")

    def __init_subclass__(cls) -> None:
        if "call" in vars(cls) and "compute" not in vars(cls):  # a stock one would pass it by
            cls.compute = Loss.compute  # type: ignore[method-assign]
        if "__call__" in vars(cls) and cls.__module__ != __name__:
            raise TabtrainError(f"{cls.__name__}.__call__ would never run in fit. Name it call.")

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        raise TabtrainError(f"{type(self).__name__} needs a method call(self, y_true, y_pred).")

    def check(self, targets: object, shape: tuple[int, ...], sample: Tensor) -> Array:
        """The targets for outputs of this shape. The sample holds at least one row of them."""
        values = to_floats(targets, sample.dtype, "the targets")
        if is_aligned(values.shape, shape) or values.shape[:1] != shape[:1]:
            return _aligned(values, shape, sample)
        require_finite(values, "targets")
        return values

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        """Each row's or step's loss times its weight, reduced."""
        return self._reduced(self.call(as_tensor(targets, outputs.dtype), outputs), weights)

    def _reduced(self, values: object, weights: Array | None) -> Tensor:
        losses = as_tensor(values)
        if weights is not None:
            if losses.shape[: weights.ndim] != weights.shape:
                raise TabtrainError(
                    f"To apply weights of shape {weights.shape}, the loss must give a value for "
                    f"each, but {self.name} gave shape {losses.shape}. Leave out its last .mean(), "
                    "or use the functions in tabtrain.losses."
                )
            weights = weights.reshape(weights.shape + (1,) * (losses.ndim - weights.ndim))
            losses = losses * weights
        if self.reduction == "none" or not losses.shape:
            return losses
        if self.reduction == "mean_with_sample_weight" and weights is not None:
            return losses.sum() / np.where(weights.any(), weights.sum(), 1)
        return losses.sum() if self.reduction == "sum" else losses.mean()

    def __call__(self, y_true: object, y_pred: object, sample_weight: object = None) -> Tensor:
        outputs = as_tensor(y_pred)
        weights = leading_weights(sample_weight, outputs)
        is_flat = outputs.ndim == 1 and np.ndim(y_true) == 1  # type: ignore[arg-type]
        if (
            is_flat
            and weights is None
            and self.reduction != MEAN
            and type(self) in CLASSES.values()
        ):
            # Keras takes them for one row.
            return Loss.__call__(self, as_tensor(y_true, outputs.dtype)[None], outputs[None]).sum()
        if isinstance(y_true, Tensor) and y_true.tracked:  # as when the two are swapped
            shape = self.check(y_true.data, outputs.shape, outputs).shape
            return self._reduced(self.call(y_true.reshape(shape), outputs), weights)
        return self.compute(self.check(y_true, outputs.shape, outputs), outputs, weights)


class CustomLoss(Loss):
    """A user's function of (targets, outputs), which gives one number or one for each row."""

    def __init__(self, name: str, function: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.name, self.function = name, function

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return self.function(y_true, y_pred)


class _ErrorLoss(Loss):
    """A function of the outputs' difference from the targets."""

    def __init__(
        self, reduction: str | None = MEAN, name: str | None = None, dtype: str | None = None
    ) -> None:
        super().__init__(name, reduction, dtype)

    def check(self, targets: object, shape: tuple[int, ...], sample: Tensor) -> Array:
        return _aligned(targets, shape, sample)

    def _factors(self, error: Array) -> tuple[Array, Array, int]:
        """The loss is the product of the first two, and its slope that of the first and last."""
        raise NotImplementedError

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        error = y_pred - y_true
        slope, rest, factor = self._factors(error.data)
        losses = record(slope * rest, (error,), lambda g: (g * slope * factor,))
        return losses.mean(-1) if losses.ndim > 1 else losses

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        if self.reduction != MEAN:
            return super().compute(targets, outputs, weights)
        slope, rest, factor = self._factors(outputs.data - targets)
        gradient, count = slope if weights is None else _weighted(slope, weights), slope.size
        value = self._total(gradient.ravel(), rest.ravel()) / count
        return record(value, (outputs,), lambda g: (_scaled(gradient, factor * float(g) / count),))

    _total: Any = staticmethod(lambda slopes, rest: slopes.dot(rest))


class MeanSquaredError(_ErrorLoss):
    name = "mean_squared_error"

    def _factors(self, error: Array) -> tuple[Array, Array, int]:
        return error, error, 2


class MeanAbsoluteError(_ErrorLoss):
    name = "mean_absolute_error"
    _total = staticmethod(lambda signs, errors: (signs * errors).sum())

    def _factors(self, error: Array) -> tuple[Array, Array, int]:
        return np.sign(error), error, 1


class Huber(_ErrorLoss):
    """Huber (1964), "Robust Estimation of a Location Parameter": linear beyond delta."""

    name = "huber_loss"

    def __init__(
        self,
        delta: float = 1.0,
        reduction: str | None = MEAN,
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        super().__init__(reduction, name, dtype)
        self.delta = require_amount(delta, "delta")

    def _factors(self, error: Array) -> tuple[Array, Array, int]:
        clipped = np.minimum(np.maximum(error, -self.delta), self.delta)
        return clipped, error - clipped / 2, 1


def are_probabilities(values: Array) -> bool:
    """Whether each row could be the probabilities of several classes."""
    if values.ndim < 2 or values.shape[-1] < 2 or not (values >= 0).all():
        return False
    return bool((np.abs(values.sum(axis=-1) - 1) < _SUM_TOLERANCE).all())


def _from_0_to_1(targets: Array, remedy: str) -> Array:
    wrong = ~((targets >= 0) & (targets <= 1))
    if wrong.any():
        raise TabtrainError(
            f"Expected targets from 0 to 1, but got {targets[wrong][0]:g}. {remedy}"
        )
    return targets


class CrossEntropyLoss(Loss):
    """For class numbers, one-hot rows or, with sigmoid outputs, several labels a row.

    The results of softmax and sigmoid are known to be probabilities, and other outputs are taken
    as logits. from_logits=False says that they are probabilities too.
    """

    label_smoothing = 0.0
    _any_sum = False  # whether a row of targets may add up to something other than 1

    def __init__(self, name: str = "cross_entropy", from_logits: bool | None = None) -> None:
        self.name = self.kind = require_name(name)
        self.from_logits = from_logits

    def _is_binary(self, outputs: Tensor) -> bool:
        """Whether each output is a yes or no of its own."""
        if isinstance(outputs, Probabilities):
            return outputs.activation is sigmoid
        return len(outputs.shape) == 1 or outputs.shape[-1] == 1 or self.kind.startswith("binary")

    def _logits(self, outputs: Tensor) -> tuple[Tensor, bool]:
        """With whether they are binary."""
        if isinstance(outputs, Probabilities):
            return outputs.logits, outputs.activation is sigmoid
        binary = self._is_binary(outputs)
        if self.from_logits is not False:
            return outputs, binary
        p = outputs.clip(_EPSILON, 1 - _EPSILON)
        return (p / (1 - p) if binary else p).log(), binary

    def check(self, targets: object, shape: tuple[int, ...], sample: Tensor) -> Array:
        values = to_floats(targets, sample.dtype, "the targets")
        if not self._is_binary(sample):
            if len(shape) < 2 or (self.kind.startswith("binary") and shape[-1] > 2):
                raise TabtrainError(
                    f"{self.name} cannot score a softmax of shape {shape}. Use sigmoid for yes or "
                    'no, and "cross_entropy" on (rows, classes) for one class a row.'
                )
            if values.shape != shape:
                return class_numbers(values, shape)
            if self._any_sum:
                return _from_0_to_1(values, "Give one-hot rows, or class numbers in one column.")
            if not are_probabilities(values):
                raise TabtrainError(
                    "Expected each row of one-hot targets to add up to 1. For several labels a "
                    'row, end with activation="sigmoid" and use loss="binary_crossentropy". To '
                    "score such rows as Keras does, use keras.losses.CategoricalCrossentropy()."
                )
            return as_array(values / values.sum(axis=-1, keepdims=True))
        if not is_aligned(values.shape, shape) or ("categorical" in self.kind and shape[-1] > 1):
            raise TabtrainError(
                f"{self.name} got targets of shape {values.shape} for outputs of shape {shape} "
                'that are each a yes or no. For one class a row, end with activation="softmax" and '
                'use "cross_entropy". For several labels, give a 0 or 1 for every output.'
            )
        remedy = "For more than two classes, give the last layer one unit per class, with softmax."
        return _from_0_to_1(values, remedy).reshape(shape)

    def _entropy(self, targets: Array, outputs: Tensor) -> tuple[CrossEntropy, Tensor]:
        logits, binary = self._logits(outputs)
        z = logits.data
        if z.ndim != 2:  # each step of a sequence, or each pixel, counts as a row
            width = z.shape[-1] if z.ndim > 1 else 1
            targets = targets.reshape(-1, width) if targets.shape == z.shape else targets.ravel()
            z = z.reshape(-1, width)
        if share := self.label_smoothing:
            if targets.ndim == 1:
                targets = (targets[:, None] == np.arange(z.shape[1])).astype(z.dtype)
            targets = targets * (1 - share) + share / (2 if binary else z.shape[1])
        return CrossEntropy(targets, z, binary, self._any_sum), logits

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        targets = y_true.data if y_true.shape == y_pred.shape else y_true.data.astype(np.intp)
        entropy, logits = self._entropy(targets, y_pred)
        return record(
            entropy.per_row().reshape(logits.shape[:-1] or -1),
            (logits,),
            lambda g: (_weighted(entropy.gradient(), g.ravel()).reshape(logits.shape),),
        )

    def compute(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> Tensor:
        if self.reduction != MEAN or (weights is not None and weights.ndim == outputs.ndim > 1):
            return super().compute(targets, outputs, weights)
        entropy, logits = self._entropy(targets, outputs)
        losses, shape = entropy.per_row(), logits.data.shape
        rows = len(losses)
        if weights is not None:
            weights = weights.repeat(rows // weights.size)
            losses = losses * weights

        def backward(g: Array) -> tuple[Array]:
            gradient = entropy.gradient(float(g) / rows)
            gradient = gradient if weights is None else _weighted(gradient, weights)
            return (gradient if len(shape) == 2 else gradient.reshape(shape),)

        return record(np.add.reduce(losses) / rows, (logits,), backward)

    def matches(self, targets: Array, outputs: Tensor) -> Array:
        """Whether each class, or each label, is the likelier one."""
        logits, binary = self._logits(outputs)
        z = logits.data
        if binary:
            right: Array = (z > ZERO) == (targets > _HALF)
        else:
            right = z.argmax(-1) == (targets.argmax(-1) if targets.ndim == z.ndim else targets)
        return right

    def _score(
        self, targets: object, outputs: Tensor, from_logits: bool | None, weights: object = None
    ) -> Tensor:
        if isinstance(targets, Tensor) and targets.tracked:
            raise TabtrainError(
                f"Expected {self.name}(targets, outputs), but the targets depend on variables. "
                "Swap the two, or pass targets.numpy()."
            )
        loss = copy(self)
        loss.from_logits = from_logits
        return Loss.__call__(loss, targets, outputs, weights)

    def __call__(  # type: ignore[override]
        self, targets: object, outputs: object, from_logits: bool | None = None
    ) -> Tensor:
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
        return self._score(targets, predicted, from_logits)


class _KerasCrossEntropy(CrossEntropyLoss):
    """Called by hand, it takes outputs for probabilities unless from_logits is set."""

    kind: str

    def __init__(
        self,
        from_logits: bool | None = None,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = MEAN,
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        require_defaults(type(self).__name__, axis=(axis, -1))
        Loss.__init__(self, name or self.kind, reduction, dtype)
        self.from_logits = None if from_logits is None else bool(from_logits)
        self.label_smoothing = require_amount(label_smoothing, "label_smoothing", most=1)

    def __call__(self, y_true: object, y_pred: object, sample_weight: object = None) -> Tensor:
        outputs = as_tensor(y_pred)
        if not self.from_logits and not isinstance(outputs, Probabilities):
            require_probabilities(outputs.data, self.name)
        return self._score(y_true, outputs, bool(self.from_logits), sample_weight)


class BinaryCrossentropy(_KerasCrossEntropy):
    kind = "binary_crossentropy"


class CategoricalCrossentropy(_KerasCrossEntropy):
    kind, _any_sum = "categorical_crossentropy", True


class SparseCategoricalCrossentropy(_KerasCrossEntropy):
    kind = "sparse_categorical_crossentropy"

    def __init__(
        self,
        from_logits: bool | None = None,
        ignore_class: None = None,
        reduction: str | None = MEAN,
        axis: int = -1,
        label_smoothing: float = 0.0,
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        require_defaults(type(self).__name__, ignore_class=(ignore_class, None))
        super().__init__(from_logits, label_smoothing, axis, reduction, name, dtype)


def require_probabilities(values: Array, owner: str) -> None:
    wrong = (values < -_SUM_TOLERANCE) | (values > 1 + _SUM_TOLERANCE)
    if wrong.any():
        raise TabtrainError(
            f"{owner} expects probabilities, from 0 to 1, but got {values[wrong][0]:g}. For "
            "logits, pass from_logits=True."
        )


def class_numbers(values: Array, shape: tuple[int, ...]) -> Array:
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


mse, mae, huber = MeanSquaredError(name="mse"), MeanAbsoluteError(name="mae"), Huber(name="huber")
cross_entropy = CrossEntropyLoss()
binary_crossentropy = CrossEntropyLoss("binary_crossentropy")
categorical_crossentropy = CrossEntropyLoss("categorical_crossentropy")
sparse_categorical_crossentropy = CrossEntropyLoss("sparse_categorical_crossentropy")
_ENTROPIES = (binary_crossentropy, categorical_crossentropy, sparse_categorical_crossentropy)

LOSSES: dict[str, Loss] = {
    each.name: each for each in (mse, mae, huber, cross_entropy, *_ENTROPIES)
}
LOSSES |= {"mean_squared_error": mse, "mean_absolute_error": mae}
CLASSES = by_name(MeanSquaredError, MeanAbsoluteError, Huber, *_KerasCrossEntropy.__subclasses__())
__all__ = [
    "BinaryCrossentropy",
    "CategoricalCrossentropy",
    "Huber",
    "Loss",
    "MeanAbsoluteError",
    "MeanSquaredError",
    "SparseCategoricalCrossentropy",
]


def get(wanted: Any) -> Loss:
    """A loss to train with, from a name, an object, a function or a description."""
    if getattr(wanted, "__module__", None) == "tabtrain.core.row_losses":
        wanted = wanted.__name__
    if isinstance(wanted, str):
        return LOSSES[known_name(LOSSES, wanted, "loss")]
    loss = wanted() if isinstance(wanted, type) else wanted
    if not callable(loss):
        loss = make(CLASSES | by_name(CrossEntropyLoss), loss, "loss")
    if not isinstance(loss, Loss):
        return CustomLoss(getattr(loss, "__name__", type(loss).__name__), loss)
    if loss.reduction == "none":
        raise TabtrainError(f"Training needs one number, but {loss.name} has no reduction.")
    return loss
