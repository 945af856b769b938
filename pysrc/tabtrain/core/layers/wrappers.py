"""Layers that apply something else: a layer in both directions or at every step, or a function."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from tabtrain.core.arrays import Array, choose
from tabtrain.core.functions import concat
from tabtrain.core.layers.base import Layer, LayerOptions
from tabtrain.core.layers.recurrent import Recurrent
from tabtrain.core.masks import with_mask
from tabtrain.core.shapes import Shape, matches_spec, shape_text
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

MERGES: dict[str, Callable[[Any, Any], Any]] = {
    "concat": lambda a, b: concat([a, b], axis=-1),
    "sum": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "ave": lambda a, b: (a + b) / 2,
}


class Bidirectional(Layer):
    """Two copies of a recurrent layer, which read a sequence from opposite ends.

    Schuster and Paliwal (1997), "Bidirectional Recurrent Neural Networks".
    """

    input_spec = (None, "steps", "features")

    def __init__(
        self,
        layer: Recurrent,
        merge_mode: str | None = "concat",
        *,
        backward_layer: Recurrent | None = None,
        zero_output_for_mask: bool = True,  # as in Keras; TensorFlow.js repeats the last output
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        for each in (layer, backward_layer or layer):
            if not isinstance(each, Recurrent):
                raise TabtrainError(
                    f"{self.label} expects a SimpleRNN, an LSTM or a GRU, but got {each!r}."
                )
        modes = {name: name for name in MERGES}
        self.merge_mode = None if merge_mode is None else choose(modes, merge_mode, "merge_mode")
        self.declared_shape = self.declared_shape or layer.declared_shape
        self.layer = _copy(layer, "forward", layer.go_backwards)
        self.backward_layer = backward_layer or _copy(layer, "backward", not layer.go_backwards)
        forward, backward = self.layer, self.backward_layer
        if forward.go_backwards == backward.go_backwards or any(
            getattr(forward, name) != getattr(backward, name)
            for name in ("return_sequences", "return_state")
        ):
            raise TabtrainError(
                f"{self.label} expects its layers to differ in go_backwards, and to agree in "
                f"return_sequences and return_state, but got {layer!r} and {backward_layer!r}."
            )
        self.zero_output_for_mask = bool(zero_output_for_mask)
        is_zeroed = self.zero_output_for_mask and layer.return_sequences
        forward.zero_output_for_mask = backward.zero_output_for_mask = is_zeroed

    @property
    def forward_layer(self) -> Recurrent:
        return self.layer

    def build(self, input_shape: Shape) -> None:
        for each in (self.layer, self.backward_layer):
            if not each.built:
                each.build(input_shape)

    def compute_mask(self, inputs: Tensor, mask: Array | None = None) -> Any:
        mask = self.layer.compute_mask(inputs, mask)
        return mask if self.merge_mode else [mask, mask]

    def call(
        self,
        sequences: Tensor,
        initial_state: Sequence[Tensor] | None = None,
        mask: Array | None = None,
    ) -> Tensor | tuple[Tensor, ...]:
        cut = self.layer.state_count
        states = [initial_state] if isinstance(initial_state, Tensor) else initial_state
        halves = (None, None) if states is None else (states[:cut], states[cut:])
        results = [
            layer(sequences, initial_state=half, mask=mask)
            for layer, half in zip((self.layer, self.backward_layer), halves, strict=True)
        ]
        (forward, *ends), (backward, *starts) = (
            each if self.layer.return_state else [each] for each in results
        )
        if self.layer.return_sequences:
            backward = backward[:, ::-1]
        if self.merge_mode is None:
            return forward, backward, *ends, *starts
        merged = MERGES[self.merge_mode](forward, backward)
        return (merged, *ends, *starts) if ends else merged


def _copy(layer: Recurrent, direction: str, go_backwards: bool) -> Recurrent:
    name = f"{direction}_{layer.name.removeprefix(f'{direction}_')}"
    shared = {"trainable": layer.trainable, "activity_regularizer": layer.activity_regularizer}
    changes = {"name": name, "go_backwards": go_backwards}
    return layer.from_config(layer.get_config() | shared | changes)


class TimeDistributed(Layer):
    """Applies one layer to every step, as if each step were a row."""

    _steps = 1

    def __init__(self, layer: Layer, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        if not isinstance(layer, Layer):
            raise TabtrainError(f"{self.label} expects a layer, but got {layer!r}.")
        self.layer = layer

    def require_shape(self, shape: Shape) -> None:
        if len(shape) < 3:
            raise TabtrainError(
                f"{self.label} expects inputs of shape (rows, steps, ...), but got "
                f"{shape_text(shape)}. Give the recurrent layer before it return_sequences=True."
            )
        self._steps = shape[1]

    def scratch_size(self) -> int:
        return self._steps * super().scratch_size()

    def compute_mask(self, inputs: Tensor, mask: Array | None = None) -> Array | None:
        """A mask of the steps is passed on. One with more axes is for the inner layer."""
        return mask if mask is not None and mask.ndim == 2 else None

    def call(self, inputs: Tensor, *, mask: Array | None = None) -> Tensor:
        rows, steps, *sizes = inputs.shape
        folded = inputs.reshape(rows * steps, *sizes)
        if mask is not None and mask.ndim > 2:
            folded = with_mask(folded, mask.reshape(rows * steps, *mask.shape[2:]))
        outputs = self.layer(folded)
        if not isinstance(outputs, Tensor):
            raise TabtrainError(f"{self.label} expects {self.layer.label} to give one output.")
        return outputs.reshape(rows, steps, *outputs.shape[1:])


class Lambda(Layer):
    """A function of tensors as a layer. It trains, but a model file cannot hold its code."""

    def __init__(
        self,
        function: Callable[..., Any],
        output_shape: Sequence[int | None] | None = None,
        *,
        arguments: Mapping[str, Any] | None = None,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        if not callable(function):
            raise TabtrainError(f"{self.label} expects a function, but got {function!r}.")
        self.function, self.arguments = function, dict(arguments or {})
        self._output_shape: Any = output_shape
        self._wanted = {"mask", "training"} & inspect.signature(function).parameters.keys()

    def call(self, inputs: Any, mask: Array | None = None, training: bool = False) -> Any:
        known = {"mask": mask, "training": training}
        outputs = self.function(
            inputs, **self.arguments, **{key: known[key] for key in self._wanted}
        )
        stated = self._output_shape
        is_stated = isinstance(stated, Sequence) and isinstance(outputs, Tensor)
        if is_stated and not matches_spec(outputs.shape, (None, *stated)):
            raise TabtrainError(
                f"{self.label} states output_shape={stated}, but gave "
                f"{shape_text(outputs.shape)}. Leave output_shape out: it is worked out."
            )
        return outputs
