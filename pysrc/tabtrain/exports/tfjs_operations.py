"""The merging layers, and arithmetic on symbolic tensors, as layers of TensorFlow.js."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tabtrain.core.layers import merging
from tabtrain.core.layers.elementwise import Activation
from tabtrain.core.nests import flatten
from tabtrain.core.shapes import Shape
from tabtrain.core.symbolic import Node
from tabtrain.errors import TabtrainError
from tabtrain.exports import tfjs_layers
from tabtrain.exports.tfjs_topology import Source, Writer


def _unwritable(node: Node, form: str) -> TabtrainError:
    return TabtrainError(
        f"TensorFlow.js has no layer for {node.operation.label} {form}. Export to ONNX instead."
    )


def write(writer: Writer, node: Node, *arguments: Any) -> Source:
    if any(each.mask_shape for each in node.inputs):  # its layers would pass the mask on
        raise _unwritable(node, "on a masked tensor")
    return WRITERS[node.operation.name](writer, node, *arguments)


def _rescaled(writer: Writer, node: Node, x: Source, scale: Any = 1, offset: Any = 0) -> Source:
    scale, offset = (np.asarray(each, float) for each in (scale, offset))
    if max(scale.ndim, offset.ndim) > 1:
        raise _unwritable(node, "with a constant of several axes")
    return writer.entry("Rescaling", x, scale=scale.tolist(), offset=offset.tolist())


def _merged(writer: Writer, node: Node, kind: str, *sources: Any, **config: Any) -> Source:
    if not all(isinstance(each, Source) for each in sources):
        raise _unwritable(node, "with a constant")
    return writer.entry(kind, *sources, **config)


def _commutative(kind: str, constant_is: str) -> Callable[..., Source]:
    def written(writer: Writer, node: Node, a: Any, b: Any) -> Source:
        x, other = (a, b) if isinstance(a, Source) else (b, a)
        if isinstance(other, Source):
            return writer.entry(kind, a, b)
        return _rescaled(writer, node, x, **{constant_is: other})

    return written


_add, _multiply = _commutative("Add", "offset"), _commutative("Multiply", "scale")


def _subtract(writer: Writer, node: Node, a: Any, b: Any) -> Source:
    negated = _rescaled(writer, node, b, -1) if isinstance(b, Source) else -np.asarray(b, float)
    return _add(writer, node, a, negated)


def _divide(writer: Writer, node: Node, a: Any, b: Any) -> Source:
    if isinstance(b, Source):
        raise _unwritable(node, "by a tensor")
    return _rescaled(writer, node, a, 1 / np.asarray(b, float))


def _activate(writer: Writer, node: Node, x: Source, name: str) -> Source:
    shape = node.outputs.shape
    source: Source = tfjs_layers.WRITERS[Activation](writer, Activation(name), x, shape, shape)
    return source


def _activation(name: str) -> Callable[..., Source]:
    return lambda writer, node, x: _activate(writer, node, x, name)


def _absolute(writer: Writer, node: Node, x: Source) -> Source:
    return writer.entry("Maximum", x, _rescaled(writer, node, x, -1))


def _reshape(writer: Writer, node: Node, x: Source, *_: Any) -> Source:
    sizes = [size or -1 for size in node.outputs.shape[1:]]
    if sizes.count(-1) > 1:
        raise _unwritable(node, "that leaves two sizes open")
    return writer.entry("Reshape", x, target_shape=sizes)


def _pooling(kind: str) -> Callable[..., Source]:
    def written(writer: Writer, node: Node, x: Source, axis: Any, keepdims: bool) -> Source:
        rank = node.inputs[0].ndim
        if rank not in (3, 4) or {n % rank for n in flatten(axis)} != set(range(1, rank - 1)):
            raise _unwritable(node, f"along the axis {axis}")
        pooled = writer.entry(f"Global{kind}Pooling{rank - 2}D", x)
        return _reshape(writer, node, pooled) if keepdims else pooled

    return written


def _concatenate(writer: Writer, node: Node, parts: list[Any], axis: int) -> Source:
    return _merged(writer, node, "Concatenate", *parts, axis=axis)


WRITERS: dict[str, Callable[..., Source]] = {
    "add": _add,
    "subtract": _subtract,
    "multiply": _multiply,
    "divide": _divide,
    "negative": lambda writer, node, x: _rescaled(writer, node, x, -1),
    "square": lambda writer, node, x: writer.entry("Multiply", x, x),
    "maximum": lambda writer, node, a, b: _merged(writer, node, "Maximum", a, b),
    "minimum": lambda writer, node, a, b: _merged(writer, node, "Minimum", a, b),
    "mean": _pooling("Average"),
    "max": _pooling("Max"),
    "activate": _activate,
    **{name: _activation(name) for name in ("relu", "sigmoid", "tanh", "softplus", "silu")},
    **dict.fromkeys(("abs", "absolute"), _absolute),
    **dict.fromkeys(("reshape", "squeeze", "expand_dims"), _reshape),
    **dict.fromkeys(("concat", "concatenate"), _concatenate),
}


def _merge(
    writer: Writer, layer: merging.Merge, x: list[Source], given: list[Shape], made: Shape
) -> Source:
    if len(x) == 1:
        return x[0]
    if isinstance(layer, merging.Concatenate):
        return writer.entry("Concatenate", *x, axis=layer.axis)
    if isinstance(layer, merging.Dot):
        if max(map(len, given)) > 3:
            raise TabtrainError(f"TensorFlow.js holds {layer.label} only for up to three axes.")
        axes = [axis % len(shape) for axis, shape in zip(layer.axes, given, strict=True)]
        return writer.entry("Dot", *x, axes=axes, normalize=layer.normalize)
    if isinstance(layer, merging.Subtract):
        return writer.entry("Add", x[0], writer.entry("Rescaling", x[1], scale=-1, offset=0))
    return writer.entry(type(layer).__name__, *x)


_MERGES = "Add Subtract Multiply Average Maximum Minimum Concatenate Dot"
MERGES: dict[type, Callable[..., Any]] = {getattr(merging, e): _merge for e in _MERGES.split()}
