"""Layers without weights that keep their inputs' shape."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_fraction, to_floats
from tabtrain.core.functions import ActivationFunction, find_activation
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, shape_text
from tabtrain.core.layers.dense import refuse_lone_softmax
from tabtrain.core.nests import flatten
from tabtrain.core.randomness import Random
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


def dropout_mask(random: Random, shape: Shape, rate: float, dtype: np.dtype[Any]) -> Array:
    """0 for what is dropped, and for the rest the factor that keeps the mean."""
    kept: Array = (random.bits(shape) >= int(rate * 2**32)).astype(dtype)
    kept /= 1 - rate
    return kept


class Activation(Layer):
    """An activation by itself, as after BatchNormalization."""

    supports_masking = True

    def __init__(
        self, activation: str | ActivationFunction | None, **options: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**options)
        self.activation = find_activation(activation)

    def build(self, input_shape: Shape) -> None:
        refuse_lone_softmax(self, self.activation, input_shape[-1])

    def call(self, inputs: Tensor) -> Tensor:
        return self.activation(inputs) if self.activation else inputs


class Dropout(Layer):
    """While training, zeroes a share of its inputs and scales up the rest (inverted dropout).

    Srivastava et al. (2014), "Dropout: A Simple Way to Prevent Neural Networks from Overfitting".
    """

    supports_masking = True

    def __init__(
        self,
        rate: float,
        noise_shape: Sequence[int | None] | None = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        """One draw serves all along an axis where noise_shape has 1. None stands for its size."""
        super().__init__(**options)
        self.rate = require_fraction(rate, "the dropout rate")
        self.noise_shape = None if noise_shape is None else tuple(flatten(noise_shape))

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        noise = self.noise_shape or ()
        pairs = zip(noise, (None, *shape[1:]), strict=False)
        if len(noise) not in (0, len(shape)) or any(a not in (None, 1, b) for a, b in pairs):
            raise TabtrainError(
                f"{self.label} expects noise_shape to have None or 1 for each axis of "
                f"{shape_text(shape)}, but got {noise}."
            )

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return inputs
        shape = inputs.shape
        if self.noise_shape:
            shape = tuple(1 if a == 1 else b for a, b in zip(self.noise_shape, shape, strict=True))
        return inputs * dropout_mask(self.random, shape, self.rate, inputs.dtype)


class _SpatialDropout(Dropout):
    """Drops whole channels, since neighbouring places would make up for a single value."""

    input_spec: Shape

    def __init__(self, rate: float, **options: Unpack[LayerOptions]) -> None:
        super().__init__(rate, (None, *[1] * (len(self.input_spec) - 2), None), **options)


class SpatialDropout1D(_SpatialDropout):
    input_spec = (None, "steps", "channels")


class SpatialDropout2D(_SpatialDropout):
    input_spec = (None, "height", "width", "channels")


class Rescaling(Layer):
    """inputs * scale + offset. Each is one number, or an array such as one for every channel."""

    supports_masking = True

    def __init__(
        self,
        scale: float | Sequence[float],
        offset: float | Sequence[float] = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        arrays = [to_floats(each, float, "the scale and offset") for each in (scale, offset)]
        shapes = {each.shape for each in arrays} - {()}
        if len(shapes) > 1:
            raise TabtrainError(
                f"{self.label} expects numbers, or lists of one shape such as (channels,), but got "
                f"shapes {arrays[0].shape} and {arrays[1].shape}."
            )
        self.scale, self.offset = (each.tolist() for each in arrays)
        self._shape = shapes.pop() if shapes else ()
        if len(self._shape) == 1 and self._shape != (1,):
            self.input_spec = (None, ..., *self._shape)

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        pairs = zip(self._shape[::-1], shape[::-1], strict=False)
        if len(self._shape) >= len(shape) > 0 or any(own not in (1, size) for own, size in pairs):
            raise TabtrainError(
                f"{self.label} expects a scale and an offset that broadcast to each row of "
                f"{shape_text(shape)}, but they have shape {self._shape}."
            )

    def call(self, inputs: Tensor) -> Tensor:
        scale, offset = (to_floats(each, inputs.dtype, "") for each in (self.scale, self.offset))
        return record(inputs.data * scale + offset, (inputs,), lambda g: (g * scale,))
