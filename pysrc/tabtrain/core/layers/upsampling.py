"""Layers that enlarge pictures and sequences: transposed convolutions, repeats and interpolation.

See Dumoulin and Visin (2016), "A guide to convolution arithmetic for deep learning".
"""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, as_array, choose, require_count, traced
from tabtrain.core.functions import ActivationFunction, record_activated
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, shape_text
from tabtrain.core.layers.convolution import WindowLayer
from tabtrain.core.layers.initializers import Initializer
from tabtrain.core.layers.windows import (
    AXIS_NAMES,
    Sizes,
    each_axis,
    framing,
    memory_order,
    ordered_product,
    require_channels_last,
    windows_over,
)
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.memory import require_memory, require_row
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


def _require_memory_for(shape: Sizes, inputs: Tensor) -> None:
    require_row(math.prod(shape[1:]), inputs.dtype.itemsize, f"Enlarging to {shape_text(shape)}")
    needed = 4 * math.prod(shape) * inputs.dtype.itemsize
    require_memory(needed, f"Enlarging to {shape}", "Enlarge less, or use a smaller batch.")


class TransposedConvolution(WindowLayer):
    """A convolution run backwards: each input adds a patch to the outputs.

    The kernel's shape is (*window, filters, channels).
    """

    def __init__(
        self,
        filters: int,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: str = "valid",
        output_padding: int | Sequence[int] | None = None,
        data_format: str | None = None,
        dilation_rate: int | Sequence[int] = 1,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_uniform",
        bias_initializer: str | Initializer = "zeros",
        kernel_regularizer: object = None,
        bias_regularizer: object = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        initializers = kernel_initializer, bias_initializer
        penalties = kernel_regularizer, bias_regularizer
        super().__init__(activation, use_bias, *initializers, *penalties, **options)
        self.filters = require_count(filters, "filters")
        self._set_window(kernel_size, strides, padding, data_format, dilation_rate)
        self.output_padding: Sizes | None = None
        if output_padding is not None:
            self.output_padding = each_axis(output_padding, self.axes, "output_padding", least=0)
            if any(a >= b for a, b in zip(self.output_padding, self.strides, strict=True)):
                raise TabtrainError(
                    f"{self.label} expects output_padding to be below strides, but got "
                    f"{output_padding} and {strides}."
                )

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.add_kernel((*self.kernel_size, self.filters, input_shape[-1]), self.filters)

    def _require_room(self, shape: Shape) -> None:
        """Inputs of any size will do."""

    def scratch_size(self) -> int:
        return self._input_size * self.kernel.data.size // self.kernel.shape[-1] ** 2

    def crops(self) -> list[Sizes]:
        """What is cut before and after each axis of the patches' sum. Below 0, zeros are added."""
        found: list[Sizes] = []
        for axis, (span, stride) in enumerate(zip(self.window.spans, self.strides, strict=True)):
            extra = self.output_padding[axis] if self.output_padding else None
            if self.padding == "valid":
                total = min(span - stride, 0) if extra is None else -extra
            else:
                total = span - stride if extra is None else span - span % 2 - extra
            before = max(total // 2, 0)
            found.append((before, total - before))
        return found

    def call(self, inputs: Tensor) -> Tensor:
        kernel, bias, window, crops = self.kernel, self.bias, self.window, self.crops()
        axes = zip(inputs.shape[1:-1], window.spans, window.strides, crops, strict=True)
        sides = ((side - 1) * stride + span - sum(crop) for side, span, stride, crop in axes)
        shape = len(inputs), *sides, self.filters
        margins = tuple((before, max(after, 0)) for before, after in crops)
        uncropped, _ = framing(shape, margins)  # the patches are summed before they are cut
        _require_memory_for(uncropped, inputs)
        windows = windows_over(inputs.data, window, shape, margins)
        windows.require_room_for_patches()
        order, x, w = windows.order, windows.as_matrix(inputs.data), windows.as_matrix(kernel.data)

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            gradient = as_array(gradient, order=order)
            patches = windows.im2col(gradient)
            d_kernel = d_inputs = None
            if kernel.tracked:
                d_kernel = matmul(patches.T, x).reshape(kernel.shape, order=order)
            if inputs.tracked:
                d_inputs = ordered_product(patches, w, order).reshape(inputs.shape, order=order)
            d_bias = column_sums(windows.as_matrix(gradient)) if bias.tracked else None
            return d_kernel, d_bias, d_inputs

        z = np.add(windows.transposed_product(x, w), bias.data, order=order)
        return record_activated(z, (kernel, bias, inputs), backward, self.activation)


class Conv1DTranspose(TransposedConvolution):
    axes = 1


class Conv2DTranspose(TransposedConvolution):
    """With padding="same", it multiplies the height and width by the strides.

    >>> import tabtrain as tt
    >>> tt.Conv2DTranspose(4, 3, strides=2, padding="same")(np.ones((5, 7, 7, 8))).shape
    (5, 14, 14, 4)
    """


def _enlarged(inputs: Tensor, factors: Sizes) -> Sizes:
    rows, *sides, channels = inputs.shape
    shape = rows, *(side * factor for side, factor in zip(sides, factors, strict=True)), channels
    _require_memory_for(shape, inputs)
    return shape


def _repeated(inputs: Tensor, factors: Sizes) -> Tensor:
    shape, x = _enlarged(inputs, factors), inputs.data
    order = memory_order(x)
    x = as_array(x, order=order)
    # In Fortran's order the last index changes slowest, and so the repeat comes first.
    turn = 1 if order == "C" else -1
    pairs = [(side, factor)[::turn] for side, factor in zip(x.shape[1:-1], factors, strict=True)]
    split = len(x), *(size for pair in pairs for size in pair), x.shape[-1]
    repeats = tuple(2 * axis + (2 if order == "C" else 1) for axis in range(len(factors)))
    outputs = np.empty(split, x.dtype, order, like=traced(x))
    outputs[...] = np.expand_dims(x, repeats)
    return record(
        outputs.reshape(shape, order=order),
        (inputs,),
        lambda g: (g.reshape(split, order=order).sum(axis=repeats),),
    )


def _interpolated(inputs: Tensor, axis: int, factor: int) -> Tensor:
    """Linear interpolation between the centres of the pixels along one axis, as a product."""
    side = inputs.shape[axis]
    _require_memory_for((1, side * factor, side), inputs)
    places = np.clip((np.arange(side * factor) + 0.5) / factor - 0.5, 0, side - 1)
    shares = np.maximum(1 - np.abs(np.arange(side)[:, None] - places), 0)
    swap = [0, 1, 2, 3]
    swap[axis], swap[3] = 3, axis
    blended: Tensor = inputs.transpose(swap) @ shares
    return blended.transpose(swap)


class UpSampling1D(Layer):
    """Repeats each step."""

    input_spec = (None, *AXIS_NAMES[1], "channels")

    def __init__(self, size: int = 2, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.size = require_count(size, "size")

    def call(self, inputs: Tensor) -> Tensor:
        return _repeated(inputs, (self.size,))


class UpSampling2D(Layer):
    """Repeats each pixel, or with interpolation="bilinear" blends it with its neighbours."""

    input_spec = (None, *AXIS_NAMES[2], "channels")

    def __init__(
        self,
        size: int | Sequence[int] = 2,
        data_format: str | None = None,
        interpolation: str = "nearest",
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        require_channels_last(self, data_format)
        self.size = each_axis(size, 2, "size")
        kinds = {name: name for name in ("nearest", "bilinear")}
        self.interpolation = choose(kinds, interpolation, "interpolation")

    def call(self, inputs: Tensor) -> Tensor:
        if self.interpolation == "nearest":
            return _repeated(inputs, self.size)
        _enlarged(inputs, self.size)
        return _interpolated(_interpolated(inputs, 1, self.size[0]), 2, self.size[1])
