"""Sliding windows over a batch of pictures or sequences, for convolution and pooling.

im2col lays every window out as a row of a matrix, so that a convolution is one matrix product, and
col2im adds such a matrix's gradient back onto the inputs. See Chellapilla et al. (2006), "High
Performance Convolutional Neural Networks for Document Processing".
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array, as_array, choose, require_count, traced
from tabtrain.core.kernels import simd
from tabtrain.core.layers.base import Layer, Shape, shape_text
from tabtrain.core.layers.walks import Walks
from tabtrain.core.matmul import matmul
from tabtrain.core.memory import require_memory, require_row
from tabtrain.errors import TabtrainError

Order = Literal["C", "F"]
Sizes = tuple[int, ...]
AXIS_NAMES = {1: ("steps",), 2: ("height", "width")}
_LONG_BATCH = 8  # rows, from which the batch axis is a long enough run for numpy
_MOST_TAPS = 2**18  # each costs a round of calls, and a pooling window has no weights to bound them
_VALUES_OF_A_TAP = 1024  # which take as long as that round


def memory_order(batch: Array) -> Order:
    """numpy is quick only along long, unbroken runs of memory, and channels are often few.

    So a batch is stored in Fortran's order, where the same pixel of every picture lies side by
    side. Shapes and indices do not change. A GPU reads along the channels.
    """
    return "F" if len(batch) >= _LONG_BATCH and traced(batch) is None else "C"


def ordered_product(left: Array, right: Array, order: Order, bias: Array | None = None) -> Array:
    """left @ right + bias, laid out in memory in this order."""
    if order == "C":
        return matmul(left, right, bias)
    product = matmul(right.T, left.T).T
    if bias is not None:
        product += bias
    return product


def each_axis(sizes: int | Sequence[int], axes: int, name: str, least: int = 1) -> Sizes:
    listed = sizes if isinstance(sizes, Sequence) else [sizes] * axes
    if len(listed) != axes:
        raise TabtrainError(f"Expected {name} to be one number or {axes}, but got {sizes!r}.")
    return tuple(require_count(size, name, least) for size in listed)


def known_padding(padding: str, *others: str) -> str:
    return choose({name: name for name in ("valid", "same", *others)}, padding, "padding")


def require_channels_last(layer: Layer, data_format: object) -> None:
    if data_format not in (None, "channels_last"):
        raise TabtrainError(
            f'{layer.label} expects data_format to be "channels_last", but got {data_format!r}. '
            "Move the channels to the last axis, and pass other options by name."
        )


class Window(NamedTuple):
    """How a window moves. `dilation` is the distance between the inputs that it reads."""

    size: Sizes
    strides: Sizes
    padding: str
    dilation: Sizes

    @property
    def spans(self) -> Sizes:
        pairs = zip(self.size, self.dilation, strict=True)
        return tuple((size - 1) * gap + 1 for size, gap in pairs)

    def margins(self, sides: Sizes) -> list[Sizes]:
        """What is added before and after each axis. An odd pixel goes after, as in TensorFlow."""
        if self.padding != "same":
            return [(span - 1 if self.padding == "causal" else 0, 0) for span in self.spans]
        axes = zip(sides, self.spans, self.strides, strict=True)
        missing = [max((-(-side // step) - 1) * step + span - side, 0) for side, span, step in axes]
        return [(each // 2, each - each // 2) for each in missing]

    def require_room(self, layer: Layer, shape: Shape) -> None:
        pairs = zip(shape[1:-1], self.spans, strict=True)
        if self.padding == "valid" and any(side < span for side, span in pairs):
            raise TabtrainError(
                f"{layer.label} expects inputs at least as large as its window of "
                f"{' by '.join(map(str, self.spans))}, but got shape {shape_text(shape)}. Use "
                'padding="same", larger inputs, or less pooling before it.'
            )


def framing(shape: Sizes, around: Sequence[Sizes]) -> tuple[Sizes, Any]:
    """The shape of a batch inside margins, and the index of the inside."""
    rows, *sides, channels = shape
    pairs = list(zip(sides, around, strict=True))
    inside = slice(None), *(slice(before, before + side) for side, (before, _) in pairs)
    framed = rows, *(side + sum(margin) for side, margin in pairs), channels
    return framed, inside


def _framed(values: Array, shape: Sizes, inside: Any, fill: float) -> Array:
    if shape == values.shape:
        return as_array(values, order=memory_order(values))
    what = f"Padding to {shape_text(shape)}"
    require_row(math.prod(shape[1:]), values.itemsize, what)
    require_memory(4 * math.prod(shape) * values.itemsize, what, "Pad less.")
    framed = np.empty(shape, values.dtype, memory_order(values), like=traced(values))
    framed.fill(fill)
    framed[inside] = values
    return framed


def padded(values: Array, around: Sequence[Sizes]) -> tuple[Array, Any]:
    """A batch inside margins of zeros and in its memory order, and the index of the inside."""
    shape, inside = framing(values.shape, around)
    return _framed(values, shape, inside, 0), inside


def reduce_taps(combine: np.ufunc, taps: list[Array]) -> Array:
    result: Array = combine(taps[0], taps[1]) if len(taps) > 1 else taps[0].copy("K")
    for tap in taps[2:]:
        combine(result, tap, out=result)
    return result


class Windows:
    """A window slid over batches of one shape, (rows, *sides, channels), and one type."""

    def __init__(
        self,
        shape: Sizes,
        dtype: np.dtype[Any],
        order: Order,
        window: Window,
        margins: Sequence[Sizes] | None,
    ) -> None:
        if math.prod(window.size) > _MOST_TAPS:
            raise TabtrainError(
                f"Expected a window of at most {_MOST_TAPS:,} places, but got one of "
                f"{' by '.join(map(str, window.size))}. Use smaller ones, or global pooling."
            )
        margins = margins or window.margins(shape[1:-1])
        self._shape, self._inside = framing(shape, margins)
        self._dtype, self._window, self.order = dtype, window, order
        axes = list(
            zip(self._shape[1:-1], window.spans, window.strides, window.dilation, strict=True)
        )
        # Of the outputs, less their channels: one for each position of the window.
        self.output_shape = (
            shape[0],
            *((side - span) // stride + 1 for side, span, stride, _ in axes),
        )
        along_each_axis = (
            [slice(start, start + side - span + 1, stride) for start in range(0, span, gap)]
            for side, span, stride, gap in axes
        )
        self._tap_indices = [(slice(None), *slices) for slices in product(*along_each_axis)]
        # A tap is only a view, so reading it takes no memory, and less time than making values.
        tap_size = math.prod(self.output_shape[1:]) * shape[-1]
        self._work = len(self._tap_indices) * max(tap_size // 8, _VALUES_OF_A_TAP)
        self._label = f"A window of {window.size} on inputs of shape {shape}"
        patch_values = math.prod(self.output_shape) * len(self._tap_indices) * shape[-1]
        self._patch_bytes = patch_values * dtype.itemsize
        geometry = self._shape, self.output_shape, window.size, window.strides, window.dilation
        self._walks = Walks(*geometry, order) if simd and dtype == np.float32 else None

    def taps(self, values: Array) -> list[Array]:
        """For each offset within the window, the input there at every position, as a view."""
        require_row(self._work, 0, self._label)
        values = _framed(values, self._shape, self._inside, 0)
        return [values[index] for index in self._tap_indices]

    def maxima(self, values: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Each window's largest value, and the function from their gradient to the inputs'."""
        require_row(self._work, 0, self._label)
        values, walks = _framed(values, self._shape, self._inside, -math.inf), self._walks
        if walks and (found := walks.maxima(values)) is not None:
            return found, lambda g: walks.maxima_backward(g, values, found)[self._inside]
        taps = [values[index] for index in self._tap_indices]
        largest = reduce_taps(np.maximum, taps)

        def tap_gradients(gradient: Array) -> Iterator[Array]:
            # The gradient is passed along the taps until it meets the largest.
            for tap in taps[:-1]:
                passed = largest - tap
                np.sign(passed, out=passed)  # 0 or 1 as floats: quicker than a mask
                passed *= gradient
                yield gradient - passed
                gradient = passed
            yield gradient

        return largest, lambda g: self.scatter_add(tap_gradients(as_array(g, order=self.order)))

    def im2col(self, values: Array) -> Array:
        """A matrix with a row for each position, which holds all that the window sees there."""
        values, window = _framed(values, self._shape, self._inside, 0), self._window
        self.require_room_for_patches()
        walks = self._walks if len(self._tap_indices) > 1 else None  # one may need no copy
        if walks and (patches := walks.im2col(values)) is not None:
            return patches
        row, *sides, channel = values.strides
        steps = (side * stride for side, stride in zip(sides, window.strides, strict=True))
        gaps = (side * gap for side, gap in zip(sides, window.dilation, strict=True))
        shape = *self.output_shape, *window.size, values.shape[-1]
        strides = row, *steps, *gaps, channel
        view: Array
        if (stand_in := traced(values)) is None:
            view = np.ndarray(shape, values.dtype, values, 0, strides)
        else:
            view = stand_in.as_strided(shape, strides)
        return view.reshape((math.prod(self.output_shape), -1), order=self.order)

    def require_room_for_patches(self) -> None:
        require_memory(self._patch_bytes, self._label, "Use a smaller batch or kernel.")

    def transposed_product(self, rows: Array, matrix: Array) -> Array:
        """col2im(rows @ matrix.T), as in the inputs' gradient. The matrix is a kernel's."""
        window = self._window
        if traced(rows) is not None and max(window.strides) == 1:
            # A GPU then needs no room for patches: it is a convolution with the kernel reversed.
            outputs = rows.reshape(*self.output_shape, -1)
            axes = zip(window.spans, self._inside[1:], self._shape[1:], strict=False)
            margins = tuple(
                (n - 1 - part.start, n - 1 - side + part.stop) for n, part, side in axes
            )
            kernel = matrix.reshape(-1, self._shape[-1], matrix.shape[1])[::-1].mT
            back = windows_over(outputs, window, margins=margins)
            sums = matmul(back.im2col(outputs), kernel.reshape(-1, self._shape[-1]))
            return sums.reshape(*back.output_shape, -1)
        patches = ordered_product(rows, matrix.T, self.order)
        if self._walks and (total := self._walks.col2im(patches)) is not None:
            inside: Array = total[self._inside]
            return inside
        whole = patches.reshape((*self.output_shape, *window.size, -1), order=self.order)
        return self.scatter_add([whole[..., *offset, :] for offset in np.ndindex(window.size)])

    def scatter_add(self, gradients: Iterable[Array]) -> Array:
        """The inputs' gradient, from that of each of the `taps`."""
        total: Any = None
        overlap = any(a > b for a, b in zip(self._window.spans, self._window.strides, strict=True))
        for index, gradient in zip(self._tap_indices, gradients, strict=True):
            if total is None:
                total = np.zeros(self._shape, self._dtype, self.order, like=traced(gradient))
            if overlap:
                total[index] += gradient
            else:
                total[index] = gradient
        inside: Array = total[self._inside]
        return inside

    def as_matrix(self, values: Array) -> Array:
        """(*output_shape, channels) with a row for each position."""
        return values.reshape((-1, values.shape[-1]), order=self.order)


_kept_windows = lru_cache(maxsize=128)(Windows)  # every batch asks for the same few again


def windows_over(
    batch: Array, window: Window, shape: Sizes = (), margins: tuple[Sizes, ...] | None = None
) -> Windows:
    """For this batch, or for one like it of another shape."""
    return _kept_windows(shape or batch.shape, batch.dtype, memory_order(batch), window, margins)
