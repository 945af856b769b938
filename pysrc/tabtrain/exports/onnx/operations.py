"""The merging layers, and operators and keras.ops on symbolic tensors, in ONNX's operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core.layers import merging
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.shapes import Shape
from tabtrain.core.symbolic import Node
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value

Writer = Callable[..., Any]
_FAR = 2**62  # the end of a slice that has none


def write(node: Node, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    arguments = map_nest(lambda each: each.data if isinstance(each, Tensor) else each, arguments)
    return WRITERS[node.operation.name](node, *arguments, **keywords)


def _op(operator: str, *operands: Any, **attributes: Any) -> Value:
    graph = next(each.graph for each in operands if hasattr(each, "graph"))
    result: Value = graph.op(operator, *operands, **attributes)
    return result


def _plain(operator: str) -> Writer:
    return lambda node, *operands: _op(operator, *operands)


def _comparison(operator: str, negated: bool = False) -> Writer:
    def compare(node: Node, left: Any, right: Any) -> Value:
        holds = _op(operator, left, right, dtype=bool)
        return (_op("Not", holds) if negated else holds).cast(np.float32)

    return compare


def _activation(name: str) -> Writer:
    return lambda node, x: x.graph.activation(name, x)


def _reduction(operator: str) -> Writer:
    def reduced(node: Node, x: Value, axis: Any, keepdims: bool) -> Value:
        axes = flatten(axis)
        if operator == "ReduceSum":
            return _op(operator, x, x.graph.integers(axes), keepdims=int(keepdims))
        return _op(operator, x, axes=axes, keepdims=int(keepdims))

    return reduced


def _clip(node: Node, x: Value, low: Any, high: Any) -> Value:
    x = x if low is None else _op("Max", x, low)
    return x if high is None else _op("Min", x, high)


def _where(node: Node | None, condition: Any, chosen: Any, otherwise: Any) -> Value:
    graph = next(e.graph for e in (condition, chosen, otherwise) if hasattr(e, "graph"))
    holds, *choices = (
        each if hasattr(each, "graph") else graph.constant(each, np.float32)
        for each in (condition, chosen, otherwise)
    )
    return _op("Where", holds.cast(bool), *choices, dtype=np.float32)


def _reshape(node: Node, x: Value, *_: Any) -> Value:
    sizes = [size or -1 for size in node.outputs.shape[1:]]
    if sizes.count(-1) > 1:
        raise TabtrainError("ONNX cannot hold a reshape that leaves two sizes open.")
    return _op("Reshape", x, x.graph.integers([0, *sizes]))  # 0 keeps the rows


def _unsqueezed(x: Value, axes: Sequence[int]) -> Value:
    return _op("Unsqueeze", x, x.graph.integers(list(axes))) if axes else x


def _transpose(node: Node, x: Value, axes: Sequence[int]) -> Value:
    return _op("Transpose", x, perm=[axis % len(axes) for axis in axes])


def _getitem(node: Node, x: Value, index: Any) -> Value:
    parts = list(index) if isinstance(index, tuple) else [index]
    if not all(each is None or each is ... or isinstance(each, int | slice) for each in parts):
        raise TabtrainError("ONNX holds an index only of whole numbers, slices, ... and None.")
    axis, rank = 0, node.inputs[0].ndim
    for part in parts:
        if part is ...:
            axis += rank - sum(isinstance(each, int | slice) for each in parts)
        elif isinstance(part, int):
            x = x.take(part, axis)
        else:
            if part is None:
                x = _unsqueezed(x, [axis])
            elif part != slice(None):
                step = part.step or 1
                start, stop = (0, _FAR) if step > 0 else (-1, -_FAR)
                start = start if part.start is None else part.start
                stop = stop if part.stop is None else part.stop
                x = x.slice(axis, *(max(-_FAR, min(n, _FAR)) for n in (start, stop, step)))
            axis += 1
    return x


def _softmax(operator: str) -> Writer:
    return lambda node, x, axis=-1: _op(operator, x, axis=axis)


def _concatenate(node: Node, parts: Sequence[Value], axis: int) -> Value:
    return _op("Concat", *parts, axis=axis)


_RENAMED = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "absolute": "Abs",
}
_RENAMED |= {"negative": "Neg", "maximum": "Max", "minimum": "Min", "matmul": "MatMul"}
WRITERS: dict[str, Writer] = {
    **{
        name: _plain(name.title())
        for name in ("abs", "add", "cos", "exp", "log", "sign", "sin", "sqrt")
    },
    **{name: _plain(operator) for name, operator in _RENAMED.items()},
    **{name: _activation(name) for name in ("relu", "sigmoid", "tanh", "softplus", "silu")},
    **{name: _reduction(f"Reduce{name.title()}") for name in ("sum", "mean", "max", "min")},
    **{name: _comparison(name.title()) for name in ("equal", "less", "greater")},
    "not_equal": _comparison("Equal", negated=True),
    "less_equal": _comparison("LessOrEqual"),
    "greater_equal": _comparison("GreaterOrEqual"),
    "activate": lambda node, x, name: x.graph.activation(name, x),
    "square": lambda node, x: x * x,
    "softmax": _softmax("Softmax"),
    "log_softmax": _softmax("LogSoftmax"),
    "clip": _clip,
    "where": _where,
    "reshape": _reshape,
    "squeeze": _reshape,
    "expand_dims": lambda node, x, axis: _unsqueezed(x, flatten(axis)),
    "transpose": _transpose,
    "getitem": _getitem,
    "concat": _concatenate,
    "concatenate": _concatenate,
    "stack": lambda node, parts, axis: _concatenate(
        node, [_unsqueezed(each, [axis]) for each in parts], axis
    ),
}


def _elementwise(operator: str) -> Writer:
    def merged(layer: Any, parts: list[Value], shapes: list[Shape], mask: Any = None) -> Value:
        rank, pairs = max(map(len, shapes)), zip(parts, shapes, strict=True)
        aligned = [_unsqueezed(x, range(1, 1 + rank - len(shape))) for x, shape in pairs]
        if mask is None or not layer.skips_masked:
            return reduce(partial(_op, operator), aligned)
        masks = [each and _unsqueezed(each, [-1]).cast(np.float32) for each in mask]
        result: Value = layer.merge_unmasked(
            aligned, masks, partial(_op, operator), partial(_where, None)
        )
        return result

    return merged


def _average(layer: Any, parts: list[Value], shapes: list[Shape], mask: Any = None) -> Any:
    return _elementwise("Add")(layer, parts, shapes) / len(parts)


def _dot(layer: merging.Dot, parts: list[Value], shapes: list[Shape]) -> Value:
    sides = []
    for x, axis, shape in zip(parts, layer.axes, shapes, strict=True):
        x = _op("Transpose", x, perm=merging.axis_last(axis, len(shape)))
        sides.append(
            x / _op("Max", _op("ReduceL2", x, axes=[-1]), merging.TINY) if layer.normalize else x
        )
    left, right = "abcdefgh"[: len(shapes[0]) - 2], "ijklmnop"[: len(shapes[1]) - 2]
    products = _op("Einsum", *sides, equation=f"r{left}z,r{right}z->r{left}{right}")
    return products if left or right else _unsqueezed(products, [1])


def _any_of(masks: list[Value]) -> Value:
    return reduce(lambda a, b: _op("Or", a, b), masks)


def _elementwise_mask(layer: merging.Merge, parts: list[Value], masks: Any) -> Value | None:
    return _any_of(masks) if masks and all(masks) else None


def _concatenated_mask(layer: merging.Concatenate, parts: list[Value], masks: Any) -> Value | None:
    if not masks:
        return None
    for at, x in enumerate(parts):
        if masks[at] is None:
            masks[at] = (x.take(0, -1) * 0 + 1).cast(bool)
    axis = layer.axis % layer.rank
    return _op("Concat", *masks, axis=axis) if axis < layer.rank - 1 else _any_of(masks)


_OPERATORS = {merging.Add: "Add", merging.Subtract: "Sub", merging.Multiply: "Mul"}
_OPERATORS |= {merging.Maximum: "Max", merging.Minimum: "Min"}
MERGES: dict[type, Writer] = {
    **{layer: _elementwise(operator) for layer, operator in _OPERATORS.items()},
    merging.Average: _average,
    merging.Concatenate: lambda layer, x, shapes: _op("Concat", *x, axis=layer.axis),
    merging.Dot: _dot,
}
MASKS_OF_MERGES: dict[type, Writer] = {
    **dict.fromkeys([*_OPERATORS, merging.Average], _elementwise_mask),
    merging.Concatenate: _concatenated_mask,
}
