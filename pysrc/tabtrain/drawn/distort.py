"""A layer that shows the network each training image a little differently every time."""

import math
from typing import Any

import numpy as np

from tabtrain.core.layers import Layer
from tabtrain.core.matmul import matmul
from tabtrain.core.randomness import Random
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

_MAPS = 400


class Distort(Layer):
    """While training, shifts, turns, slants, stretches and bends square images at random.

    It goes first in a model. Each distortion is worked out once, as the pixel that each pixel is
    copied from, so that a whole batch costs one gather.
    """

    def build(self, width: int, random: Random, dtype: np.dtype[Any]) -> int:
        side = math.isqrt(width)
        if side * side != width:
            raise TabtrainError(
                f"Distort expects each row to be a square image, but got {width} values. "
                "Make it the first layer, and flatten each image into one row."
            )
        middle = (side - 1) / 2
        y, x = (np.indices((side, side)).reshape(2, width) - middle) / middle
        terms = np.array([np.ones(width), x, y, x * x, x * y, y * y], np.float32)
        # How far each term may move a pixel at the edge, across and down, in half sides.
        reach = np.array([[0.08, 0.18, 0.18, 0.1, 0.2, 0.2], [0.08, 0.08, 0.1, 0.2, 0.2, 0.25]])
        mix = random.uniform((_MAPS, 2, 6), -1, 1) * reach
        turn = random.uniform(_MAPS, -0.15, 0.15)
        mix[:, :, 1:3] += np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]).T
        sources = matmul((mix * middle).reshape(-1, 6).astype(np.float32), terms)
        cells = np.rint(sources + np.float32(middle)).clip(0, side - 1).astype(np.intp)
        self._maps = cells[1::2] * side + cells[::2]
        return width

    def apply(self, inputs: Tensor, random: Random | None, activate: bool = True) -> Tensor:
        if random is None:
            return inputs
        rows, width = inputs.shape
        sources = self._maps.take(random.integers(rows, _MAPS), 0)
        sources += np.arange(0, rows * width, width)[:, None]
        return Tensor(inputs.data.take(sources))
