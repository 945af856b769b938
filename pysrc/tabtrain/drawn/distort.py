"""A layer that shows the network each training image a little differently every time."""

import math

import numpy as np

from tabtrain.core.layers.base import Layer, Shape, shape_text
from tabtrain.core.matmul import matmul
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

_MAPS = 400


class Distort(Layer):
    """While training, shifts, turns, slants, stretches and bends square images at random.

    It goes first in a model. Each distortion is worked out once, as the pixel that each pixel is
    copied from, so that a whole batch costs one gather.
    """

    def build(self, input_shape: Shape) -> None:
        width, random = math.prod(input_shape[1:]), self.random
        side = math.isqrt(width)
        if input_shape[1:] not in ((side * side,), (side, side), (side, side, 1)):
            raise TabtrainError(
                f"Distort expects each row to be a square grey image, flat or not, but got shape "
                f"{shape_text(input_shape)}. Make it the first layer."
            )
        self.input_spec = input_shape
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

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training:
            return inputs
        rows, width = len(inputs), self._maps.shape[1]
        sources = self._maps.take(self.random.integers(rows, _MAPS), 0)
        sources += np.arange(0, rows * width, width)[:, None]
        return Tensor(inputs.data.take(sources).reshape(inputs.shape))
