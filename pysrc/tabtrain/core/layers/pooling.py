"""Pooling layers, which shrink a picture or a sequence to the maximum or mean of each window."""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, as_array
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.windows import (
    AXIS_NAMES,
    Window,
    each_axis,
    known_padding,
    reduce_taps,
    require_channels_last,
    windows_over,
)
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


class Pooling(Layer):
    axes = 2

    def __init__(
        self,
        pool_size: int | Sequence[int] = 2,
        strides: int | Sequence[int] | None = None,
        padding: str = "valid",
        data_format: str | None = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        require_channels_last(self, data_format)
        self.pool_size = each_axis(pool_size, self.axes, "pool_size")
        self.strides = each_axis(pool_size if strides is None else strides, self.axes, "strides")
        self.padding = known_padding(padding)
        self.input_spec = (None, *AXIS_NAMES[self.axes], "channels")

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        self.window.require_room(self, shape)

    @property
    def window(self) -> Window:
        return Window(self.pool_size, self.strides, self.padding, (1,) * self.axes)


class MaxPooling(Pooling):
    """The largest value in each window. Of equal ones, the first gets the gradient."""

    def call(self, inputs: Tensor) -> Tensor:
        largest, backward = windows_over(inputs.data, self.window).maxima(inputs.data)
        return record(largest, (inputs,), lambda g: (backward(g),))


class AveragePooling(Pooling):
    """The mean of each window. Padding does not count."""

    def call(self, inputs: Tensor) -> Tensor:
        windows = windows_over(inputs.data, self.window)
        taps = windows.taps(inputs.data)
        counts: Array | int = len(taps)
        if self.padding == "same":
            ones = np.ones((1, *inputs.shape[1:-1], 1), inputs.dtype)
            counts = reduce_taps(np.add, windows_over(ones, self.window).taps(ones))

        def backward(gradient: Array) -> tuple[Array]:
            tap_gradient = as_array(gradient, order=windows.order) / counts
            return (windows.scatter_add([tap_gradient] * len(taps)),)

        means = reduce_taps(np.add, taps)
        means /= counts
        return record(means, (inputs,), backward)


class GlobalPooling(Layer):
    """One value for each channel, from the whole picture or sequence."""

    axes = 2

    def __init__(
        self,
        data_format: str | None = None,
        keepdims: bool = False,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        if isinstance(data_format, bool):
            raise TabtrainError(
                f"{self.label} takes data_format first, as in Keras. Write keepdims={data_format}."
            )
        require_channels_last(self, data_format)
        self.keepdims = bool(keepdims)
        self.input_spec = (None, *AXIS_NAMES[self.axes], "channels")


class GlobalMaxPooling(GlobalPooling):
    def call(self, inputs: Tensor) -> Tensor:
        return inputs.max(tuple(range(1, self.axes + 1)), self.keepdims)


class GlobalAveragePooling(GlobalPooling):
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


class GlobalMaxPooling1D(GlobalMaxPooling):
    axes = 1


class GlobalMaxPooling2D(GlobalMaxPooling):
    axes = 2


class GlobalAveragePooling1D(GlobalAveragePooling):
    """Masked steps do not count. A row with no other step gives zeros."""

    axes = 1

    def call(self, inputs: Tensor, mask: Array | None = None) -> Tensor:
        if mask is None:
            return super().call(inputs)
        shares = mask / np.maximum(mask.sum(axis=1, keepdims=True), 1)
        means = Tensor(shares[:, None].astype(inputs.dtype)) @ inputs
        return means if self.keepdims else means.reshape(len(inputs), inputs.shape[-1])


class GlobalAveragePooling2D(GlobalAveragePooling):
    axes = 2
