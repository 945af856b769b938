"""Layers that move values about and change none."""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import require_count
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, shape_text
from tabtrain.core.layers.windows import Sizes, each_axis, padded, require_channels_last
from tabtrain.core.memory import require_memory, require_row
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


class Permute(Layer):
    """Puts each row's axes in a new order. They count from 1."""

    def __init__(self, dims: Sequence[int], **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.dims = tuple(require_count(axis, "each axis") for axis in np.atleast_1d(dims))
        if sorted(self.dims) != list(range(1, len(self.dims) + 1)):
            raise TabtrainError(f"Expected each axis from 1 once, as in (2, 1), but got {dims}.")
        self.input_spec = (None, *["size"] * len(self.dims))

    def call(self, inputs: Tensor) -> Tensor:
        return inputs.transpose(0, *self.dims)


class RepeatVector(Layer):
    """Makes a sequence of n steps, each of which is the row."""

    input_spec = (None, "features")

    def __init__(self, n: int, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.n = require_count(n, "n")

    def call(self, inputs: Tensor) -> Tensor:
        x, what = inputs.data, f"Repeating {self.n:,} times"
        require_row(x.shape[1] * self.n, x.itemsize, what)
        require_memory(4 * x.nbytes * self.n, what, "Repeat less.")
        return record(x[:, None].repeat(self.n, axis=1), (inputs,), lambda g: (g.sum(axis=1),))


def _margins(sizes: int | Sequence[int | Sequence[int]], name: str) -> tuple[Sizes, ...]:
    axes = sizes if isinstance(sizes, Sequence) else (sizes, sizes)
    if len(axes) != 2:
        raise TabtrainError(f"Expected {name} for two axes, but got {sizes!r}.")
    return tuple(each_axis(axis, 2, name, least=0) for axis in axes)


class Cropping2D(Layer):
    """Cuts the edges off pictures. `cropping` is spelled like ZeroPadding2D's padding."""

    input_spec = (None, "height", "width", "channels")

    def __init__(
        self,
        cropping: int | Sequence[int | Sequence[int]] = 0,
        data_format: str | None = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        require_channels_last(self, data_format)
        self.cropping = _margins(cropping, "cropping")

    def call(self, inputs: Tensor) -> Tensor:
        pairs = zip(inputs.shape[1:3], self.cropping, strict=True)
        inside = [slice(before, side - after) for side, (before, after) in pairs]
        if any(each.start >= each.stop for each in inside):
            raise TabtrainError(
                f"{self.label} would leave nothing of shape {shape_text(inputs.shape)}, with "
                f"cropping={self.cropping}. Crop less."
            )
        return inputs[:, *inside]


class ZeroPadding2D(Layer):
    """Frames pictures with zeros: one width, (height, width), or ((top, bottom), (left, right))."""

    input_spec = (None, "height", "width", "channels")

    def __init__(
        self,
        padding: int | Sequence[int | Sequence[int]] = 1,
        data_format: str | None = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        require_channels_last(self, data_format)
        self.padding = _margins(padding, "padding")

    def call(self, inputs: Tensor) -> Tensor:
        framed, inside = padded(inputs.data, self.padding)
        return record(framed, (inputs,), lambda g: (g[inside],))
