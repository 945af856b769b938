"""Each layer in ONNX's operators.

A writer takes (layer, x, shape, **arguments): the first argument of the layer's `call`, its shape
with None for sizes that may vary, and the other arguments that were given, masks among them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core import layers
from tabtrain.core.arrays import Array
from tabtrain.core.layers import (
    activation_layers,
    attention,
    convolution,
    dense,
    elementwise,
    normalization,
    pooling,
    preprocessing,
    recurrent,
    reshaping,
    separable,
    upsampling,
    wrappers,
)
from tabtrain.core.layers.base import Layer, Shape
from tabtrain.core.layers.windows import Window
from tabtrain.drawn.distort import Distort
from tabtrain.errors import TabtrainError
from tabtrain.exports.onnx import sequences

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value


def _activated(layer: dense.KernelLayer | elementwise.Activation, z: Value) -> Value:
    return z.graph.activation(layer.activation.name if layer.activation else "linear", z)


def _pads(margins: Sequence[Sequence[int]]) -> list[int]:
    return [margin[end] for end in (0, 1) for margin in margins]


def _without_unread_ends(x: Value, window: Window) -> Value:
    """Where a window is shorter than its stride, a runtime would make these a negative margin."""
    graph = x.graph
    for axis, (span, stride) in enumerate(zip(window.spans, window.strides, strict=True), 1):
        if span < stride:
            end = (x.sizes(axis, axis + 1) - 1) / stride * stride + span  # in whole numbers
            x = graph.op("Slice", x, graph.integers([0]), end, graph.integers([axis]))
    return x


def _windowed(
    operator: str, x: Value, *operands: Any, window: Window, shape: Shape, **attributes: Any
) -> Value:
    """ONNX wants channels first. A runtime cancels the transposes between two such operators."""
    axes, sides = len(window.size), shape[1:-1]
    if "pads" not in attributes:
        if None in sides and window.padding == "same" and max(window.strides) > 1:
            attributes["auto_pad"] = "SAME_UPPER"
            x = _without_unread_ends(x, window)
        else:  # the margins do not depend on a side that is open
            attributes["pads"] = _pads(window.margins(tuple(side or 1 for side in sides)))
    if max(window.dilation) > 1:
        attributes["dilations"] = window.dilation
    x = x.transpose(0, axes + 1, *range(1, axes + 1))
    x = x.graph.op(
        operator, x, *operands, kernel_shape=window.size, strides=window.strides, **attributes
    )
    return x.transpose(0, *range(2, axes + 2), 1)


def _channels_first(kernel: Array) -> Array:
    return np.moveaxis(kernel, (-1, -2), (0, 1))


def _convolution(layer: convolution.Convolution, x: Value, shape: Shape) -> Value:
    weights = _channels_first(layer.kernel.data), layer.bias.data
    return _activated(layer, _windowed("Conv", x, *weights, window=layer.window, shape=shape))


def _by_channel(x: Value, kernel: Array, *bias: Array, window: Window, shape: Shape) -> Value:
    weights = _channels_first(kernel.reshape(*window.size, 1, -1))
    return _windowed("Conv", x, weights, *bias, window=window, shape=shape, group=kernel.shape[-2])


def _depthwise(layer: convolution.DepthwiseConvolution, x: Value, shape: Shape) -> Value:
    z = _by_channel(x, layer.kernel.data, layer.bias.data, window=layer.window, shape=shape)
    return _activated(layer, z)


def _separable(layer: separable.SeparableConvolution, x: Value, shape: Shape) -> Value:
    x = _by_channel(x, layer.depthwise_kernel.data, window=layer.window, shape=shape)
    return _activated(layer, x @ layer.kernel.data.reshape(-1, layer.filters) + layer.bias.data)


def _transposed(layer: upsampling.TransposedConvolution, x: Value, shape: Shape) -> Value:
    crops = np.array(layer.crops())
    z = _windowed(
        "ConvTranspose",
        x,
        _channels_first(layer.kernel.data),
        layer.bias.data,
        window=layer.window,
        shape=shape,
        pads=_pads(crops.clip(0).tolist()),
        output_padding=(-crops[:, 1]).clip(0).tolist(),
    )
    return _activated(layer, z)


def _upsampling(
    layer: upsampling.UpSampling1D | upsampling.UpSampling2D, x: Value, shape: Shape
) -> Value:
    is_linear = getattr(layer, "interpolation", None) == "bilinear"
    scales = [1, *np.atleast_1d(layer.size), 1]
    return x.graph.op("Resize", x, [], scales, mode="linear" if is_linear else "nearest")


def _pooling(layer: pooling.Pooling, x: Value, shape: Shape) -> Value:
    operator = "MaxPool" if isinstance(layer, pooling.MaxPooling) else "AveragePool"
    return _windowed(operator, x, window=layer.window, shape=shape)


def _global_pooling(
    layer: pooling.GlobalPooling, x: Value, shape: Shape, mask: Value | None = None
) -> Value:
    graph, keepdims = x.graph, int(layer.keepdims)
    if mask is None:
        operator = "ReduceMax" if isinstance(layer, pooling.GlobalMaxPooling) else "ReduceMean"
        return graph.op(operator, x, axes=list(range(1, layer.axes + 1)), keepdims=keepdims)
    counted = mask.cast(x.dtype).expand_dims(2)
    total, count = (
        graph.op("ReduceSum", each, graph.integers([1]), keepdims=keepdims)
        for each in (x * counted, counted)
    )
    return total / graph.op("Max", count, 1)


def _batch_normalization(
    layer: normalization.BatchNormalization, x: Value, shape: Shape, mask: Value | None = None
) -> Value:
    scale, shift = layer.scale_and_shift()
    return x * scale.data + shift.data


def _layer_normalization(
    layer: normalization.LayerNormalization, x: Value, shape: Shape, mask: Value | None = None
) -> Value:
    weights = layer.gamma.data, layer.beta.data
    return x.graph.op("LayerNormalization", x, *weights, axis=-1, epsilon=layer.epsilon)


def _normalization(layer: preprocessing.Normalization, x: Value, shape: Shape) -> Value:
    mean, deviation = layer.mean_and_deviation(np.float32)
    return x * deviation + mean if layer.invert else (x - mean) / deviation


def _zero_padding(layer: reshaping.ZeroPadding2D, x: Value, shape: Shape) -> Value:
    return x.graph.op("Pad", x, x.graph.integers(_pads([(0, 0), *layer.padding, (0, 0)])))


def _cropping(layer: reshaping.Cropping2D, x: Value, shape: Shape) -> Value:
    for axis, (before, after) in enumerate(layer.cropping, 1):
        x = x.slice(axis, before, -after) if after else x.slice(axis, before)
    return x


def _repeat_vector(layer: reshaping.RepeatVector, x: Value, shape: Shape) -> Value:
    return x.graph.op("Tile", x.expand_dims(1), x.graph.integers([1, layer.n, 1]))


def _embedding(layer: dense.Embedding, x: Value, shape: Shape) -> Value:
    return x.graph.constant(layer.embeddings.data, np.float32).take(x.cast(np.int64))


def _unmasked_steps(layer: preprocessing.Masking, x: Value, mask: Value | None = None) -> Value:
    distance = x.graph.op("Abs", x - layer.mask_value)
    return x.graph.op("ReduceMax", distance, axes=[-1], keepdims=0).cast(bool)


def _masking(layer: preprocessing.Masking, x: Value, shape: Shape) -> Value:
    return x * _unmasked_steps(layer, x).cast(x.dtype).expand_dims(-1)


def _relu(layer: activation_layers.ReLU, x: Value, shape: Shape) -> Value:
    graph = x.graph
    is_above = graph.op("Greater", x, layer.threshold, dtype=bool)
    y = graph.where(is_above, x, (x - layer.threshold) * layer.negative_slope)
    return y if layer.max_value is None else graph.op("Min", y, layer.max_value)


def time_distributed(
    layer: wrappers.TimeDistributed,
    x: Value,
    shape: Shape,
    mask: Value | None = None,
    *,
    applied: Callable[[Layer, Value, Shape], Value],
) -> Value:
    """`applied` writes a layer, or the layers of an inner model."""
    graph, inner = x.graph, layer.layer.with_inner_layers()
    reads_masks = any(isinstance(each, _READERS_OF_MASKS) for each in inner)
    if mask is not None and reads_masks:
        raise TabtrainError(f"An export to ONNX cannot hold a mask inside {layer.label}.")
    folded = graph.op("Concat", graph.integers([-1]), x.sizes(2), axis=0)
    y = applied(layer.layer, graph.op("Reshape", x, folded), (None, *shape[2:]))
    return graph.op("Reshape", y, graph.op("Concat", x.sizes(0, 2), y.sizes(1), axis=0))


def _unchanged(layer: Layer, x: Value, shape: Shape) -> Value:
    return x


_READERS_OF_MASKS = (
    recurrent.Recurrent,
    attention.MultiHeadAttention,
    pooling.GlobalAveragePooling1D,
)
_RECURRENT = recurrent.SimpleRNN, recurrent.LSTM, recurrent.GRU
# For layers with a compute_mask of their own: (layer, x, mask) gives the mask of the outputs.
MASKS: dict[type, Callable[..., Any]] = {
    dense.Embedding: lambda layer, x, mask: x.cast(bool) if layer.mask_zero else None,
    preprocessing.Masking: _unmasked_steps,
    wrappers.TimeDistributed: lambda layer, x, mask: mask,
    **dict.fromkeys(
        (*_RECURRENT, wrappers.Bidirectional), lambda layer, x, mask: layer.compute_mask(x, mask)
    ),
}
_FAMILIES: dict[type, Callable[..., Any]] = {
    convolution.Convolution: _convolution,
    convolution.DepthwiseConvolution: _depthwise,
    separable.SeparableConvolution: _separable,
    upsampling.TransposedConvolution: _transposed,
    pooling.Pooling: _pooling,
    pooling.GlobalPooling: _global_pooling,
    recurrent.Recurrent: sequences.recurrent,
    elementwise.Dropout: _unchanged,
}
WRITERS: dict[type, Callable[..., Any]] = {
    **{
        kind: writer
        for kind in (getattr(layers, name) for name in layers.__all__)
        for family, writer in _FAMILIES.items()
        if isinstance(kind, type) and issubclass(kind, family)
    },
    dense.Dense: lambda layer, x, shape: _activated(layer, x @ layer.kernel.data + layer.bias.data),
    dense.Embedding: _embedding,
    upsampling.UpSampling1D: _upsampling,
    upsampling.UpSampling2D: _upsampling,
    normalization.BatchNormalization: _batch_normalization,
    normalization.LayerNormalization: _layer_normalization,
    preprocessing.Normalization: _normalization,
    preprocessing.Masking: _masking,
    wrappers.Bidirectional: sequences.bidirectional,
    attention.MultiHeadAttention: sequences.attention,
    elementwise.Activation: lambda layer, x, shape: _activated(layer, x),
    elementwise.Rescaling: lambda layer, x, shape: x * layer.scale + layer.offset,
    activation_layers.ReLU: _relu,
    activation_layers.LeakyReLU: lambda layer, x, shape: x.graph.op(
        "LeakyRelu", x, alpha=layer.negative_slope
    ),
    activation_layers.ELU: lambda layer, x, shape: x.graph.op("Elu", x, alpha=layer.alpha),
    activation_layers.Softmax: lambda layer, x, shape, mask=None: sequences.masked_softmax(
        x, mask, layer.axis
    ),
    reshaping.Flatten: lambda layer, x, shape: x.graph.op("Flatten", x, axis=1),
    reshaping.Reshape: lambda layer, x, shape: x.reshape(0, *layer.target_shape),
    reshaping.Permute: lambda layer, x, shape: x.transpose(0, *layer.dims),
    reshaping.RepeatVector: _repeat_vector,
    reshaping.ZeroPadding2D: _zero_padding,
    reshaping.Cropping2D: _cropping,
    Distort: _unchanged,
}
