"""Sequential: the model whose graph is a row of layers."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import require_count, to_floats
from tabtrain.core.examples import Names
from tabtrain.core.layers.base import Layer, build_context
from tabtrain.core.layers.chain import Chain
from tabtrain.core.model import Model
from tabtrain.core.shapes import Shape, declared_shape
from tabtrain.core.symbolic import TEXT, SymbolicTensor
from tabtrain.errors import TabtrainError

# What a layer may raise when it is built for a size that is left open.
_NEEDS_SIZES = (TabtrainError, TypeError)


class Sequential(Chain, Model):
    """Layers applied in order. An Input, or else the first data that it sees, sets their shapes.

    >>> import tabtrain as tt
    >>> model = tt.Sequential([tt.Dense(1, kernel_initializer="zeros")])
    >>> model.compile(optimizer="sgd", loss="mse")
    >>> history = model.fit([1, 2, 3, 4, 5, 6], [5, 7, 9, 11, 13, 15], epochs=500, verbose=False)
    >>> print(f"{model.predict([10]).item():.3f}")
    23.516
    """

    def __init__(
        self,
        layers: Iterable[Layer | SymbolicTensor] | None = (),
        trainable: bool = True,
        name: str | None = None,
        *,
        seed: int | None = None,
        dtype: DTypeLike = "float32",
        **options: Any,
    ) -> None:
        if not isinstance(trainable, bool | np.bool_):
            raise TabtrainError(
                f"Expected Sequential(layers, trainable, name), but trainable is {trainable!r}. "
                "Pass seed= and dtype= by keyword."
            )
        options |= {"seed": seed, "dtype": dtype}
        super().__init__(layers or (), trainable=trainable, name=name, **options)

    def _extend(self, layers: Iterable[Layer | SymbolicTensor]) -> None:
        layers = list(layers)
        try:
            super()._extend(layers)
        except _NEEDS_SIZES:
            if not self.graph or None not in self.graph.inputs.shape[1:]:
                raise
            self.built, self.graph, self.traced = False, None, None  # until there is data
            super()._extend(layers)
        if self.input_spec and not self.built:
            with suppress(*_NEEDS_SIZES if None in self.input_spec[1:] else ()):
                self.build(self.input_spec)

    def build(self, input_shape: int | Shape) -> None:
        """Create the weights now, for a width or for a shape such as (None, 28, 28, 1)."""
        if isinstance(input_shape, int | np.integer):
            input_shape = None, require_count(input_shape, "the input width")
        if len(input_shape) < 2 and tuple(input_shape) != (None,):
            raise TabtrainError(
                "Expected a width, or None for the rows and then every size, as in "
                f"(None, 28, 28, 1), but got {input_shape}."
            )
        shape = declared_shape(input_shape[1:])
        if self.declared_input is not None and self.declared_input.dtype == np.float64:
            self.dtype = self._own_context.dtype = self.declared_input.dtype
        super().build(shape)
        if build_context.get() is None:  # else the model around it decides which sizes may vary
            self.input_spec = self.input_spec or shape

    def _checked_inputs(self, inputs: Any) -> Any:
        return super()._checked_inputs(Model._checked_inputs(self, inputs))

    def _expected_inputs(self, given: Any) -> list[tuple[Shape | None, np.dtype[Any]]]:
        spec = self.input_spec
        if spec is None and self.graph and np.ndim(given) < 2:  # it may be one row
            spec = self.shapes[0]
        return [(spec, TEXT if self.takes_text else self.dtype)]

    def remember_names(self, names: Names) -> None:
        """A model at its start learns them too."""
        super().remember_names(names)
        if self.layers and isinstance(self.layers[0], Model):
            self.layers[0].remember_names(self.input_names)

    @property
    def widths(self) -> list[int]:
        """The last size of the inputs and of each layer's outputs, once built."""
        return [shape[-1] for shape in self.shapes]

    def set_weights(self, weights: Sequence[object]) -> None:
        first = to_floats(weights[0], self.dtype, "the weights") if len(weights) else None
        if not self.built and first is not None and first.ndim == 2:
            self.build(len(first))  # a Dense layer's kernel tells the width
        super().set_weights(weights)

    def __repr__(self) -> str:
        return f"Sequential({self.layers!r}, seed={self.seed})"
