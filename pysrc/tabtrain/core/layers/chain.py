"""The simplest graph: layers in a row."""

from collections.abc import Iterable
from typing import Any, Unpack

from tabtrain.core.graph import Graph
from tabtrain.core.layers.base import Layer, LayerOptions, build_context, training_random
from tabtrain.core.layers.composite import Composite
from tabtrain.core.layers.inputs import Input, InputLayer
from tabtrain.core.masks import is_unmasked
from tabtrain.core.nests import flatten
from tabtrain.core.shapes import Shape, shape_text
from tabtrain.core.symbolic import TEXT, SymbolicTensor, unique_name
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError


class Chain(Composite):
    """Applies its layers in order. They become a graph once the shape of the inputs is known."""

    layers: list[Layer]
    declared_input: SymbolicTensor | None = None

    def __init__(
        self, layers: Iterable[Layer | SymbolicTensor] = (), **options: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**options)
        self.layers = []
        self.input_spec = self.declared_shape
        self._arguments.pop("layers", None)
        self._extend(layers)

    def add(self, layer: Layer | SymbolicTensor) -> None:
        self._extend([layer])

    def _extend(self, layers: Iterable[Layer | SymbolicTensor]) -> None:
        before, names = list(self.layers), {each.name for each in self.layers}
        members = {self, *before}
        try:
            for given in layers:
                layer = _checked_layer(given)
                if layer in members:
                    raise TabtrainError(f"{layer.label} is in the model already. Make a new one.")
                if isinstance(layer, InputLayer) and (self.layers or self.input_spec):
                    raise TabtrainError("An Input goes first, and only once.")
                if not self.layers and self.input_spec is None:
                    self.input_spec = self.declared_shape = layer.declared_shape
                if isinstance(layer, InputLayer):
                    self.declared_input = layer.output
                    continue
                layer.name = unique_name(layer.name, names)
                members.add(layer)
                self.layers.append(layer)
                if not self.trainable:
                    layer.trainable = False
            if self.graph:
                self._connect_from(self.graph.inputs, self.graph.outputs, len(before))
        except TabtrainError:
            self.layers = before
            raise

    def pop(self) -> Layer:
        """Remove the last layer."""
        if not self.layers:
            raise TabtrainError(f"{self.label} has no layers to remove.")
        layer = self.layers.pop()
        if self.graph:
            self._connect_from(self.graph.inputs, self.graph.inputs, 0)
        return layer

    @property
    def takes_text(self) -> bool:  # type: ignore[override]
        if self.declared_input is not None:
            return self.declared_input.dtype == TEXT
        return bool(self.layers) and self.layers[0].takes_text

    def _checked_inputs(self, inputs: Any) -> Any:
        inputs = self._as_tensor(inputs)
        return inputs[0] if isinstance(inputs, list) and len(inputs) == 1 else inputs

    def build(self, input_shape: Shape) -> None:
        self.require_shape(input_shape)
        context = self._context_for(None)
        start = Input(input_shape[1:], dtype=TEXT if self.takes_text else context.dtype)
        if self.graph:
            self.traced = self.retraced(start)
            return
        declared = self.declared_input
        if declared is not None and (declared.shape, declared.dtype) == (start.shape, start.dtype):
            start = declared
        self.dtype = context.dtype
        self._connect_from(start, start, 0)

    def _connect_from(self, inputs: SymbolicTensor, last: Any, first_layer: int) -> None:
        context = self._context_for(None)
        with context_value(build_context, context):
            for layer in self.layers[first_layer:]:
                was_built = layer.built
                try:
                    last = layer(last)
                except (TabtrainError, TypeError):
                    if not was_built:  # so that it can be built again, for other inputs
                        layer.unbuild()
                    raise
                if any(each.dtype != context.dtype for each in layer.trainable_variables):
                    raise TabtrainError(
                        f"Expected the variables of {layer.label} to be {context.dtype}, like the "
                        "model. Make them with add_weight, inside build."
                    )
            self.graph = self.traced = Graph(inputs, self._finished(inputs, last))

    def _finished(self, inputs: SymbolicTensor, last: Any) -> Any:
        return last

    def _spec_of(self, own_input: SymbolicTensor) -> Shape | None:
        return self.input_spec

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        # The walk of its graph, without the table of values that branches need.
        random = training_random.get()
        for layer in self.layers:
            is_bare = inputs.__class__ is Tensor or is_unmasked(inputs)
            if is_bare and layer._is_plain and not layer._call_takes_training:
                inputs = layer.call(inputs)  # all that `apply` would do
            else:
                inputs = layer.apply(inputs, random)
        return inputs

    @property
    def shapes(self) -> list[Shape]:
        """Of the latest inputs and of each layer's outputs, once built."""
        if self.traced is None:
            return []
        made = [flatten(node.outputs)[0] for node in self.traced.nodes[: len(self.layers)]]
        return [each.shape for each in (self.traced.inputs, *made)]

    @property
    def input_shape(self) -> Shape:
        self._require_built()
        return self.input_spec or self.shapes[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layers!r})"


def _checked_layer(layer: object) -> Layer:
    if isinstance(layer, SymbolicTensor) and isinstance(layer.node.operation, InputLayer):
        return layer.node.operation
    if not isinstance(layer, Layer):
        raise TabtrainError(f"Expected a layer such as tabtrain.Dense(8), but got {layer!r}.")
    return layer


class Residual(Chain):
    """inputs + layers(inputs): with this skip connection, deep networks still train.

    He et al. (2016), "Deep Residual Learning for Image Recognition".
    """

    supports_masking = True

    def _connect_from(self, inputs: SymbolicTensor, last: Any, first_layer: int) -> None:
        super()._connect_from(inputs, inputs, 0)

    def _finished(self, inputs: SymbolicTensor, last: Any) -> Any:
        self._require_same(inputs, last)
        return inputs + last

    def retraced(self, inputs: Any) -> Graph:
        graph = super().retraced(inputs)
        self._require_same(*graph.nodes[-1].arguments)
        return graph

    def infer_outputs(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        outputs = super().infer_outputs(inputs, keywords)
        outputs.mask_shape = inputs.mask_shape
        return outputs

    def _require_same(self, inputs: SymbolicTensor, last: SymbolicTensor) -> None:
        if last.shape != inputs.shape:
            given, made = shape_text(inputs.shape), shape_text(last.shape)
            raise TabtrainError(
                f"{self.label} expects its layers to keep the shape {given}, but got {made}. "
                'Use padding="same", and end with as many channels as came in.'
            )

    def call(self, inputs: Tensor, training: bool | None = None, mask: Any = None) -> Any:
        return inputs + super().call(inputs)
