"""Losses as Keras's functions, which reduce only the last axis: they give a value for each row."""

from tabtrain.core import losses
from tabtrain.core.tensor import Tensor

__all__ = [
    "MAE",
    "MSE",
    "binary_crossentropy",
    "categorical_crossentropy",
    "huber",
    "mae",
    "mean_absolute_error",
    "mean_squared_error",
    "mse",
    "sparse_categorical_crossentropy",
]


def mean_squared_error(y_true: object, y_pred: object) -> Tensor:
    """The mean of each row's squared errors.

    >>> mean_squared_error([[0, 0], [1, 1]], [[1, 3], [1, 1]])
    tensor([5., 0.])
    """
    return losses.MeanSquaredError(None)(y_true, y_pred)


def mean_absolute_error(y_true: object, y_pred: object) -> Tensor:
    return losses.MeanAbsoluteError(None)(y_true, y_pred)


def huber(y_true: object, y_pred: object, delta: float = 1.0) -> Tensor:
    return losses.Huber(delta, None)(y_true, y_pred)


def binary_crossentropy(
    y_true: object,
    y_pred: object,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    loss = losses.BinaryCrossentropy(from_logits, label_smoothing, axis, None)
    return loss(y_true, y_pred)


def categorical_crossentropy(
    y_true: object,
    y_pred: object,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    return losses.CategoricalCrossentropy(from_logits, label_smoothing, axis, None)(y_true, y_pred)


def sparse_categorical_crossentropy(
    y_true: object,
    y_pred: object,
    from_logits: bool = False,
    ignore_class: None = None,
    axis: int = -1,
    label_smoothing: float = 0.0,
) -> Tensor:
    options = from_logits, ignore_class, None, axis, label_smoothing
    return losses.SparseCategoricalCrossentropy(*options)(y_true, y_pred)


mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error
