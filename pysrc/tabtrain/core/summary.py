"""The table that `summary` prints."""

from collections.abc import Iterator
from typing import Any

from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.chain import Chain
from tabtrain.core.layers.composite import Composite
from tabtrain.core.layers.inputs import InputLayer
from tabtrain.core.nests import flatten
from tabtrain.core.shapes import Shape
from tabtrain.core.symbolic import Node


def _sizes(shapes: list[Shape]) -> str:
    rows = (" x ".join(str(size or "any") for size in shape[1:]) or "1" for shape in shapes)
    return ", ".join(rows)


def layer_rows(model: Composite, expand: bool = False) -> Iterator[tuple[Layer, str, str, str]]:
    """Each layer with its description, the shapes of its outputs' rows, and what feeds it."""
    calls: dict[Any, list[Node]] = {}
    if model.graph:
        for node in (*(each.node for each in flatten(model.graph.inputs)), *model.graph.nodes):
            calls.setdefault(node.operation, []).append(node)
    for layer in model.layers:
        nodes = calls.get(layer, [])
        made = [each.shape for each in flatten(nodes[0].outputs)] if nodes else layer.first_shapes
        if isinstance(layer, Composite | InputLayer):
            description = layer.label
        else:
            description = repr(layer) if isinstance(model, Chain) else f"{layer.name}: {layer!r}"
        sources = dict.fromkeys(each.name for node in nodes for each in node.inputs)
        yield layer, description, _sizes(list(made)), ", ".join(sources)
        if expand and isinstance(layer, Composite):
            for inner, description, *rest in layer_rows(layer, expand):
                yield inner, f"  {description}", rest[0], rest[1]


def summary_lines(model: Composite, expand: bool, show_trainable: bool) -> list[str]:
    rows = [["Layer", "Outputs", "Parameters", "Trainable", "Connected to"]]
    for layer, description, sizes, sources in layer_rows(model, expand):
        count = sum(each.data.size for each in layer.variables)
        trainable = ("yes" if layer.trainable else "no") if count else ""
        rows.append([description, sizes, str(count), trainable, sources])
    rows.append(["Total", "", str(model.count_params()), "", ""])
    if fixed := sum(each.data.size for each in model.non_trainable_variables):
        rows.append(["Not trainable", "", str(fixed), "", ""])
    left, middle = (max(len(row[column]) for row in rows) + 2 for column in (0, 1))
    may_branch = model.graph and not isinstance(model, Chain)
    return [
        (
            f"{name:<{left}}{sizes:>{middle}}{count:>12}"
            + (f"{trainable:>11}" if show_trainable else "")
            + (f"  {sources}" if may_branch else "")
        ).rstrip()
        for name, sizes, count, trainable, sources in rows
    ]
