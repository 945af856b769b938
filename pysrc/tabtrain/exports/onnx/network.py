"""A network as ONNX, in float32 and with channels last.

A lone input is "inputs" and a lone output "outputs". Several go by their names in the model.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core.layers.base import Layer, Shape
from tabtrain.core.layers.composite import Composite
from tabtrain.core.layers.inputs import Input
from tabtrain.core.layers.wrappers import TimeDistributed
from tabtrain.core.masks import mask_arrays
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten, is_array_as_lists, map_nest, pack_like
from tabtrain.core.shapes import shapes_of
from tabtrain.core.symbolic import TEXT, Node, Operation, names_of
from tabtrain.core.tensor import Tensor
from tabtrain.exports.graphs import EXAMPLE_SIZE, inner_graph, network_obstacle, outer_graph
from tabtrain.exports.onnx import operations, session_lines
from tabtrain.exports.onnx.layers import MASKS, WRITERS, time_distributed

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Graph, Value

_WRITERS, _MASKS = WRITERS | operations.MERGES, MASKS | operations.MASKS_OF_MERGES


@dataclass(frozen=True)
class _Masked:
    value: Value
    mask: Value | None = None


def obstacle(model: Model) -> str | None:
    return network_obstacle(model, _WRITERS, operations.WRITERS, "ONNX")


def _input_names(model: Model, count: int) -> list[str]:
    return names_of(model.input) if count > 1 else ["inputs"]


def write(model: Model) -> list[bytes]:
    from tabtrain.exports.onnx.graph import Graph  # late, so that `obstacle` loads no library

    graph = Graph(
        "network", {"columns": json.dumps(model.input_names)} if model.input_names else {}
    )
    network = outer_graph(model)
    starts, ends = flatten(network.inputs), flatten(network.outputs)
    input_names = _input_names(model, len(starts))
    output_names = names_of(network.outputs, input_names) if len(ends) > 1 else ["outputs"]

    def sizes(name: str, shape: Shape) -> list[int | str]:
        return ["rows", *(size or f"{name}_{axis}" for axis, size in enumerate(shape[1:], 1))]

    inputs = [
        graph.input(name, object if each.dtype == TEXT else np.float32, sizes(name, each.shape))
        for name, each in zip(input_names, starts, strict=True)
    ]
    with np.errstate(all="ignore"):  # a constant may come out infinite or NaN, as in predict
        outputs = flatten(network.walk([_Masked(each) for each in inputs], _visit))
    for name, output, end in zip(output_names, outputs, ends, strict=True):
        graph.output(name, output.value, sizes(name, end.shape))
    return [graph.to_bytes()]


def usage(model: Model, path: str) -> str:
    starts = flatten(outer_graph(model).inputs)
    examples = []
    for name, each in zip(_input_names(model, len(starts)), starts, strict=True):
        shape = (1, *(size or EXAMPLE_SIZE for size in each.shape[1:]))
        array = f'np.full({shape}, "")' if each.dtype == TEXT else f"np.zeros({shape}, np.float32)"
        examples.append(f"{json.dumps(name)}: {array}")
    return session_lines(path, f"feed = {{{', '.join(examples)}}}")


def applied(layer: Layer, x: Value, shape: Shape) -> Value:
    """The outputs of a layer with one input, of this shape."""
    outputs: _Masked = _visit(layer(Input(shape[1:])).node, (_Masked(x),), {})
    return outputs.value


def outputs_of(model: Model, x: Value) -> list[Value]:
    """Of a model with one input, as part of a larger graph."""
    return [each.value for each in flatten(outer_graph(model).walk([_Masked(x)], _visit))]


_WRITERS[TimeDistributed] = partial(time_distributed, applied=applied)


def _values(nest: Any) -> Any:
    return map_nest(lambda each: each.value if isinstance(each, _Masked) else each, nest)


def _mask_of(each: Any) -> Value | None:
    return each.mask if isinstance(each, _Masked) else None


def _with_masks(outputs: Any, masks: Any) -> Any:
    """As in a layer, one mask for several tensors is the first's."""
    flat = flatten(outputs)
    for at, mask in enumerate(flatten(masks)[: len(flat)]):
        flat[at] = flat[at] if mask is None else _Masked(flat[at].value, mask)
    return pack_like(outputs, flat)


def _constants_in(graph: Graph, given: Any) -> Any:
    """With its tensors, arrays and nested lists of numbers as values of the graph."""

    def constant(each: Any) -> Any:
        is_constant = isinstance(each, Tensor | np.ndarray)
        return _Masked(graph.constant(np.asarray(each), np.float32)) if is_constant else each

    return map_nest(constant, np.asarray(given) if is_array_as_lists(given) else given)


def _visit(node: Node, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    layer, inputs = node.operation, arguments[0]
    if isinstance(layer, Operation):
        return map_nest(_Masked, operations.write(node, _values(arguments), _values(keywords)))
    keywords = {key: each for key, each in keywords.items() if each is not None}
    keywords.pop("training", None)
    graph = next(e.value.graph for e in flatten((inputs, keywords)) if isinstance(e, _Masked))
    inputs = _constants_in(graph, inputs)
    if "mask" in keywords:
        stated = _constants_in(graph, mask_arrays(inputs, keywords.pop("mask")))
        inputs = _with_masks(inputs, map_nest(lambda each: each and each.value.cast(bool), stated))
    keywords = {key: _constants_in(graph, each) for key, each in keywords.items()}
    mask = map_nest(_mask_of, inputs) if any(map(_mask_of, flatten(inputs))) else None
    if isinstance(layer, Composite):
        outputs = inner_graph(layer, node.arguments[0]).walk(flatten(inputs), _visit)
    else:
        others = _values(keywords) | layer.mask_arguments(mask, keywords, _mask_of)
        shape = shapes_of(node.arguments[0])
        outputs = map_nest(_Masked, _WRITERS[type(layer)](layer, _values(inputs), shape, **others))
    if type(layer) in _MASKS:
        return _with_masks(outputs, _MASKS[type(layer)](layer, _values(inputs), mask))
    return _with_masks(outputs, mask) if layer.supports_masking else outputs
