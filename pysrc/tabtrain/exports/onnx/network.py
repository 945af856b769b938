"""A Sequential as ONNX, in float32: from "inputs", with channels last, to "outputs"."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core import layers
from tabtrain.core.layers.base import Layer, Shape
from tabtrain.core.layers.convolution import Convolution
from tabtrain.core.layers.dense import KernelLayer
from tabtrain.core.layers.pooling import GlobalAveragePooling, MaxPooling, Pooling
from tabtrain.core.layers.windows import Sizes, padding_sizes
from tabtrain.core.model import Sequential
from tabtrain.drawn.distort import Distort
from tabtrain.exports.chains import network_obstacle

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value


def obstacle(model: Sequential) -> str | None:
    return network_obstacle(model, _WRITERS, "ONNX")


def write(model: Sequential) -> list[bytes]:
    from tabtrain.exports.onnx.graph import Graph  # late, so that `obstacle` loads no library

    graph = Graph(
        "network", {"columns": json.dumps(model.input_names)} if model.input_names else {}
    )
    sizes = [size or f"size_{axis}" for axis, size in enumerate(model.input_shape[1:], 1)]
    is_open = None in model.input_shape[1:]
    inputs = graph.input("inputs", np.float32, ["rows", *sizes])
    outputs = applied(model, inputs, None if is_open else model.shapes[0])
    sizes = [f"output_{axis}" if is_open else size for axis, size in enumerate(model.output_shape)]
    graph.output("outputs", outputs, ["rows", *sizes[1:]])
    return [graph.to_bytes()]


def applied(layer: Layer, x: Value, shape: Shape | None) -> Value:
    """The layer's outputs, for inputs of this shape, or of sizes that may vary."""
    return _WRITERS[type(layer)](layer, x, shape)


def _sequential(chain: Sequential, x: Value, shape: Shape | None) -> Value:
    for layer, given in zip(chain.layers, chain.shapes, strict=False):
        x = applied(layer, x, shape and given)
    return x


def _activated(layer: KernelLayer | layers.Activation, z: Value) -> Value:
    return z.graph.activation(layer.activation.name if layer.activation else "linear", z)


def _windowed(
    operator: str,
    x: Value,
    *operands: Any,
    layer: Convolution | layers.DepthwiseConv2D | Pooling,
    size: Sizes,
    shape: Shape | None,
    **attributes: Any,
) -> Value:
    """ONNX wants channels first. A runtime cancels the transposes between two such operators."""
    graph, sides = x.graph, range(1, layer.axes + 1)
    if shape:
        around = padding_sizes(shape[1:-1], size, layer.strides, layer.padding)
        attributes["pads"] = [margin[end] for end in (0, 1) for margin in around]
    elif layer.padding == "same":
        attributes["auto_pad"] = "SAME_UPPER"
    x = graph.op("Transpose", x, perm=[0, layer.axes + 1, *sides])
    x = graph.op(operator, x, *operands, kernel_shape=size, strides=layer.strides, **attributes)
    return graph.op("Transpose", x, perm=[0, *(side + 1 for side in sides), 1])


def _convolution(
    layer: Convolution | layers.DepthwiseConv2D, x: Value, shape: Shape | None
) -> Value:
    kernel, size, groups = layer.kernel.data, layer.kernel_size, 1
    if isinstance(layer, layers.DepthwiseConv2D):
        kernel, groups = kernel.reshape(*size, 1, -1), kernel.shape[-2]
    weights = np.moveaxis(kernel, (-1, -2), (0, 1)), layer.bias.data
    z = _windowed("Conv", x, *weights, layer=layer, size=size, shape=shape, group=groups)
    return _activated(layer, z)


def _pooling(layer: Pooling, x: Value, shape: Shape | None) -> Value:
    operator = "MaxPool" if isinstance(layer, MaxPooling) else "AveragePool"
    return _windowed(operator, x, layer=layer, size=layer.pool_size, shape=shape)


def _global_pooling(layer: GlobalAveragePooling, x: Value, shape: Shape | None) -> Value:
    sides = list(range(1, layer.axes + 1))
    return x.graph.op("ReduceMean", x, axes=sides, keepdims=int(layer.keepdims))


def _batch_normalization(layer: layers.BatchNormalization, x: Value, shape: Shape | None) -> Value:
    scale, shift = layer.scale_and_shift()
    return x * scale.data + shift.data


def _layer_normalization(layer: layers.LayerNormalization, x: Value, shape: Shape | None) -> Value:
    weights = layer.gamma.data, layer.beta.data
    return x.graph.op("LayerNormalization", x, *weights, axis=-1, epsilon=layer.epsilon)


def _zero_padding(layer: layers.ZeroPadding2D, x: Value, shape: Shape | None) -> Value:
    around = np.array([(0, 0), *layer.padding, (0, 0)])
    return x.graph.op("Pad", x, x.graph.integers(around.T.ravel()))


def _embedding(layer: layers.Embedding, x: Value, shape: Shape | None) -> Value:
    return x.graph.constant(layer.embeddings.data, np.float32).take(x.cast(np.int64))


def _reshape(layer: layers.Reshape, x: Value, shape: Shape | None) -> Value:
    return x.graph.op("Reshape", x, x.graph.integers([0, *layer.target_shape]))  # 0 keeps the rows


_WRITERS: dict[type, Callable[[Any, Value, Shape | None], Value]] = {
    Sequential: _sequential,
    layers.Residual: lambda layer, x, shape: x + _sequential(layer, x, shape),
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
