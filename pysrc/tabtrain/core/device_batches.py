"""A model's examples and outputs, as the flat lists of arrays that a GPU takes and gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.examples import Several, arrays_of, tensors_of
from tabtrain.core.functions import Probabilities
from tabtrain.core.graph import Graph
from tabtrain.core.layers.composite import apply_node
from tabtrain.core.masks import mask_of, with_mask
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.randomness import Random
from tabtrain.core.symbolic import TEXT
from tabtrain.core.tensor import Tensor
from tabtrain.gpu.nodes import UntraceableError


class _Vectorized:
    """Text that a layer turns into numbers, on the CPU and a batch at a time."""

    def __init__(self, layer: Any, text: Array) -> None:
        if layer.output_mode == "int" and not layer.output_sequence_length:
            raise UntraceableError(f"{layer.label} has no output_sequence_length")
        self._layer, self._text = layer, text
        first = self.take(np.arange(1), 0)
        self.shape, self.dtype = (len(text), *first.shape[1:]), first.dtype

    def take(self, rows: Array, axis: int) -> Array:
        values: Array = self._layer.call(Tensor(self._text[rows])).data
        return values


class Examples:
    """Of inputs, and perhaps targets and weights, each an array or Several."""

    def __init__(self, model: Any, given: Sequence[Any]) -> None:
        self._model, self._given = model, given
        self._graph: Graph | None = None
        inputs: list[Any] = flatten(arrays_of(given[0]))
        self.may_stay = all(each.dtype != TEXT for each in inputs)
        if not self.may_stay:
            inputs = self._after_text(inputs)
        self._input_count = len(inputs)
        others = flatten([arrays_of(each) for each in given[1:]])
        self.arrays = [*inputs, *(each for each in others if each is not None)]

    def _after_text(self, inputs: list[Array]) -> list[Any]:
        """Begin the graph where text has become numbers."""
        graph = self._model.graph if self._model.is_its_graph else None
        starts: dict[Any, Any] = (
            dict(zip(flatten(graph.inputs), inputs, strict=True)) if graph else {}
        )
        texts = {each: starts.pop(each) for each in list(starts) if each.dtype == TEXT}
        readers = [e for e in graph.nodes if texts.keys() & set(e.inputs)] if graph else []
        if not graph or not all(hasattr(node.operation, "output_mode") for node in readers):
            raise UntraceableError("its text goes to something other than a TextVectorization")
        starts |= {e.outputs: _Vectorized(e.operation, texts[e.inputs[0]]) for e in readers}
        self._graph = Graph(list(starts), graph.outputs)
        return list(starts.values())

    def packed(self, arrays: Sequence[Any]) -> list[Any]:
        """A batch of `arrays`, arranged as the examples were. `apply` takes the first."""
        count = self._input_count if self._graph else 0
        rest = iter(arrays[count:])

        def arranged(like: Any) -> Any:
            parts = map_nest(lambda each: None if each is None else next(rest), arrays_of(like))
            return Several(parts) if isinstance(like, Several) else parts

        if self._graph:
            return [arrays[:count], *map(arranged, self._given[1:])]
        return list(map(arranged, self._given))

    def apply(self, inputs: Any, random: Random | None) -> Any:
        if self._graph:
            return self._graph.walk(list(map(Tensor, inputs)), apply_node)
        return self._model.apply(tensors_of(inputs), random)


class Outputs:
    """Tensors come back with their logits and masks, which losses and metrics read."""

    def flattened(self, outputs: Any, losses: Sequence[Tensor]) -> list[Any]:
        self._outputs, arrays = outputs, []
        for each in flatten(outputs):
            arrays.append(each.logits.data if isinstance(each, Probabilities) else each.data)
            arrays += [] if mask_of(each) is None else [mask_of(each)]
        return [*arrays, *(each.data for each in losses)]

    def rebuilt(self, arrays: Sequence[Array]) -> tuple[Any, list[Tensor]]:
        rest = iter(arrays)

        def like(traced: Tensor) -> Tensor:
            tensor = Tensor(next(rest))
            if isinstance(traced, Probabilities):
                tensor = Probabilities(tensor, traced.activation)
            return tensor if mask_of(traced) is None else with_mask(tensor, next(rest))

        return map_nest(like, self._outputs), list(map(Tensor, rest))
