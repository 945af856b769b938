"""A product with frozen weights of 8 bits, which the browser does in integers, twice as fast.

Each row of the inputs is rounded as it comes (dynamic quantization), to at least 13 bits.
"""

import numpy as np

from tabtrain.core.arrays import Array, traced
from tabtrain.core.kernels import simd
from tabtrain.core.matmul import matmul

TILE_ROWS, TILE_COLUMNS = 4, 8
_MOST_DEPTH = 2048  # past which the inputs would have fewer bits, lest a sum overflow


def has_rounded_product(depth: int, width: int) -> bool:
    return bool(simd) and depth <= _MOST_DEPTH and not (depth % 8 or width % TILE_COLUMNS)


class RoundedProduct:
    """Stands in for `matmul` with weights that are int8 `levels` times a scale for each column."""

    def __init__(self, levels: Array, scales: Array) -> None:
        depth, width = self._shape = levels.shape
        assert has_rounded_product(depth, width)
        pairs = levels.reshape(depth // 2, 2, width // TILE_COLUMNS, TILE_COLUMNS)
        self._panels = np.empty((width // TILE_COLUMNS, depth // 2, TILE_COLUMNS, 2), np.int16)
        for each in (0, 1):
            self._panels[..., each] = pairs[:, each].transpose(1, 0, 2)
        self._scales = np.array(scales, np.float32).reshape(width)
        self._most = np.array([min(2**15, 2**31 // (128 * depth)) - 2], np.float32)

    def __call__(self, inputs: Array, weights: Array, bias: Array, /) -> Array:
        if traced(inputs) is not None:
            return matmul(inputs, weights, bias)
        (depth, width), count = self._shape, len(inputs)
        inputs, bias = (np.ascontiguousarray(each, np.float32) for each in (inputs, bias))
        assert (inputs.shape, bias.shape) == ((count, depth), (width,)), "the kernels check nothing"
        rows = -(-count // TILE_ROWS) * TILE_ROWS  # the last few are never read
        levels, steps = np.empty((rows, depth), np.int16), np.zeros(rows, np.float32)
        product = np.empty((rows, width), np.float32)
        simd.round_rows(inputs, self._most, levels, steps)
        simd.multiply_rounded(levels, steps, self._panels, self._scales, bias, product)
        return product[:count]
