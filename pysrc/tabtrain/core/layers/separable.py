"""Depthwise separable convolutions: each channel is filtered alone, and then they are mixed.

See Chollet (2017), "Xception: Deep Learning with Depthwise Separable Convolutions".
"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import require_count
from tabtrain.core.functions import ActivationFunction
from tabtrain.core.layers.base import LayerOptions, Shape, find_regularizer
from tabtrain.core.layers.convolution import WindowLayer
from tabtrain.core.layers.initializers import Initializer, known_initializer
from tabtrain.core.layers.windows import Window
from tabtrain.core.tensor import Tensor, Variable


class SeparableConvolution(WindowLayer):
    def __init__(
        self,
        filters: int,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: int | Sequence[int] = 1,
        depth_multiplier: int = 1,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        depthwise_initializer: str | Initializer = "glorot_uniform",
        pointwise_initializer: str | Initializer = "glorot_uniform",
        bias_initializer: str | Initializer = "zeros",
        depthwise_regularizer: object = None,
        pointwise_regularizer: object = None,
        bias_regularizer: object = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        initializers = pointwise_initializer, bias_initializer
        penalties = pointwise_regularizer, bias_regularizer
        super().__init__(activation, use_bias, *initializers, *penalties, **options)
        self.filters = require_count(filters, "filters")
        self.depth_multiplier = require_count(depth_multiplier, "depth_multiplier")
        self.depthwise_initializer = known_initializer(depthwise_initializer)
        self.depthwise_regularizer = find_regularizer(depthwise_regularizer)
        self.pointwise_initializer = self.kernel_initializer
        self.pointwise_regularizer = self.kernel_regularizer
        self._set_window(kernel_size, strides, padding, data_format, dilation_rate)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        channels, multiplier = input_shape[-1], self.depth_multiplier
        self.depthwise_kernel = self.add_weight(
            (*self.kernel_size, channels, multiplier),
            self.depthwise_initializer,
            regularizer=self.depthwise_regularizer,
            name="depthwise_kernel",
        )
        shape = *[1] * self.axes, channels * multiplier, self.filters
        self.add_kernel(shape, self.filters, "pointwise_kernel")

    @property
    def pointwise_kernel(self) -> Variable:
        return self.kernel

    def scratch_size(self) -> int:
        return self._input_size * self.depth_multiplier

    def call(self, inputs: Tensor) -> Tensor:
        no_bias = Tensor(np.zeros(self.kernel.shape[-2], self.kernel.dtype))
        filtered = self._convolve_depthwise(inputs, self.depthwise_kernel, no_bias, None)
        ones = (1,) * self.axes
        point = Window(ones, ones, "valid", ones)
        return self._convolve(filtered, self.kernel, self.bias, point, self.activation)


class SeparableConv1D(SeparableConvolution):
    axes = 1


class SeparableConv2D(SeparableConvolution):
    axes = 2
