"""Each layer in ONNX's operators.

A writer takes (layer, x, shape, **arguments): the first argument of the layer's `call`, its shape
with None for sizes that may vary, and the other arguments that were given, masks among them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core import layers
from tabtrain.core.layers.base import Shape
from tabtrain.core.layers.convolution import Convolution
from tabtrain.core.layers.dense import KernelLayer
from tabtrain.core.layers.pooling import GlobalAveragePooling, MaxPooling, Pooling
from tabtrain.core.layers.windows import Sizes, padding_sizes
from tabtrain.drawn.distort import Distort

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value


def _activated(layer: KernelLayer | layers.Activation, z: Value) -> Value:
    return z.graph.activation(layer.activation.name if layer.activation else "linear", z)


def _windowed(
    operator: str,
    x: Value,
    *operands: Any,
    layer: Convolution | layers.DepthwiseConv2D | Pooling,
    size: Sizes,
    shape: Shape,
    **attributes: Any,
) -> Value:
    """ONNX wants channels first. A runtime cancels the transposes between two such operators."""
    graph, sides = x.graph, range(1, layer.axes + 1)
    if None not in shape[1:-1]:
        around = padding_sizes(shape[1:-1], size, layer.strides, layer.padding)
        attributes["pads"] = [margin[end] for end in (0, 1) for margin in around]
    elif layer.padding == "same":
        attributes["auto_pad"] = "SAME_UPPER"
    x = graph.op("Transpose", x, perm=[0, layer.axes + 1, *sides])
    x = graph.op(operator, x, *operands, kernel_shape=size, strides=layer.strides, **attributes)
    return graph.op("Transpose", x, perm=[0, *(side + 1 for side in sides), 1])


def _convolution(layer: Convolution | layers.DepthwiseConv2D, x: Value, shape: Shape) -> Value:
    kernel, size, groups = layer.kernel.data, layer.kernel_size, 1
    if isinstance(layer, layers.DepthwiseConv2D):
        kernel, groups = kernel.reshape(*size, 1, -1), kernel.shape[-2]
    weights = np.moveaxis(kernel, (-1, -2), (0, 1)), layer.bias.data
    z = _windowed("Conv", x, *weights, layer=layer, size=size, shape=shape, group=groups)
    return _activated(layer, z)


def _pooling(layer: Pooling, x: Value, shape: Shape) -> Value:
    operator = "MaxPool" if isinstance(layer, MaxPooling) else "AveragePool"
    return _windowed(operator, x, layer=layer, size=layer.pool_size, shape=shape)


def _global_pooling(layer: GlobalAveragePooling, x: Value, shape: Shape) -> Value:
    sides = list(range(1, layer.axes + 1))
    return x.graph.op("ReduceMean", x, axes=sides, keepdims=int(layer.keepdims))


def _batch_normalization(layer: layers.BatchNormalization, x: Value, shape: Shape) -> Value:
    scale, shift = layer.scale_and_shift()
    return x * scale.data + shift.data


def _layer_normalization(layer: layers.LayerNormalization, x: Value, shape: Shape) -> Value:
    weights = layer.gamma.data, layer.beta.data
    return x.graph.op("LayerNormalization", x, *weights, axis=-1, epsilon=layer.epsilon)


def _zero_padding(layer: layers.ZeroPadding2D, x: Value, shape: Shape) -> Value:
    around = np.array([(0, 0), *layer.padding, (0, 0)])
    return x.graph.op("Pad", x, x.graph.integers(around.T.ravel()))


def _embedding(layer: layers.Embedding, x: Value, shape: Shape) -> Value:
    return x.graph.constant(layer.embeddings.data, np.float32).take(x.cast(np.int64))


def _reshape(layer: layers.Reshape, x: Value, shape: Shape) -> Value:
    return x.graph.op("Reshape", x, x.graph.integers([0, *layer.target_shape]))  # 0 keeps the rows


# For layers with a compute_mask of their own: (layer, x, mask) gives the mask of the outputs.
MASKS: dict[type, Callable[..., Any]] = {}
WRITERS: dict[type, Callable[..., Any]] = {
    layers.Dense: lambda layer, x, shape: _activated(
        layer, x @ layer.kernel.data + layer.bias.data
    ),
    layers.Embedding: _embedding,
    layers.Conv1D: _convolution,
    layers.Conv2D: _convolution,
    layers.DepthwiseConv2D: _convolution,
    layers.MaxPooling1D: _pooling,
    layers.MaxPooling2D: _pooling,
    layers.AveragePooling1D: _pooling,
    layers.AveragePooling2D: _pooling,
    layers.GlobalAveragePooling1D: _global_pooling,
    layers.GlobalAveragePooling2D: _global_pooling,
    layers.BatchNormalization: _batch_normalization,
    layers.LayerNormalization: _layer_normalization,
    layers.Activation: lambda layer, x, shape: _activated(layer, x),
    layers.Rescaling: lambda layer, x, shape: x * layer.scale + layer.offset,
    layers.Flatten: lambda layer, x, shape: x.graph.op("Flatten", x, axis=1),
    layers.Reshape: _reshape,
    layers.ZeroPadding2D: _zero_padding,
    layers.Dropout: lambda layer, x, shape: x,
    Distort: lambda layer, x, shape: x,
}
