"""Pooling layers, which shrink a picture or a sequence to the maximum or mean of each window."""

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


def _reduce(combine: np.ufunc, taps: list[Array]) -> Array:
    result: Array = combine(taps[0], taps[1]) if len(taps) > 1 else taps[0].copy("K")
    for tap in taps[2:]:
        combine(result, tap, out=result)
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
        taps = windows.taps()
        largest = _reduce(np.maximum, taps)

        def tap_gradients(gradient: Array) -> Iterator[Array]:
            # The gradient is passed along the taps until it meets the largest.
            for tap in taps[:-1]:
                passed = largest - tap
                np.sign(passed, out=passed)  # 0 or 1 as floats: quicker than a mask
                passed *= gradient
                yield gradient - passed
                gradient = passed
            yield gradient

        def backward(gradient: Array) -> tuple[Array]:
            return (windows.scatter_add(tap_gradients(np.asarray(gradient, order=windows.order))),)

        return record(largest, (inputs,), backward)


class AveragePooling(Pooling):
    """The mean of each window. Padding does not count."""

    def call(self, inputs: Tensor) -> Tensor:
        windows = self._windows(inputs.data)
        taps = windows.taps()
        counts: Array | int = len(taps)
        if self.padding == "same":
            ones = np.ones((1, *inputs.shape[1:-1], 1), inputs.dtype)
            counts = _reduce(np.add, self._windows(ones).taps())

        def backward(gradient: Array) -> tuple[Array]:
            tap_gradient = np.asarray(gradient, order=windows.order) / counts
            return (windows.scatter_add([tap_gradient] * len(taps)),)

        means = _reduce(np.add, taps)
        means /= counts
        return record(means, (inputs,), backward)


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

        def backward(gradient: Array) -> tuple[Array]:
            repeated = np.empty_like(x)
            repeated[...] = (gradient if self.keepdims else np.expand_dims(gradient, sides)) / count
            return (repeated,)

        return record(x.sum(sides, keepdims=self.keepdims) / count, (inputs,), backward)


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
