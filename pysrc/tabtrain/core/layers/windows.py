"""Sliding windows over a batch of pictures or sequences, for convolution and pooling.

im2col lays every window out as a row of a matrix, so that a convolution is one matrix product, and
col2im adds such a matrix's gradient back onto the inputs. See Chellapilla et al. (2006), "High
Performance Convolutional Neural Networks for Document Processing".
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np

from tabtrain.core.arrays import Array, choose, require_count
from tabtrain.core.layers.base import Layer, Shape, shape_text
from tabtrain.core.memory import require_memory
from tabtrain.errors import TabtrainError

Order = Literal["C", "F"]
Sizes = tuple[int, ...]
AXIS_NAMES = {1: ("steps",), 2: ("height", "width")}
_LONG_BATCH = 8  # rows, from which the batch axis is a long enough run for numpy


def memory_order(rows: int) -> Order:
    """numpy is quick only along long, unbroken runs of memory, and channels are often few.

    So a batch is stored in Fortran's order, where the same pixel of every picture lies side by
    side. Shapes and indices do not change.
    """
    return "F" if rows >= _LONG_BATCH else "C"


def each_axis(sizes: int | Sequence[int], axes: int, name: str, least: int = 1) -> Sizes:
    listed = sizes if isinstance(sizes, Sequence) else [sizes] * axes
    if len(listed) != axes:
        raise TabtrainError(f"Expected {name} to be one number or {axes}, but got {sizes!r}.")
    return tuple(require_count(size, name, least) for size in listed)


def known_padding(padding: str) -> str:
    return choose({"valid": "valid", "same": "same"}, padding, "padding")


def padding_sizes(sides: Sizes, size: Sizes, strides: Sizes, padding: str) -> list[Sizes]:
    """What is added before and after each axis. An odd pixel goes after, as in TensorFlow."""
    found: list[Sizes] = []
    for side, span, stride in zip(sides, size, strides, strict=True):
        missing = max((-(-side // stride) - 1) * stride + span - side, 0)
        found.append((missing // 2, missing - missing // 2) if padding == "same" else (0, 0))
    return found


def padded(values: Array, around: Sequence[Sizes], fill: float = 0.0) -> tuple[Array, Any]:
    """A batch inside margins and in its memory order, and the index of the inside."""
    rows, *sides, channels = values.shape
    pairs = list(zip(sides, around, strict=True))
    inside = slice(None), *(slice(before, before + side) for side, (before, _) in pairs)
    shape = rows, *(side + sum(margin) for side, margin in pairs), channels
    if shape == values.shape:
        return np.asarray(values, order=memory_order(rows)), inside
    require_memory(4 * math.prod(shape) * values.itemsize, f"Padding to {shape}", "Pad less.")
    framed = np.empty(shape, values.dtype, memory_order(rows))
    framed.fill(fill)
    framed[inside] = values
    return framed, inside


def require_room(layer: Layer, shape: Shape, size: Sizes, padding: str) -> None:
    if padding == "valid" and any(a < b for a, b in zip(shape[1:-1], size, strict=True)):
        raise TabtrainError(
            f"{layer.label} expects inputs at least as large as its window of "
            f"{' by '.join(map(str, size))}, but got shape {shape_text(shape)}. Use "
            'padding="same", larger inputs, or less pooling before it.'
        )


class Windows:
    """A window of some size, slid over a batch of shape (rows, *sides, channels)."""

    def __init__(
        self, values: Array, size: Sizes, strides: Sizes, padding: str, fill: float = 0.0
    ) -> None:
        around = padding_sizes(values.shape[1:-1], size, strides, padding)
        self.values, self._inside = padded(values, around, fill)
        self.order = memory_order(len(values))
        self._size, self._strides = size, strides
        axes = list(zip(self.values.shape[1:-1], size, strides, strict=True))
        # Of the outputs, less their channels: one for each position of the window.
        self.output_shape = (
            len(values),
            *((side - span) // stride + 1 for side, span, stride in axes),
        )
        along_each_axis = (
            [slice(start, start + side - span + 1, stride) for start in range(span)]
            for side, span, stride in axes
        )
        self._tap_indices = [(slice(None), *slices) for slices in product(*along_each_axis)]

    def taps(self) -> list[Array]:
        """For each offset within the window, the input there at every position, as a view."""
        return [self.values[index] for index in self._tap_indices]

    def im2col(self) -> Array:
        """A matrix with a row for each position, which holds all that the window sees there."""
        values = self.values
        row, *sides, channel = values.strides
        steps = (side * stride for side, stride in zip(sides, self._strides, strict=True))
        shape = *self.output_shape, *self._size, values.shape[-1]
        require_memory(
            math.prod(shape) * values.itemsize,
            f"A window of {self._size} on inputs of shape {values.shape}",
            "Use a smaller batch or kernel.",
        )
        view = np.ndarray(shape, values.dtype, values, 0, (row, *steps, *sides, channel))
        return view.reshape((math.prod(self.output_shape), -1), order=self.order)

    def col2im(self, patches: Array) -> Array:
        """The inputs' gradient, from that of the `im2col` matrix."""
        whole = patches.reshape((*self.output_shape, *self._size, -1), order=self.order)
        return self.scatter_add([whole[..., *offset, :] for offset in np.ndindex(self._size)])

    def scatter_add(self, gradients: Iterable[Array]) -> Array:
        """The inputs' gradient, from that of each of the `taps`."""
        total = np.zeros(self.values.shape, self.values.dtype, self.order)
        overlap = any(a > b for a, b in zip(self._size, self._strides, strict=True))
        for index, gradient in zip(self._tap_indices, gradients, strict=True):
            if overlap:
                total[index] += gradient
            else:
                total[index] = gradient
        inside: Array = total[self._inside]
        return inside

    def as_matrix(self, values: Array) -> Array:
        """(*output_shape, channels) with a row for each position."""
        return values.reshape((-1, values.shape[-1]), order=self.order)
