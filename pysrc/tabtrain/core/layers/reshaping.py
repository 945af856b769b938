"""Layers that move values about and change none."""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import require_count
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, shape_text
from tabtrain.core.layers.windows import each_axis, padded
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


class Flatten(Layer):
    """Lays each row's values end to end."""

    def call(self, inputs: Tensor) -> Tensor:
        return inputs.reshape(len(inputs), math.prod(inputs.shape[1:]))


class Reshape(Layer):
    """Gives each row a new shape. One size may be -1, for whatever is left."""

    def __init__(self, target_shape: Sequence[int], **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        sizes = np.atleast_1d(target_shape)
        self.target_shape = tuple(require_count(size, "each size", least=-1) for size in sizes)
        if 0 in self.target_shape or self.target_shape.count(-1) > 1:
            raise TabtrainError(f"Expected sizes above 0, and at most one -1: got {target_shape}.")

    def require_shape(self, shape: Shape) -> None:
        given, needed = math.prod(shape[1:]), abs(math.prod(self.target_shape))
        is_open = -1 in self.target_shape
        if given % needed if is_open else given != needed:
            amount = f"a multiple of {needed:,}" if is_open else f"{needed:,}"
            raise TabtrainError(
                f"{self.label} expects {amount} values a row, to make {self.target_shape}, but got "
                f"{given:,} in shape {shape_text(shape)}."
            )

    def call(self, inputs: Tensor) -> Tensor:
        left = math.prod(inputs.shape[1:]) // abs(math.prod(self.target_shape))
        sizes = (left if size == -1 else size for size in self.target_shape)
        return inputs.reshape(len(inputs), *sizes)


class ZeroPadding2D(Layer):
    """Frames pictures with zeros: one width, (height, width), or ((top, bottom), (left, right))."""

    input_spec = (None, "height", "width", "channels")

    def __init__(
        self, padding: int | Sequence[int | Sequence[int]] = 1, **options: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**options)
        axes = padding if isinstance(padding, Sequence) else (padding, padding)
        if len(axes) != 2:
            raise TabtrainError(f"Expected padding for two axes, but got {padding!r}.")
        self.padding = tuple(each_axis(axis, 2, "padding", least=0) for axis in axes)

    def call(self, inputs: Tensor) -> Tensor:
        framed, inside = padded(inputs.data, self.padding)
        return record(framed, (inputs,), lambda g: (g[inside],))
