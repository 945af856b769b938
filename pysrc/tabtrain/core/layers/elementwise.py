"""Layers without weights that keep their inputs' shape."""

from collections.abc import Sequence
from typing import Unpack

from tabtrain.core.arrays import require_fraction, to_floats
from tabtrain.core.functions import ActivationFunction, find_activation
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.dense import refuse_lone_softmax
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


class Activation(Layer):
    """An activation by itself, as after BatchNormalization."""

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

    def __init__(self, rate: float, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.rate = require_fraction(rate, "the dropout rate")

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return inputs
        kept = (self.random.bits(inputs.shape) >= int(self.rate * 2**32)).astype(inputs.dtype)
        kept /= 1 - self.rate
        return inputs * kept


class Rescaling(Layer):
    """inputs * scale + offset. Each is one number, or one for every channel."""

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
