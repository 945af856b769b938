"""Convolutions, by im2col and one matrix product, and the depthwise convolution.

See LeCun et al. (1998), "Gradient-Based Learning Applied to Document Recognition", and Howard et
al. (2017), "MobileNets: Efficient Convolutional Neural Networks for Mobile Vision Applications".
"""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, as_array, require_count, traced
from tabtrain.core.functions import ActivationFunction, record_activated
from tabtrain.core.layers.base import LayerOptions, Shape
from tabtrain.core.layers.dense import KernelLayer
from tabtrain.core.layers.initializers import Initializer
from tabtrain.core.layers.windows import (
    AXIS_NAMES,
    Order,
    Window,
    each_axis,
    known_padding,
    ordered_product,
    require_channels_last,
    windows_over,
)
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError


class WindowLayer(KernelLayer):
    """A kernel that slides along one axis or two."""

    axes = 2
    may_be_causal = False

    def _set_window(
        self,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int],
        padding: str,
        data_format: str | None,
        dilation_rate: int | Sequence[int],
    ) -> None:
        require_channels_last(self, data_format)
        self.kernel_size = each_axis(kernel_size, self.axes, "kernel_size")
        self.strides = each_axis(strides, self.axes, "strides")
        self.padding = known_padding(padding, *["causal"] * self.may_be_causal)
        self.dilation_rate = each_axis(dilation_rate, self.axes, "dilation_rate")
        if max(self.strides) > 1 and max(self.dilation_rate) > 1:
            raise TabtrainError(
                f"{self.label} expects strides or dilation_rate to be 1, but got {strides} and "
                f"{dilation_rate}. Use one or the other."
            )
        self.input_spec = (None, *AXIS_NAMES[self.axes], "channels")

    @property
    def window(self) -> Window:
        return Window(self.kernel_size, self.strides, self.padding, self.dilation_rate)

    def build(self, input_shape: Shape) -> None:
        super().require_shape(input_shape)
        self.input_spec = (None, *AXIS_NAMES[self.axes], input_shape[-1])

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        self._require_room(shape)
        self._input_size = math.prod(shape[1:])

    def _require_room(self, shape: Shape) -> None:
        self.window.require_room(self, shape)

    def _convolve(
        self,
        inputs: Tensor,
        kernel: Tensor,
        bias: Tensor,
        window: Window,
        activation: ActivationFunction | None,
    ) -> Tensor:
        windows = windows_over(inputs.data, window)
        order = windows.order
        patches, w = windows.im2col(inputs.data), windows.as_matrix(kernel.data)

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            gradient = windows.as_matrix(gradient)
            d_kernel = d_inputs = None
            if kernel.tracked:
                d_kernel = matmul(patches.T, gradient).reshape(kernel.shape, order=order)
                d_kernel = self.regularized(d_kernel)
            if inputs.tracked:
                d_inputs = windows.transposed_product(gradient, w)
            return d_kernel, column_sums(gradient) if bias.tracked else None, d_inputs

        z = ordered_product(patches, w, order, bias.data if self.use_bias else None)
        z = z.reshape((*windows.output_shape, kernel.shape[-1]), order=order)
        return record_activated(z, (kernel, bias, inputs), backward, activation)

    def _convolve_depthwise(
        self, inputs: Tensor, kernel: Tensor, bias: Tensor, activation: ActivationFunction | None
    ) -> Tensor:
        multiplier = kernel.shape[-1]
        x = inputs.data if multiplier == 1 else inputs.data.repeat(multiplier, axis=-1)
        windows = windows_over(x, self.window)
        taps = windows.taps(x)
        weights = kernel.data.reshape(len(taps), -1)  # for each tap, one for each channel

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            gradient = as_array(gradient, order=windows.order)
            d_kernel = d_inputs = None
            if kernel.tracked:
                sums = [column_sums(windows.as_matrix(tap * gradient)) for tap in taps]
                d_kernel = self.regularized(np.concatenate(sums).reshape(kernel.shape))
            if inputs.tracked:
                d_inputs = windows.scatter_add(gradient * weight for weight in weights)
                if multiplier > 1:
                    d_inputs = d_inputs.reshape(*inputs.shape, multiplier).sum(axis=-1)
            d_bias = column_sums(windows.as_matrix(gradient)) if bias.tracked else None
            return d_kernel, d_bias, d_inputs

        z = _weighted_sum(taps, weights, bias.data, windows.order)
        return record_activated(z, (kernel, bias, inputs), backward, activation)


class Convolution(WindowLayer):
    """A Dense layer applied to every patch. The kernel's shape is (*window, channels, filters)."""

    def __init__(
        self,
        filters: int,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: int | Sequence[int] = 1,
        groups: int = 1,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_normal",
        bias_initializer: str | Initializer = "zeros",
        kernel_regularizer: object = None,
        bias_regularizer: object = None,
        *,
        l1: float = 0.0,
        l2: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        initializers = kernel_initializer, bias_initializer
        penalties = kernel_regularizer, bias_regularizer
        super().__init__(activation, use_bias, *initializers, *penalties, l1, l2, **options)
        if groups != 1:
            raise TabtrainError(
                f"{self.label} expects groups=1, but got {groups!r}. For a group to each channel, "
                f"use DepthwiseConv{self.axes}D."
            )
        self.filters = require_count(filters, "filters")
        self._set_window(kernel_size, strides, padding, data_format, dilation_rate)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.add_kernel((*self.kernel_size, input_shape[-1], self.filters), self.filters)

    def scratch_size(self) -> int:
        return self._input_size * math.prod(self.kernel_size) // math.prod(self.strides)

    def call(self, inputs: Tensor) -> Tensor:
        return self._convolve(inputs, self.kernel, self.bias, self.window, self.activation)


class Conv1D(Convolution):
    """For sequences of shape (rows, steps, channels). With causal padding, no step sees a later."""

    axes = 1
    may_be_causal = True


class Conv2D(Convolution):
    """For pictures of shape (rows, height, width, channels).

    >>> import tabtrain as tt
    >>> tt.Conv2D(8, 3, strides=2, padding="same")(np.ones((5, 28, 28, 1))).shape
    (5, 14, 14, 8)
    """


class DepthwiseConvolution(WindowLayer):
    """Filters each channel by itself. The kernel's shape is (*window, channels, multiplier)."""

    def __init__(
        self,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: str = "valid",
        depth_multiplier: int = 1,
        data_format: str | None = None,
        dilation_rate: int | Sequence[int] = 1,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        depthwise_initializer: str | Initializer = "glorot_normal",
        bias_initializer: str | Initializer = "zeros",
        depthwise_regularizer: object = None,
        bias_regularizer: object = None,
        *,
        l1: float = 0.0,
        l2: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        initializers = depthwise_initializer, bias_initializer
        penalties = depthwise_regularizer, bias_regularizer
        super().__init__(activation, use_bias, *initializers, *penalties, l1, l2, **options)
        self.depthwise_initializer = self.kernel_initializer
        self.depthwise_regularizer = self.kernel_regularizer
        self.depth_multiplier = require_count(depth_multiplier, "depth_multiplier")
        self._set_window(kernel_size, strides, padding, data_format, dilation_rate)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        channels, multiplier = input_shape[-1], self.depth_multiplier
        self.add_kernel((*self.kernel_size, channels, multiplier), channels * multiplier)

    def call(self, inputs: Tensor) -> Tensor:
        return self._convolve_depthwise(inputs, self.kernel, self.bias, self.activation)


class DepthwiseConv1D(DepthwiseConvolution):
    axes = 1


class DepthwiseConv2D(DepthwiseConvolution):
    axes = 2


def _weighted_sum(taps: list[Array], weights: Array, bias: Array, order: Order) -> Array:
    total: Array = np.empty(taps[0].shape, weights.dtype, order, like=traced(weights))
    term = np.empty_like(total)
    total[...] = bias
    if (
        order == "C" and traced(weights) is None
    ):  # repeated across the width, the weights meet a whole line in one run
        weights = weights[:, None].repeat(total.shape[-2], axis=1)
    with np.errstate():  # which puts the buffer's size back
        np.setbufsize(16)  # or numpy would first copy the short runs into longer ones
        for tap, weight in zip(taps, weights, strict=True):
            total += np.multiply(tap, weight, out=term)
    return total
