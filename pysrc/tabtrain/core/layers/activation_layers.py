"""Activations that have options, as layers."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core import functions
from tabtrain.core.arrays import Array
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.dense import refuse_lone_softmax
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError

# In place of a masked score. It is finite, so that a row with every score masked gives no NaN.
MASKED_SCORE = -1e9


def masked_softmax(
    scores: Tensor, mask: Array | None, axis: int, evens_out: bool = False
) -> Tensor:
    """The softmax of the scores where the mask holds, and 0 elsewhere. The mask broadcasts.

    Scores that are all masked give zeros, or with `evens_out` equal shares.
    """
    x = scores.data
    kept = None if mask is None else mask.astype(x.dtype, order="C")
    if kept is not None:
        x = x * kept
        x += (1 - kept) * MASKED_SCORE
    y = x - np.maximum.reduce(x, axis, keepdims=True)
    np.exp(y, out=y)
    y /= np.add.reduce(y, axis, keepdims=True)
    if kept is not None and not evens_out:
        y *= kept

    def backward(gradient: Array) -> tuple[Array]:
        d_scores = y * gradient
        d_scores -= y * np.add.reduce(d_scores, axis, keepdims=True)
        if kept is not None and evens_out:
            d_scores *= kept
        return (d_scores,)

    return record(y, (scores,), backward)


def require_mask_fits(layer: Layer, name: str, mask: Array, shape: Shape) -> None:
    pairs = zip(mask.shape[::-1], shape[::-1], strict=False)
    if mask.ndim > len(shape) or any(given not in (1, size) for given, size in pairs):
        raise TabtrainError(
            f"{layer.label} expects {name} to broadcast to shape {shape}, but got {mask.shape}."
        )


def _at_least_zero(value: float, name: str) -> float:
    if not (isinstance(value, int | float | np.number) and 0 <= value < np.inf):
        raise TabtrainError(f"Expected {name} to be a number of at least 0, but got {value!r}.")
    return float(value)


class ReLU(Layer):
    """Passes values above the threshold, up to max_value. Below, it has the negative slope."""

    supports_masking = True

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        self.max_value = None if max_value is None else _at_least_zero(max_value, "max_value")
        self.negative_slope = _at_least_zero(negative_slope, "negative_slope")
        self.threshold = _at_least_zero(threshold, "threshold")

    def call(self, inputs: Tensor) -> Tensor:
        return functions.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(Layer):
    """`alpha` is an older name of negative_slope, which Keras still takes."""

    supports_masking = True

    def __init__(
        self,
        negative_slope: float = 0.3,
        *,
        alpha: float | None = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        slope = negative_slope if alpha is None else alpha
        self.negative_slope = _at_least_zero(slope, "negative_slope")

    def call(self, inputs: Tensor) -> Tensor:
        return functions.leaky_relu(inputs, self.negative_slope)


class ELU(Layer):
    """Below zero it is alpha * (exp(x) - 1)."""

    supports_masking = True

    def __init__(self, alpha: float = 1.0, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.alpha = _at_least_zero(alpha, "alpha")

    def call(self, inputs: Tensor) -> Tensor:
        return functions.elu(inputs, self.alpha)


class Softmax(Layer):
    """Shares that add up to 1 along an axis. Where a mask is false, the share is 0."""

    supports_masking = True

    def __init__(self, axis: int | Sequence[int] = -1, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        axes = np.atleast_1d(axis)
        if axes.shape != (1,) or axes.dtype.kind != "i":
            raise TabtrainError(f"{self.label} expects one axis, but got {axis!r}.")
        self.axis = int(axes[0])

    def build(self, input_shape: Shape) -> None:
        rank = len(input_shape)
        if not 0 < abs(self.axis) < rank:
            raise TabtrainError(
                f"{self.label} expects an axis from 1 to {rank - 1}, or from -1 to {1 - rank}, but "
                f"got {self.axis}."
            )
        refuse_lone_softmax(self, functions.softmax, input_shape[self.axis])

    def call(self, inputs: Tensor, mask: Array | None = None) -> Tensor:
        if mask is None:
            return functions.softmax(inputs, self.axis)
        require_mask_fits(self, "its mask", mask, inputs.shape)
        return masked_softmax(inputs, mask, self.axis)
