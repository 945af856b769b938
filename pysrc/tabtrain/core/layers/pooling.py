"""Layers that shrink a picture or a sequence by summing up its parts."""

import math
from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.windows import (
    AXIS_NAMES,
    Windows,
    each_axis,
    known_padding,
    require_room,
)
from tabtrain.core.tensor import Tensor, record


def _combined(combine: np.ufunc, cells: list[Array]) -> Array:
    result: Array = combine(cells[0], cells[1]) if len(cells) > 1 else cells[0].copy("K")
    for cell in cells[2:]:
        combine(result, cell, out=result)
    return result


class Pooling(Layer):
    axes = 2

    def __init__(
        self,
        pool_size: int | Sequence[int] = 2,
        strides: int | Sequence[int] | None = None,
        padding: str = "valid",
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        self.pool_size = each_axis(pool_size, self.axes, "pool_size")
        self.strides = each_axis(pool_size if strides is None else strides, self.axes, "strides")
        self.padding = known_padding(padding)
        self.input_spec = (None, *AXIS_NAMES[self.axes], "channels")

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        require_room(self, shape, self.pool_size, self.padding)

    def _windows(self, values: Array, fill: float = 0.0) -> Windows:
        return Windows(values, self.pool_size, self.strides, self.padding, fill)


class MaxPooling(Pooling):
    """The largest value in each window. Of equal ones, the first gets the gradient."""

    def call(self, inputs: Tensor) -> Tensor:
        windows = self._windows(inputs.data, fill=-math.inf)
        cells = windows.cells()
        largest = _combined(np.maximum, cells)

        def shares(gradient: Array) -> Iterator[Array]:
            # The gradient is passed along the cells until it meets the largest.
            for cell in cells[:-1]:
                passed = largest - cell
                np.sign(passed, out=passed)  # 0 or 1 as floats: quicker than a mask
                passed *= gradient
                yield gradient - passed
                gradient = passed
            yield gradient

        def rule(gradient: Array) -> tuple[Array]:
            return (windows.add_back(shares(np.asarray(gradient, order=windows.order))),)

        return record(largest, (inputs,), rule)


class AveragePooling(Pooling):
    """The mean of each window. Padding does not count."""

    def call(self, inputs: Tensor) -> Tensor:
        windows = self._windows(inputs.data)
        cells = windows.cells()
        counts: Array | int = len(cells)
        if self.padding == "same":
            ones = np.ones((1, *inputs.shape[1:-1], 1), inputs.dtype)
            counts = _combined(np.add, self._windows(ones).cells())

        def rule(gradient: Array) -> tuple[Array]:
            share = np.asarray(gradient, order=windows.order) / counts
            return (windows.add_back([share] * len(cells)),)

        means = _combined(np.add, cells)
        means /= counts
        return record(means, (inputs,), rule)


class GlobalAveragePooling(Layer):
    """The mean of each channel over the whole picture or sequence."""

    axes = 2

    def __init__(self, keepdims: bool = False, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.keepdims = bool(keepdims)
        self.input_spec = (None, *AXIS_NAMES[self.axes], "channels")

    def call(self, inputs: Tensor) -> Tensor:
        x, sides = inputs.data, tuple(range(1, self.axes + 1))
        count = math.prod(x.shape[1:-1])

        def rule(gradient: Array) -> tuple[Array]:
            spread = np.empty_like(x)
            spread[...] = (gradient if self.keepdims else np.expand_dims(gradient, sides)) / count
            return (spread,)

        return record(x.sum(sides, keepdims=self.keepdims) / count, (inputs,), rule)


class MaxPooling1D(MaxPooling):
    axes = 1


class MaxPooling2D(MaxPooling):
    axes = 2


class AveragePooling1D(AveragePooling):
    axes = 1


class AveragePooling2D(AveragePooling):
    axes = 2


class GlobalAveragePooling1D(GlobalAveragePooling):
    axes = 1


class GlobalAveragePooling2D(GlobalAveragePooling):
    axes = 2
