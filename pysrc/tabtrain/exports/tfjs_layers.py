"""Each layer as one of TensorFlow.js, where most have the same name and arguments.

A writer takes (writer, layer, x, given, made, **arguments): the first argument of the layer's
`call`, the shapes of that and of the outputs, and the other arguments that were given.
"""

from collections.abc import Callable, Iterable
from typing import Any

from tabtrain.core import layers
from tabtrain.core.activations import LEAK
from tabtrain.core.functions import leaky_relu
from tabtrain.core.layers.base import Layer, Shape
from tabtrain.core.layers.convolution import DepthwiseConv2D
from tabtrain.core.layers.merging import Merge
from tabtrain.core.layers.preprocessing import Normalization
from tabtrain.core.layers.recurrent import Recurrent
from tabtrain.core.layers.wrappers import Bidirectional, TimeDistributed
from tabtrain.core.nests import flatten
from tabtrain.core.sequential import Sequential
from tabtrain.core.symbolic import Node
from tabtrain.drawn.distort import Distort
from tabtrain.errors import TabtrainError
from tabtrain.exports.tfjs_topology import Source, Writer
from tabtrain.schemas.layers import settings_of

# What only matters before or during training, and what is written as a layer of its own.
_LEFT_OUT = ("name", "l1", "l2", "keepdims")
_RENAMED = {"silu": "swish", "tfjs_hard_sigmoid": "hard_sigmoid"}
_LACKED_ACTIVATIONS = ("exponential", "hard_sigmoid", "hard_silu", "leaky_relu")
# Options that TensorFlow.js refuses, ignores or reads otherwise, with the values that it honours.
_ONLY: dict[str, dict[str, tuple[object, ...]]] = {
    "Conv1D": {"padding": ("valid", "same")},
    "Conv2DTranspose": {"dilation_rate": ((1, 1),), "output_padding": (None,)},
    "DepthwiseConv2D": {"dilation_rate": ((1, 1),)},
    "ELU": {"alpha": (1,)},
    "GRU": {"reset_after": (False,)},
    "ReLU": {"negative_slope": (0,), "threshold": (0,)},
    "UpSampling2D": {"interpolation": ("nearest",)},
}


def _lacks(what: str, layer: Layer, remedy: str = "Export to ONNX instead.") -> TabtrainError:
    return TabtrainError(f"TensorFlow.js lacks {what} of {layer.label}. {remedy}")


def _config(layer: Layer, **changes: Any) -> dict[str, Any]:
    settings = settings_of(layer) | changes
    for key, honoured in _ONLY.get(type(layer).__name__, {}).items():
        if settings[key] not in honoured:
            remedy = f"Export to ONNX instead, or train it with {key}={honoured[0]!r}."
            raise _lacks(f"the option {key}={settings[key]!r}", layer, remedy)
    for key in settings.keys() & {"activation", "recurrent_activation"}:
        name = settings[key].name if settings[key] else "linear"
        if name in _LACKED_ACTIVATIONS:
            raise _lacks(f"the activation {name}", layer)
        settings[key] = _RENAMED.get(name, name)
    return {
        key: value
        for key, value in settings.items()
        if key not in _LEFT_OUT and not key.endswith(("_initializer", "_regularizer"))
    }


def _write_weights(writer: Writer, source: Source, layer: Layer, scope: str = "") -> None:
    for variable in layer.variables:
        is_depthwise = isinstance(layer, DepthwiseConv2D) and variable is layer.kernel
        name = "depthwise_kernel" if is_depthwise else variable.name
        writer.weight(source, scope + name, variable.data)


def plain(writer: Writer, layer: Layer, x: Source, given: Shape, made: Shape) -> Source:
    is_leaky = getattr(layer, "activation", None) is leaky_relu
    config = _config(layer, activation=None) if is_leaky else _config(layer)
    last = writer.entry(type(layer).__name__, x, **config)
    _write_weights(writer, last, layer)
    if is_leaky:
        last = writer.entry("LeakyReLU", last, alpha=LEAK)
    if getattr(layer, "keepdims", False):
        last = writer.entry("Reshape", last, target_shape=made[1:])
    return last


def _flatten(writer: Writer, layer: Layer, x: Source, given: Shape, made: Shape) -> Source:
    if len(given) == 1:
        return writer.entry("Reshape", x, target_shape=[1])
    return x if len(given) == 2 else plain(writer, layer, x, given, made)


def _softmax(writer: Writer, layer: Any, x: Source, given: Shape, made: Shape) -> Source:
    if layer.axis % len(given) != len(given) - 1:
        raise _lacks(f"the option axis={layer.axis}", layer)
    return writer.entry("Softmax", x, axis=-1)


def _normalization(
    writer: Writer, layer: Normalization, x: Source, given: Shape, made: Shape
) -> Source:
    mean, deviation = layer.mean_and_deviation(float)
    if layer.invert:
        return writer.entry("Rescaling", x, scale=deviation.tolist(), offset=mean.tolist())
    centered = writer.entry("Rescaling", x, scale=1, offset=(-mean).tolist())
    return writer.entry("Rescaling", centered, scale=(1 / deviation).tolist(), offset=0)


def _outputs(source: Source, made: Any, layer: Recurrent, unmerged: int) -> Any:
    """One for each shape, if `made` is several. The first few are the layer's own outputs."""
    if made[0] is None:
        return source
    outputs = [source._replace(index=index) for index in range(len(made))]
    if layer.return_state and not layer.return_sequences:
        # There the last output and the first state are one tensor, which a reader of either frees.
        for at in range(unmerged):
            outputs[unmerged + at * layer.state_count] = outputs[at]
    return outputs


def _recurrent(
    writer: Writer, layer: Recurrent, x: Source, given: Shape, made: Any, initial_state: Any = ()
) -> Any:
    source = writer.entry(type(layer).__name__, x, *flatten(initial_state), **_config(layer))
    _write_weights(writer, source, layer)
    return _outputs(source, made, layer, 1)


def _wrapped(layer: Layer) -> dict[str, Any]:
    return {"class_name": type(layer).__name__, "config": {"name": "inner"} | _config(layer)}


def _bidirectional(
    writer: Writer,
    layer: Bidirectional,
    x: Source,
    given: Shape,
    made: Any,
    initial_state: Any = (),
) -> Any:
    forward, backward = layer.layer, layer.backward_layer
    mirrored = _config(backward, go_backwards=forward.go_backwards)
    if type(forward) is not type(backward) or mirrored != _config(forward):
        raise _lacks("the option backward_layer=", layer)
    config = {"layer": _wrapped(forward), "merge_mode": layer.merge_mode}
    source = writer.entry("Bidirectional", x, *flatten(initial_state), **config)
    _write_weights(writer, source, forward, "forward_inner/")
    _write_weights(writer, source, backward, "backward_inner/")
    return _outputs(source, made, forward, 0 if layer.merge_mode else 2)


def _time_distributed(
    writer: Writer, layer: TimeDistributed, x: Source, given: Shape, made: Shape
) -> Source:
    """A model inside it becomes a wrapper around each of its layers."""
    for inner in layer.layer.layers if type(layer.layer) is Sequential else [layer.layer]:
        is_one_entry = WRITERS.get(type(inner)) in (plain, _flatten, _recurrent)
        if not is_one_entry or getattr(inner, "keepdims", False):
            raise _lacks(f"a way to repeat {inner.label} at each step", layer)
        x = writer.entry("TimeDistributed", x, layer=_wrapped(inner))
        _write_weights(writer, x, inner)
    return x


_PLAIN = """Activation AveragePooling1D AveragePooling2D BatchNormalization Conv1D Conv2D
Conv2DTranspose Cropping2D Dense DepthwiseConv2D Dropout ELU Embedding GlobalAveragePooling1D
GlobalAveragePooling2D GlobalMaxPooling1D GlobalMaxPooling2D LayerNormalization Masking MaxPooling1D
MaxPooling2D Permute ReLU RepeatVector Rescaling Reshape SeparableConv2D SpatialDropout1D
UpSampling2D ZeroPadding2D"""
WRITERS: dict[type, Callable[..., Any]] = {
    **{getattr(layers, name): plain for name in _PLAIN.split()},
    **dict.fromkeys((layers.SimpleRNN, layers.LSTM, layers.GRU), _recurrent),
    layers.Flatten: _flatten,
    layers.LeakyReLU: lambda writer, layer, x, given, made: writer.entry(
        "LeakyReLU", x, alpha=layer.negative_slope
    ),
    layers.SpatialDropout2D: lambda writer, layer, x, given, made: writer.entry(
        "Dropout", x, rate=layer.rate, noise_shape=layer.noise_shape
    ),
    layers.Softmax: _softmax,
    Normalization: _normalization,
    Bidirectional: _bidirectional,
    TimeDistributed: _time_distributed,
    Distort: lambda writer, layer, x, given, made: x,
}
_KEEP_MASKS = """Activation BatchNormalization Bidirectional Dense Dropout GRU LSTM
LayerNormalization ReLU SimpleRNN SpatialDropout1D TimeDistributed"""


def mask_obstacle(nodes: Iterable[Node]) -> str | None:
    """TensorFlow.js passes masks through fewer layers, and its means and merges misread them.

    It also gives the latest mask to any recurrent layer that has none of its own.
    """
    masked = {node: any(each.mask_shape for each in node.inputs) for node in nodes}
    for node, is_masked in masked.items() if any(masked.values()) else ():
        layer = node.operation
        parts = layer.with_inner_layers() if isinstance(layer, Layer) else []
        recurrent = [each for each in parts if isinstance(each, Recurrent)]
        if not is_masked:
            is_same = not recurrent
        elif type(layer).__name__ in _KEEP_MASKS.split():
            is_leaky = getattr(layer, "activation", None) is leaky_relu
            is_inside = isinstance(layer, TimeDistributed) and recurrent
            is_same = not (is_leaky or is_inside or any(e.zero_output_for_mask for e in recurrent))
        else:
            is_read = isinstance(layer, Merge | layers.GlobalAveragePooling1D)
            is_same = not is_read and not any(each.mask_shape for each in flatten(node.outputs))
        if not is_same:
            return (
                f"TensorFlow.js would treat the mask differently at {layer.label}. Export to ONNX "
                "instead."
            )
    return None
