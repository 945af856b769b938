"""Layers without weights that keep their inputs' shape."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_fraction, to_floats
from tabtrain.core.functions import ActivationFunction, find_activation
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.dense import refuse_lone_softmax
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

    def __init__(self, rate: float, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.rate = require_fraction(rate, "the dropout rate")

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return inputs
        shape = self._noise_shape(inputs.shape)
        return inputs * dropout_mask(self.random, shape, self.rate, inputs.dtype)

    def _noise_shape(self, shape: Shape) -> Shape:
        return shape


class _SpatialDropout(Dropout):
    """Drops whole channels, since neighbouring places would make up for a single value."""

    def _noise_shape(self, shape: Shape) -> Shape:
        return shape[0], *[1] * (len(shape) - 2), shape[-1]


class SpatialDropout1D(_SpatialDropout):
    input_spec = (None, "steps", "channels")


class SpatialDropout2D(_SpatialDropout):
    input_spec = (None, "height", "width", "channels")


class Rescaling(Layer):
    """inputs * scale + offset. Each is one number, or one for every channel."""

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
        if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
            raise TabtrainError(
                f"{self.label} expects a number or a list with one for each channel, but got "
                f"shapes {arrays[0].shape} and {arrays[1].shape}."
            )
        self.scale, self.offset = (each.tolist() for each in arrays)
        if shapes:
            self.input_spec = (None, ..., *shapes.pop())

    def call(self, inputs: Tensor) -> Tensor:
        scale, offset = (to_floats(each, inputs.dtype, "") for each in (self.scale, self.offset))
        return record(inputs.data * scale + offset, (inputs,), lambda g: (g * scale,))
