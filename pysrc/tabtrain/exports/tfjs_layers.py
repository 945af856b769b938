"""Each layer as one of TensorFlow.js, where most have the same name and arguments.

A writer takes (writer, layer, x, given, made, **arguments): the first argument of the layer's
`call`, the shapes of that and of the outputs, and the other arguments that were given.
"""

from collections.abc import Callable
from typing import Any

from tabtrain.core import layers
from tabtrain.core.activations import LEAK
from tabtrain.core.layers.base import Layer, Shape
from tabtrain.drawn.distort import Distort
from tabtrain.exports.tfjs_topology import Source, Writer
from tabtrain.schemas.layers import settings_of

# What only matters before or during training, and what is written as a layer of its own.
_LEFT_OUT = ("name", "l1", "l2", "keepdims", "activation")


def plain(writer: Writer, layer: Layer, x: Source, given: Shape, made: Shape) -> Source:
    settings = settings_of(layer)
    config = {
        key: value
        for key, value in settings.items()
        if key not in _LEFT_OUT and not key.endswith(("_initializer", "_regularizer"))
    }
    activation = settings["activation"].name if settings.get("activation") else "linear"
    if "activation" in settings:
        names = {"silu": "swish", "leaky_relu": "linear"}
        config["activation"] = names.get(activation, activation)
    last = writer.entry(type(layer).__name__, x, **config)
    for variable in layer.variables:
        is_depthwise = isinstance(layer, layers.DepthwiseConv2D) and variable is layer.kernel
        writer.weight(last, "depthwise_kernel" if is_depthwise else variable.name, variable.data)
    if activation == "leaky_relu":
        last = writer.entry("LeakyReLU", last, alpha=LEAK)
    if settings.get("keepdims"):
        last = writer.entry("Reshape", last, target_shape=made[1:])
    return last


def _flatten(writer: Writer, layer: Layer, x: Source, given: Shape, made: Shape) -> Source:
    return x if len(given) == 2 else plain(writer, layer, x, given, made)


_PLAIN = """Activation AveragePooling1D AveragePooling2D BatchNormalization Conv1D Conv2D Dense
DepthwiseConv2D Dropout Embedding GlobalAveragePooling1D GlobalAveragePooling2D LayerNormalization
MaxPooling1D MaxPooling2D Rescaling Reshape ZeroPadding2D"""
WRITERS: dict[type, Callable[..., Any]] = {
    **{getattr(layers, name): plain for name in _PLAIN.split()},
    layers.Flatten: _flatten,
    Distort: lambda writer, layer, x, given, made: x,
}
