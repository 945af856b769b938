"""What the exports of a network share: its graph, with inner models opened up."""

from collections.abc import Collection, Iterator
from typing import Any

from tabtrain.core.graph import Graph
from tabtrain.core.layers.base import added_losses
from tabtrain.core.layers.composite import Composite, starting_point
from tabtrain.core.layers.inputs import Input
from tabtrain.core.layers.wrappers import TimeDistributed
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.symbolic import Node, Operation
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

EXAMPLE_SIZE = 32  # of an axis that may have any, in the lines that use an export


def outer_graph(model: Model) -> Graph:
    """With the sizes that the model leaves open as None."""
    latest = model.latest_graph().inputs
    if model.graph is None:
        return inner_graph(model, latest)
    declared = Input(model.input_spec[1:], dtype=latest.dtype) if model.input_spec else model.input
    try:
        return inner_graph(model, declared)
    except TabtrainError:  # a layer took its size from the first data
        return inner_graph(model, latest)


def inner_graph(layer: Composite, inputs: Any) -> Graph:
    """For inputs like these. A subclass of Model has one if its `call` can take symbolic ones."""
    inputs = map_nest(lambda e: Input(e.shape[1:]) if isinstance(e, Tensor) else e, inputs)
    if layer.is_its_graph:
        return layer.retraced(inputs)
    inputs = map_nest(starting_point, inputs)
    has_mask = any(each.mask_shape for each in flatten(inputs))
    if not isinstance(layer, Model) or layer.graph or (has_mask and layer.reads_masks()):
        raise TabtrainError(layer.label)
    try:
        with context_value(added_losses, []):
            return Graph(inputs, layer.apply_with(inputs, {"training": False}))
    except (TypeError, ValueError, AttributeError):
        raise TabtrainError(layer.label) from None


def opened_nodes(graph: Graph) -> Iterator[Node]:
    for node in graph.nodes:
        layer = node.operation
        if isinstance(layer, Composite) and not node.keywords.get("training"):
            yield from opened_nodes(inner_graph(layer, node.arguments[0]))
            continue
        yield node
        if isinstance(layer, TimeDistributed):
            step = Input(node.inputs[0].shape[2:])
            yield from opened_nodes(Graph(step, layer.layer(step)))


def network_obstacle(
    model: Model, layers: Collection[type], operations: Collection[str], label: str
) -> str | None:
    if not model.built:
        return "The network has no weights yet. Start it with tabtrain.Input(shape), or fit it."
    keep = "Keep it with model.save."
    try:
        nodes = list(opened_nodes(outer_graph(model)))
    except TabtrainError as error:
        return (
            f"{label} cannot hold the Python code of {error}, as its `call` uses more than "
            f"layers, operators and keras.ops. {keep}"
        )
    for node in nodes:
        each = node.operation
        if node.keywords.get("training"):
            return (
                f"An export to {label} only predicts, and cannot hold the training=True given to "
                f"{each.label}. Call the same layers without it, and export that model."
            )
        if each.name in operations if isinstance(each, Operation) else type(each) in layers:
            continue
        if type(each).__module__.startswith("tabtrain."):
            return f"An export to {label} cannot hold {each.label}. {keep}"
        return (
            f"{label} cannot hold the Python code of {each.label}. {keep} Built with the "
            "functional API, its branches do export."
        )
    return None
