"""The graph of a network: its nodes in topological order, and the one walk over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.symbolic import TEXT, Node, Operation, SymbolicTensor
from tabtrain.errors import TabtrainError

# Gives a node's outputs, from the node and its arguments with values for the symbolic tensors.
Visitor = Callable[[Node, tuple[Any, ...], dict[str, Any]], Any]


class Graph:
    """All that lies between some symbolic tensors and others. Both are nests."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.nodes: list[Node] = []  # first, so that pickle meets each after those that feed it
        self.inputs, self.outputs = inputs, outputs
        self._first_met: list[Node] = []
        self._sort()
        self.node_count: int = 1 + sum(node.operation.node_count() for node in self.nodes)
        # For each node, the tensors that nothing reads after it.
        last_reader = {each: node for node in self.nodes for each in node.inputs}
        for each in flatten(outputs):
            last_reader.pop(each, None)
        self._spent = [
            list({each: None for each in node.inputs if last_reader.get(each) is node})
            for node in self.nodes
        ]

    def takes(self, batch: Any) -> bool:
        """Whether an array or a tensor, with no mask, is just what its one input stands for."""
        start = self.inputs
        return (
            start.__class__ is SymbolicTensor
            and not start.mask_shape
            and batch.shape[1:] == start.shape[1:] != ()
            and batch.dtype == start.dtype != TEXT
        )

    def _sort(self) -> None:
        """Depth first from the outputs, with a stack, since a network may be very deep."""
        given, seen = set(flatten(self.inputs)), set()
        pending = [(each, False) for each in reversed(flatten(self.outputs))]
        while pending:
            tensor, is_finished = pending.pop()
            node = tensor.node
            if is_finished:
                self.nodes.append(node)
            elif tensor in given:
                self._first_met.append(node)
            elif not node.inputs:
                raise TabtrainError(
                    f"The outputs depend on {node.operation.label}, which is not among the "
                    "model's inputs. List every Input that they use."
                )
            elif node not in seen:
                seen.add(node)
                self._first_met.append(node)
                pending += [(tensor, True), *((each, False) for each in reversed(node.inputs))]

    @cached_property
    def layers(self) -> list[Any]:
        """In Keras's order, which is that of its weights: by falling distance from the outputs."""
        depth_of: dict[Any, int] = {}  # of each node and each layer
        for node in reversed(self.nodes):
            depth = max(depth_of.get(node, 0), depth_of.get(node.operation, 0))
            depth_of[node.operation] = depth
            for each in node.inputs:
                depth_of[each.node] = max(depth + 1, depth_of.get(each.node, 0))
        starts = [each.node for each in flatten(self.inputs) if not each.node.inputs]
        for node in starts:
            depth_of[node.operation] = depth_of.get(node, 0)
        unused = [node for node in starts if node not in depth_of]
        met = dict.fromkeys(node.operation for node in (*unused, *self._first_met))
        layers = [each for each in met if each in depth_of and not isinstance(each, Operation)]
        return sorted(layers, key=lambda each: -depth_of[each])

    @cached_property
    def row_sizes(self) -> list[int]:
        """How many values each node holds for a row."""
        return [
            sum(math.prod(size or 1 for size in each.shape) for each in flatten(node.outputs))
            + node.operation.scratch_size()
            for node in self.nodes
        ]

    def walk(self, inputs: Sequence[Any], visit: Visitor) -> Any:
        """The outputs, given a value of any kind for each input, and a way to apply a node."""
        value_of = dict(zip(flatten(self.inputs), inputs, strict=True))

        def value(each: Any) -> Any:
            return value_of[each] if isinstance(each, SymbolicTensor) else each

        for node, spent in zip(self.nodes, self._spent, strict=True):
            first = node.arguments[0]
            if len(node.arguments) == 1 and isinstance(first, SymbolicTensor):
                arguments = (value_of[first],)
            else:
                arguments = map_nest(value, node.arguments)
            outputs = visit(
                node, arguments, map_nest(value, node.keywords) if node.keywords else {}
            )
            if isinstance(node.outputs, SymbolicTensor):
                value_of[node.outputs] = outputs
            else:
                value_of.update(zip(flatten(node.outputs), flatten(outputs), strict=True))
            for each in spent:
                del value_of[each]
        return map_nest(value, self.outputs)

    def retraced(self, inputs: Any) -> Graph:
        """The same graph for other shapes, which are thus checked against every layer."""
        return Graph(inputs, self.walk(flatten(inputs), call_node))


def call_node(node: Node, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return node.operation(*arguments, **keywords)
