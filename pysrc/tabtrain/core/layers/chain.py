"""Layers made of other layers in a row."""

import math
from collections.abc import Iterable
from typing import Unpack

import numpy as np

from tabtrain.core.layers.base import (
    BuildContext,
    Input,
    Layer,
    LayerOptions,
    Shape,
    build_context,
    shape_text,
    training_random,
)
from tabtrain.core.layers.memory import require_memory
from tabtrain.core.randomness import Random
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor, as_tensor
from tabtrain.errors import TabtrainError


class Chain(Layer):
    """Applies its layers in order. It learns their shapes by passing one row of zeros through."""

    def __init__(self, layers: Iterable[Layer] = (), **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.layers: list[Layer] = []
        self.shapes: list[Shape] = []  # of the inputs and each layer's outputs, once built
        self.row_sizes: list[int] = []  # how many values each layer holds for a row
        self.input_spec = self.declared_shape
        self._arguments.pop("layers", None)
        for layer in layers:
            self.add(layer)

    def add(self, layer: Layer) -> None:
        if not isinstance(layer, Layer):
            raise TabtrainError(f"Expected a layer such as tabtrain.Dense(8), but got {layer!r}.")
        if layer is self or layer in self.layers:
            raise TabtrainError(f"{layer.label} is in the model already. Make a new one.")
        if isinstance(layer, Input) and (self.layers or self.input_spec):
            raise TabtrainError("An Input goes first, and only once.")
        if not self.layers and self.input_spec is None:
            self.input_spec = self.declared_shape = layer.declared_shape
        if isinstance(layer, Input):
            return
        self._make_name_unique(layer)
        if self.shapes:
            self.shapes.append(self._trace(layer, self.shapes[-1]))
        self.layers.append(layer)
        self._update_row_sizes()
        if not self.trainable:
            layer.trainable = False

    def _make_name_unique(self, layer: Layer) -> None:
        taken, stem, number = {each.name for each in self.layers}, layer.name, 0
        while layer.name in taken:
            number += 1
            layer.name = f"{stem}_{number}"

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        if index is not None:
            return self.layers[index]
        by_name = {layer.name: layer for layer in self.layers}
        if name not in by_name:
            raise TabtrainError(f"There is no layer {name!r}. Choose from: {', '.join(by_name)}.")
        return by_name[name]

    def _build_context(self) -> BuildContext:
        return build_context.get() or BuildContext(Random(), np.dtype(np.float32))

    def build(self, input_shape: Shape) -> None:
        self.require_shape(input_shape)
        shapes = [(None, *input_shape[1:])]
        with context_value(build_context, self._build_context()):
            for layer in self.layers:
                shapes.append(self._trace(layer, shapes[-1]))
        self.shapes = shapes
        self._update_row_sizes()
        self.input_spec = self.input_spec or shapes[0]

    def _trace(self, layer: Layer, shape: Shape) -> Shape:
        """Build a layer, and find the shape of its outputs."""
        context = self._build_context()
        require_memory(
            math.prod(shape[1:]) * context.dtype.itemsize * 4,
            f"One row of shape {shape_text(shape)} for {layer.label}",
            "Use smaller inputs.",
        )
        with context_value(build_context, context), np.errstate(all="ignore"):
            outputs = layer(Tensor(np.zeros((1, *shape[1:]), context.dtype)), training=False)
        if outputs.shape[:1] != (1,):
            raise TabtrainError(
                f"Expected {layer.label} to give a row for each row of input, but one row gave "
                f"shape {outputs.shape}."
            )
        if any(each.dtype != context.dtype for each in layer.trainable_variables):
            raise TabtrainError(
                f"Expected the variables of {layer.label} to be {context.dtype}, like the model. "
                "Make them with add_weight, inside build."
            )
        return None, *outputs.shape[1:]

    def _checked_inputs(self, inputs: object) -> Tensor:
        batch = as_tensor(inputs)
        self.prepare_for(batch.shape)
        return batch

    def prepare_for(self, shape: Shape) -> None:
        """Build, or check a size that was left open against every layer."""
        if not self.shapes or shape[1:] != self.shapes[0][1:]:
            self.build(shape)

    def call(self, inputs: Tensor) -> Tensor:
        random = training_random.get()
        for layer in self.layers:
            inputs = layer.apply(inputs, random)
        return inputs

    def _update_row_sizes(self) -> None:
        pairs = zip(self.layers, self.shapes[1:], strict=False)
        self.row_sizes = [math.prod(shape[1:]) + layer.scratch_size() for layer, shape in pairs]

    def scratch_size(self) -> int:
        return sum(self.row_sizes)

    @property
    def input_shape(self) -> Shape:
        self._require_built()
        return self.input_spec or self.shapes[0]

    @property
    def output_shape(self) -> Shape:
        self._require_built()
        return self.shapes[-1]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layers!r})"


class Residual(Chain):
    """inputs + layers(inputs): with this skip connection, deep networks still train.

    He et al. (2016), "Deep Residual Learning for Image Recognition".
    """

    def build(self, input_shape: Shape) -> None:
        is_open = self.input_spec is None
        super().build(input_shape)
        if is_open:  # the model around it decides which sizes may vary
            self.input_spec = None
        if self.shapes[-1] != self.shapes[0]:
            given, made = shape_text(self.shapes[0]), shape_text(self.shapes[-1])
            raise TabtrainError(
                f"{self.label} expects its layers to keep the shape {given}, but got {made}. "
                'Use padding="same", and end with as many channels as came in.'
            )

    def call(self, inputs: Tensor) -> Tensor:
        return inputs + super().call(inputs)
