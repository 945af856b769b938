"""Layers that are a graph of other layers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tabtrain.core.graph import Graph
from tabtrain.core.layers.base import Layer, build_context, replaceable, training_random
from tabtrain.core.layers.inputs import InputLayer
from tabtrain.core.nests import flatten, map_nest, pack_like
from tabtrain.core.shapes import matches_spec, shape_text
from tabtrain.core.symbolic import Node, Operation, SymbolicTensor, symbolic_in, symbolic_like
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError


class Composite(Layer):
    """A subclass with a `call` of its own has no graph, and is one node to all that walks them."""

    graph: Graph | None = None
    # The graph for the shapes that it saw last, with no size left open if those were of data.
    traced: Graph | None = None
    is_its_graph = True  # and not a `call` of the user's

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.is_its_graph = str(cls.call.__module__).startswith("tabtrain.core.")

    @replaceable
    def layers(self) -> list[Layer]:
        return list(dict.fromkeys(self._attributes_of(Layer)))

    def _attributes_of(self, kind: type[Any], lists_last: bool = False) -> Iterable[Any]:
        if kind is Layer and self.graph and "layers" not in vars(self):
            yield from self.graph.layers
        yield from super()._attributes_of(kind, lists_last)

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        layers = self.layers
        if (name is None) == (index is None):
            raise TabtrainError("Expected get_layer(name) or get_layer(index=number).")
        if index is not None:
            if not -len(layers) <= index < len(layers):
                raise TabtrainError(f"There is no layer {index}: the model has {len(layers)}.")
            return layers[index]
        by_name = {layer.name: layer for layer in layers}
        if name not in by_name:
            raise TabtrainError(f"There is no layer {name!r}. Choose from: {', '.join(by_name)}.")
        return by_name[name]

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        if self.graph is None:
            raise TabtrainError(
                f"{type(self).__name__} needs a method call(self, inputs), or to be made as "
                "Model(inputs, outputs)."
            )
        return self.graph.walk(flatten(inputs), apply_node)

    def _prepare(self, inputs: Any, keywords: dict[str, Any]) -> None:
        if inputs.__class__ is Tensor and self.traced and self.traced.takes(inputs.data):
            return
        super()._prepare(inputs, keywords)
        if self.graph and not symbolic_in(inputs):
            self.prepare_for(inputs)

    def prepare_for(self, inputs: Any) -> Graph:
        """Check the sizes of a batch that were left open against every layer."""
        if self.traced is None or _outline(inputs) != _outline(self.traced.inputs):
            self.traced = self.retraced(map_nest(symbolic_like, inputs))
        return self.traced

    def retraced(self, inputs: Any) -> Graph:
        assert self.graph is not None
        fresh = []
        for given, own in zip(flatten(inputs), flatten(self.graph.inputs), strict=True):
            spec = self._spec_of(own)
            if spec and not matches_spec(given.shape, spec):
                raise TabtrainError(
                    f"{self.label} expects inputs of shape {shape_text(spec)}, but got "
                    f"{shape_text(given.shape)}."
                )
            shape = tuple(a or b for a, b in zip(given.shape, spec or given.shape, strict=True))
            fresh.append(starting_point(SymbolicTensor(shape, given.dtype, given.mask_shape)))
        with context_value(build_context, self._context_for(inputs)):
            return self.graph.retraced(pack_like(self.graph.inputs, fresh))

    def _spec_of(self, own_input: SymbolicTensor) -> tuple[Any, ...] | None:
        return own_input.shape

    def infer_outputs(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        if not (self.graph and self.is_its_graph) or keywords.get("mask") is not None:
            return super().infer_outputs(inputs, keywords)
        is_same = _outline(inputs) == _outline(self.graph.inputs)
        return map_nest(symbolic_like, (self.graph if is_same else self.retraced(inputs)).outputs)

    def reads_masks(self) -> bool:
        return "mask" in self._call_parameters or not self._is_plain

    def scratch_size(self) -> int:
        return sum(self.row_sizes())

    def row_sizes(self) -> list[int]:
        """How many values each of its layers holds for a row."""
        if self.graph:
            return (self.traced or self.graph).row_sizes
        return [each.first_size() + each.scratch_size() for each in self._attributes_of(Layer)]

    def node_count(self) -> int:
        return self.graph.node_count if self.graph else super().node_count()

    @replaceable
    def inputs(self) -> list[SymbolicTensor]:
        return flatten(self.input)

    @replaceable
    def outputs(self) -> list[SymbolicTensor]:
        return flatten(self.output)

    @replaceable
    def input(self) -> Any:
        return self.graph.inputs if self.graph else super().input

    @replaceable
    def output(self) -> Any:
        return self.graph.outputs if self.graph else super().output


def _outline(tensors: Any) -> list[tuple[Any, ...]]:
    """All that the shapes of a graph's outputs depend on."""
    return [(each.shape, each.mask_shape) for each in map(symbolic_like, flatten(tensors))]


def starting_point(tensor: SymbolicTensor) -> SymbolicTensor:
    """An Input like a symbolic tensor."""
    start: SymbolicTensor = InputLayer(tensor.shape[1:], dtype=tensor.dtype).output
    start.mask_shape = tensor.mask_shape
    return start


def apply_node(node: Node, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    layer = node.operation
    if isinstance(layer, Operation):
        return layer.apply(arguments, keywords)
    if keywords:
        return layer.apply_with(arguments[0], keywords)
    return layer.apply(arguments[0], training_random.get())
