"""What `Windows` does with a numpy call for each tap, as one SIMD kernel in the browser.

A method gives None if its kernel declines. The gradient of patches is summed in numpy's order.
That of maxima is not, so its last bits differ where the windows overlap.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.kernels import simd

DEPTH = 6  # loops in a kernel's nest
_ITEM = 4  # bytes
Sizes = tuple[int, ...]


class _Loop(NamedTuple):
    times: int
    step: int  # through the inputs, in bytes
    other_step: int  # through the patches or the outputs


def _steps(shape: Sizes, order: str) -> list[int]:
    axes = range(len(shape))
    return [_ITEM * math.prod(shape[:at] if order == "F" else shape[at + 1 :]) for at in axes]


def _plan(loops: list[_Loop], order: str) -> Array:
    """The innermost loops become one run, for as long as they are contiguous on both sides."""
    loops, run = [each for each in loops if each.times != 1], _ITEM
    while loops and loops[-1].step == loops[-1].other_step == run:
        run *= loops.pop().times
    nest = [_Loop(1, 0, 0)] * (DEPTH - len(loops)) + loops
    return np.array([order == "F", run, *(each for loop in nest for each in loop)], np.intp)


class Walks:
    """Over inputs of this shape, margins included. `positions` is the outputs', less channels."""

    def __init__(
        self,
        shape: Sizes,
        positions: Sizes,
        size: Sizes,
        strides: Sizes,
        dilation: Sizes,
        order: Literal["C", "F"],
    ) -> None:
        self._shape, self._order, self._outputs = shape, order, (*positions, shape[-1])
        self._patches = math.prod(positions), math.prod(size) * shape[-1]
        row, *sides, channel = _steps(shape, order)
        moves = [side * stride for side, stride in zip(sides, strides, strict=True)]
        gaps = [side * gap for side, gap in zip(sides, dilation, strict=True)]
        counts, axes = (*positions, *size, shape[-1]), len(positions)

        def groups(other_steps: list[int]) -> list[list[_Loop]]:
            """The axis that is slowest in memory, the other positions' axes, and the taps'."""
            loops = list(map(_Loop, counts, (row, *moves, *gaps, channel), other_steps))
            rest = [*loops[:axes], loops[-1]][:: -1 if order == "F" else 1]
            return [rest[:1], rest[1:], loops[axes:-1]]

        slowest, rest, taps = groups(_steps(counts, order))
        self._adding = _plan(slowest + taps + rest, order)
        self._copying = _plan(sorted(slowest + taps + rest, key=lambda x: -x.other_step), order)
        *of_positions, of_channel = _steps(self._outputs, order)
        slowest, rest, taps = groups([*of_positions, *[0] * len(size), of_channel])
        self._pooling = _plan(slowest + rest[:1] + taps + rest[1:], order)

    def im2col(self, values: Array) -> Array | None:
        if values.__class__ is not np.ndarray:  # so that no room is taken for a GPU's batch
            return None
        patches = np.empty(self._patches, np.float32, self._order)
        return None if simd.im2col(self._copying, values, patches) is None else patches

    def col2im(self, patches: Array) -> Array | None:
        total = np.zeros(self._shape, np.float32, self._order)
        return None if simd.col2im(self._adding, total, patches) is None else total

    def maxima(self, values: Array) -> Array | None:
        largest = np.empty(self._outputs, np.float32, self._order)
        largest.fill(-math.inf)
        return None if simd.pool_maxima(self._pooling, values, largest) is None else largest

    def maxima_backward(self, gradient: Array, values: Array, largest: Array) -> Array:
        """For values that `maxima` took."""
        total = np.zeros(self._shape, np.float32, self._order)
        left = gradient.astype(np.float32, self._order)
        simd.pool_gradient(self._pooling, values, total, largest, left)
        return total
