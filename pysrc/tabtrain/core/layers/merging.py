"""Layers that make one tensor of a list of them."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, ClassVar, Unpack

import numpy as np

from tabtrain.core import functions
from tabtrain.core.arrays import Array
from tabtrain.core.layers.base import Layer, LayerOptions
from tabtrain.core.memory import require_row
from tabtrain.core.shapes import Shape, shape_text
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

Masks = Sequence[Any] | None  # an array, or None, for each input
TINY = 1e-7  # the least length that Dot divides by, as in Keras


class Merge(Layer):
    takes_list = True
    input_count: ClassVar[int | None] = None

    def _checked_inputs(self, inputs: Any) -> Any:
        inputs = super()._checked_inputs(inputs)
        count = len(inputs) if isinstance(inputs, list) else None
        if not count or count != (self.input_count or count):
            raise TabtrainError(
                f"{self.label} expects a list of {self.input_count or 'several'} tensors, as in "
                f"{type(self).__name__}()([a, b]), but got {count or 1}."
            )
        return inputs

    def _mismatch(self, expected: str, inputs: Sequence[Tensor]) -> TabtrainError:
        if not all(each.ndim for each in inputs):
            return TabtrainError(
                f"{self.label} expects tensors with rows, but got a lone number. Operators and "
                "keras.ops take those, as in x * 2 or keras.ops.maximum(x, 0)."
            )
        shapes = ", ".join(shape_text(each.shape) for each in inputs)
        return TabtrainError(f"{self.label} expects {expected}, but got {shapes}.")


class Elementwise(Merge):
    """An input with fewer axes gains them after the rows. Sizes of 1 are then broadcast."""

    combine: ClassVar[Callable[[Tensor, Tensor], Tensor]]
    skips_masked: ClassVar[bool] = False  # as those of Keras's do that have no use for a zero

    def call(self, inputs: list[Tensor], mask: Masks = None) -> Tensor:
        if len({each.shape for each in inputs}) > 1:
            inputs = self._aligned(inputs)
        if mask is None or not self.skips_masked:
            return reduce(type(self).combine, inputs)
        masks = [None if each is None else each[..., None] for each in mask]
        merged: Tensor = self.merge_unmasked(inputs, masks, type(self).combine, functions.where)
        return merged

    def merge_unmasked(self, inputs: Any, masks: Any, combine: Any, where: Any) -> Any:
        """Leaves out each input where it is masked. An export runs this on its own values."""
        merged, counts = inputs[0], masks[0]
        for x, mask in zip(inputs[1:], masks[1:], strict=True):
            both = combine(merged, x)
            both = both if counts is None else where(counts, both, x)
            merged = both if mask is None else where(mask, both, merged)
            counts = None if counts is None or mask is None else where(counts, counts, mask)
        return where(counts, merged, 0) if counts is not None and type(self) is Multiply else merged

    def _aligned(self, inputs: list[Tensor]) -> list[Tensor]:
        rank = max(each.ndim for each in inputs)
        try:
            aligned = [each[:, *[None] * (rank - each.ndim)] for each in inputs]
            shape = np.broadcast_shapes(*(each.shape for each in aligned))
        except (IndexError, ValueError):
            raise self._mismatch("shapes that are equal or broadcast", inputs) from None
        require_row(math.prod(shape[1:]), inputs[0].dtype.itemsize, f"A row of {self.label}")
        return aligned

    def compute_mask(self, inputs: Any, mask: Masks = None) -> Array | None:
        """As in Keras, a step counts if it does in any input."""
        if mask is None or any(each is None for each in mask):
            return None
        merged: Array = reduce(operator.or_, mask)
        return merged


class Add(Elementwise):
    """The sum of a list of tensors."""

    combine = operator.add


class Subtract(Elementwise):
    """The first of two tensors minus the second."""

    combine, input_count = operator.sub, 2


class Multiply(Elementwise):
    """The product of a list of tensors, element by element."""

    combine, skips_masked = operator.mul, True


class Average(Elementwise):
    """The mean of a list of tensors."""

    combine = operator.add

    def call(self, inputs: list[Tensor], mask: Masks = None) -> Tensor:
        return super().call(inputs) / len(inputs)


class Maximum(Elementwise):
    """The largest of a list of tensors, element by element."""

    combine, skips_masked = functions.maximum, True


class Minimum(Elementwise):
    """The smallest of a list of tensors, element by element."""

    combine, skips_masked = functions.minimum, True


class Concatenate(Merge):
    """Joins tensors whose shapes differ only along an axis."""

    def __init__(self, axis: int = -1, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.axis = operator.index(axis)

    def build(self, input_shape: list[Shape]) -> None:
        self.rank = len(input_shape[0])

    def call(self, inputs: list[Tensor]) -> Tensor:
        if not 0 < abs(self.axis) < inputs[0].ndim:
            raise self._mismatch(f"an axis {self.axis} that is not the rows", inputs)
        try:
            return functions.concat(inputs, self.axis)
        except TabtrainError:
            raise self._mismatch(
                f"shapes that differ only along axis {self.axis}", inputs
            ) from None

    def compute_mask(self, inputs: Any, mask: Masks = None) -> Array | None:
        if mask is None:
            return None
        pairs = zip(inputs, mask, strict=True)
        masks = [np.ones(x.shape[:-1], bool) if each is None else each for x, each in pairs]
        axis = self.axis % inputs[0].ndim
        if axis < masks[0].ndim:
            return np.concatenate(masks, axis)
        merged: Array = reduce(operator.or_, masks)
        return merged


class Dot(Merge):
    """For each row, the dot product of two tensors along an axis of each.

    With `normalize`, it is their cosine similarity.
    """

    input_count = 2

    def __init__(
        self, axes: int | Sequence[int], normalize: bool = False, **options: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**options)
        self.axes = list(map(operator.index, [axes, axes] if isinstance(axes, int) else axes))
        if len(self.axes) != 2:
            raise TabtrainError(f"Expected axes to be one number or two, but got {axes!r}.")
        self.normalize = bool(normalize)

    def call(self, inputs: list[Tensor]) -> Tensor:
        if not all(0 < abs(axis) < x.ndim for x, axis in zip(inputs, self.axes, strict=True)):
            raise self._mismatch(f"axes {self.axes} that are not the rows", inputs)
        a, b = (self._along_last(x, axis) for x, axis in zip(inputs, self.axes, strict=True))
        if a.shape[-1] != b.shape[-1]:
            raise self._mismatch(f"equal sizes along the axes {self.axes}", inputs)
        rows, size, shape = len(a), a.shape[-1], (*a.shape[1:-1], *b.shape[1:-1]) or (1,)
        if a.ndim == b.ndim == 2:
            return (a * b).sum(-1, keepdims=True)
        require_row(math.prod(shape), a.dtype.itemsize, f"A row of {self.label}")
        products = a.reshape(rows, -1, size) @ b.reshape(rows, -1, size).transpose(0, 2, 1)
        return products.reshape(rows, *shape)

    def _along_last(self, x: Tensor, axis: int) -> Tensor:
        x = x.transpose(axis_last(axis, x.ndim))
        if self.normalize:
            return x / functions.maximum(x.square().sum(-1, keepdims=True), TINY**2).sqrt()
        return x


def axis_last(axis: int, rank: int) -> list[int]:
    return [*(each for each in range(rank) if each != axis % rank), axis % rank]


def _function_of(layer: type[Merge]) -> Callable[..., Any]:
    def merge(inputs: Sequence[Any], *arguments: Any, **options: Any) -> Any:
        return layer(*arguments, **options)(inputs)

    merge.__name__ = merge.__qualname__ = layer.__name__.lower()
    merge.__doc__ = f"Short for {layer.__name__}(...)(inputs)."
    return merge


add, subtract, multiply, average = map(_function_of, (Add, Subtract, Multiply, Average))
maximum, minimum, concatenate = map(_function_of, (Maximum, Minimum, Concatenate))


def dot(inputs: Sequence[Any], axes: int | Sequence[int] = -1, **options: Any) -> Any:
    """Short for Dot(...)(inputs)."""
    return Dot(axes, **options)(inputs)
