"""Convolutions, by im2col and one matrix product, and the depthwise convolution.

See LeCun et al. (1998), "Gradient-Based Learning Applied to Document Recognition", and Howard et
al. (2017), "MobileNets: Efficient Convolutional Neural Networks for Mobile Vision Applications".
"""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_count
from tabtrain.core.functions import ActivationFunction, record_activated
from tabtrain.core.layers.base import LayerOptions, Shape
from tabtrain.core.layers.dense import KernelLayer
from tabtrain.core.layers.initializers import Initializer
from tabtrain.core.layers.windows import (
    AXIS_NAMES,
    Order,
    Windows,
    each_axis,
    known_padding,
    require_room,
)
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.tensor import Tensor


def _product(left: Array, right: Array, order: Order, bias: Array | None = None) -> Array:
    """left @ right + bias, laid out in memory in this order."""
    if order == "C":
        return matmul(left, right, bias)
    product = matmul(right.T, left.T).T
    if bias is not None:
        product += bias
    return product


class _BaseConvolution(KernelLayer):
    axes = 2

    def _set_window(
        self, kernel_size: int | Sequence[int], strides: int | Sequence[int], padding: str
    ) -> None:
        self.kernel_size = each_axis(kernel_size, self.axes, "kernel_size")
        self.strides = each_axis(strides, self.axes, "strides")
        self.padding = known_padding(padding)
        self.input_spec = (None, *AXIS_NAMES[self.axes], "channels")

    def build(self, input_shape: Shape) -> None:
        self.require_shape(input_shape)
        self.input_spec = (None, *AXIS_NAMES[self.axes], input_shape[-1])

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        require_room(self, shape, self.kernel_size, self.padding)
        self._input_size = math.prod(shape[1:])


class Convolution(_BaseConvolution):
    """A Dense layer applied to every patch. The kernel's shape is (*window, channels, filters)."""

    def __init__(
        self,
        filters: int,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: str = "valid",
        *,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_normal",
        bias_initializer: str | Initializer = "zeros",
        l1: float = 0.0,
        l2: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(
            activation, use_bias, kernel_initializer, bias_initializer, l1, l2, **options
        )
        self.filters = require_count(filters, "filters")
        self._set_window(kernel_size, strides, padding)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.add_kernel((*self.kernel_size, input_shape[-1], self.filters), self.filters)

    def scratch_size(self) -> int:
        return self._input_size * math.prod(self.kernel_size) // math.prod(self.strides)

    def call(self, inputs: Tensor) -> Tensor:
        kernel, bias = self.kernel, self.bias
        windows = Windows(inputs.data, self.kernel_size, self.strides, self.padding)
        order, patches, w = windows.order, windows.im2col(), windows.as_matrix(kernel.data)

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            gradient = windows.as_matrix(gradient)
            d_kernel = d_inputs = None
            if kernel.tracked:
                d_kernel = matmul(patches.T, gradient).reshape(kernel.shape, order=order)
                d_kernel = self.regularized(d_kernel)
            if inputs.tracked:
                d_inputs = windows.col2im(_product(gradient, w.T, order))
            return d_kernel, column_sums(gradient) if bias.tracked else None, d_inputs

        z = _product(patches, w, order, bias.data if self.use_bias else None)
        z = z.reshape((*windows.output_shape, self.filters), order=order)
        return record_activated(z, (kernel, bias, inputs), backward, self.activation)


class Conv1D(Convolution):
    """For sequences of shape (rows, steps, channels)."""

    axes = 1


class Conv2D(Convolution):
    """For pictures of shape (rows, height, width, channels).

    >>> import tabtrain as tt
    >>> tt.Conv2D(8, 3, strides=2, padding="same")(np.ones((5, 28, 28, 1))).shape
    (5, 14, 14, 8)
    """


class DepthwiseConv2D(_BaseConvolution):
    """Filters each channel by itself. The kernel's shape is (*window, channels, multiplier)."""

    def __init__(
        self,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: str = "valid",
        depth_multiplier: int = 1,
        *,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        depthwise_initializer: str | Initializer = "glorot_normal",
        bias_initializer: str | Initializer = "zeros",
        l1: float = 0.0,
        l2: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(
            activation, use_bias, depthwise_initializer, bias_initializer, l1, l2, **options
        )
        self.depthwise_initializer = depthwise_initializer
        self.depth_multiplier = require_count(depth_multiplier, "depth_multiplier")
        self._set_window(kernel_size, strides, padding)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        channels, multiplier = input_shape[-1], self.depth_multiplier
        self.add_kernel((*self.kernel_size, channels, multiplier), channels * multiplier)

    def call(self, inputs: Tensor) -> Tensor:
        kernel, bias, multiplier = self.kernel, self.bias, self.depth_multiplier
        x = inputs.data if multiplier == 1 else inputs.data.repeat(multiplier, axis=-1)
        windows = Windows(x, self.kernel_size, self.strides, self.padding)
        taps = windows.taps()
        weights = kernel.data.reshape(len(taps), -1)  # for each tap, one for each channel

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            gradient = np.asarray(gradient, order=windows.order)
            d_kernel = d_inputs = None
            if kernel.tracked:
                sums = [column_sums(windows.as_matrix(tap * gradient)) for tap in taps]
                d_kernel = self.regularized(np.array(sums).reshape(kernel.shape))
            if inputs.tracked:
                d_inputs = windows.scatter_add(gradient * weight for weight in weights)
                if multiplier > 1:
                    d_inputs = d_inputs.reshape(*inputs.shape, multiplier).sum(axis=-1)
            d_bias = column_sums(windows.as_matrix(gradient)) if bias.tracked else None
            return d_kernel, d_bias, d_inputs

        z = _weighted_sum(taps, weights, bias.data, windows.order)
        return record_activated(z, (kernel, bias, inputs), backward, self.activation)


def _weighted_sum(taps: list[Array], weights: Array, bias: Array, order: Order) -> Array:
    total: Array = np.empty(taps[0].shape, weights.dtype, order)
    term = np.empty_like(total)
    total[...] = bias
    if order == "C":  # repeated across the width, the weights meet a whole line in one run
        weights = weights[:, None].repeat(total.shape[2], axis=1)
    with np.errstate():  # which puts the buffer's size back
        np.setbufsize(16)  # or numpy would first copy the short runs into longer ones
        for tap, weight in zip(taps, weights, strict=True):
            total += np.multiply(tap, weight, out=term)
    return total
