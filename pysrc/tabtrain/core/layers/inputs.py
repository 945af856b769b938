"""Where a graph starts."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.keras_differences import refuse_options
from tabtrain.core.layers.base import Layer
from tabtrain.core.shapes import declared_shape
from tabtrain.core.symbolic import TEXT, Node, SymbolicTensor
from tabtrain.errors import TabtrainError


class InputLayer(Layer):
    """The start of a graph. It may go first in a Sequential, like the Input that it gives."""

    def __init__(
        self,
        shape: int | Sequence[int | None] | None = None,
        batch_size: int | None = None,
        dtype: DTypeLike | None = None,
        *,
        batch_shape: Sequence[int | None] | None = None,
        input_shape: Sequence[int | None] | None = None,
        name: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_options("Input", [key for key, each in unknown.items() if each])
        super().__init__(name=name)
        if batch_size is not None or (batch_shape and batch_shape[0] is not None):
            raise TabtrainError("Expected an Input with no batch size, since a model takes any.")
        given = [
            each
            for each in (shape, input_shape, batch_shape and batch_shape[1:])
            if each is not None
        ]
        if len(given) != 1:
            raise TabtrainError("Expected the shape of one row, as in Input(shape=(28, 28, 1)).")
        self.declared_shape, self.dtype, self.built = (
            declared_shape(given[0]),
            _held_as(dtype),
            True,
        )
        Node(self, (), {}, SymbolicTensor(self.declared_shape, self.dtype))

    def __repr__(self) -> str:
        return "Input"


def _held_as(dtype: DTypeLike | None) -> np.dtype[Any]:
    """Whole numbers and booleans are held as floats."""
    name = str(getattr(dtype, "__name__", dtype or "float32"))
    if name in ("string", "str", "object"):
        return TEXT
    if not re.fullmatch(r"float(32|64)?|u?int(8|16|32|64)?|bool", name):
        raise TabtrainError(
            f"Expected an Input's dtype to be float32, float64, int32, bool or string, but got "
            f"{dtype!r}."
        )
    return np.dtype(name if name == "float64" else "float32")


def Input(
    shape: int | Sequence[int | None] | None = None,
    batch_size: int | None = None,
    dtype: DTypeLike | None = None,
    **options: Any,
) -> SymbolicTensor:
    """A symbolic tensor, for rows of this shape. None stands for any size."""
    tensor: SymbolicTensor = InputLayer(shape, batch_size, dtype, **options).output
    return tensor
