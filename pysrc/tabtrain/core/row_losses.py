"""Losses as Keras's functions, which reduce only the last axis: they give a value for each row."""

import numpy as np

from tabtrain.core import losses
from tabtrain.core.tensor import Tensor, as_tensor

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


def _rows(loss: losses.Loss, y_true: object, y_pred: object) -> Tensor:
    outputs = as_tensor(y_pred)
    values = loss(y_true, outputs)
    is_one_row = outputs.ndim == np.ndim(y_true) == 1
    return values.mean() if is_one_row else values


def mean_squared_error(y_true: object, y_pred: object) -> Tensor:
    """
    >>> mean_squared_error([[0, 0], [1, 1]], [[1, 3], [1, 1]])
    tensor([5., 0.])
    """
    return _rows(losses.MeanSquaredError(None), y_true, y_pred)


def mean_absolute_error(y_true: object, y_pred: object) -> Tensor:
    return _rows(losses.MeanAbsoluteError(None), y_true, y_pred)


def huber(y_true: object, y_pred: object, delta: float = 1.0) -> Tensor:
    return _rows(losses.Huber(delta, None), y_true, y_pred)


def binary_crossentropy(
    y_true: object,
    y_pred: object,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    loss = losses.BinaryCrossentropy(from_logits, label_smoothing, axis, None)
    return _rows(loss, y_true, y_pred)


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
