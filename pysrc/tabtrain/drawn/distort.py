"""Data augmentation: a layer that warps each training image a little differently every time.

See Simard et al. (2003), "Best Practices for Convolutional Neural Networks Applied to Visual
Document Analysis". The warps here are quadratic polynomials, with nearest-neighbour sampling.
"""

import math

import numpy as np

from tabtrain.core.arrays import traced
from tabtrain.core.layers.base import Layer, Shape, shape_text
from tabtrain.core.matmul import matmul
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

_WARPS = 400  # made once; so many that an image seldom meets the same one twice
_MAX_ANGLE = 0.15  # radians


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
        limits = np.array([[0.08, 0.18, 0.18, 0.1, 0.2, 0.2], [0.08, 0.08, 0.1, 0.2, 0.2, 0.25]])
        coefficients = random.uniform((_WARPS, 2, 6), -1, 1) * limits
        angle = random.uniform(_WARPS, -_MAX_ANGLE, _MAX_ANGLE)
        cos, sin = np.cos(angle), np.sin(angle)
        coefficients[:, :, 1:3] += np.array([[cos, sin], [-sin, cos]]).T
        sources = matmul((coefficients * middle).reshape(-1, 6).astype(np.float32), terms)
        pixels = np.rint(sources + np.float32(middle)).clip(0, side - 1).astype(np.intp)
        self._warps = pixels[1::2] * side + pixels[::2]

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training:
            return inputs
        rows, width = len(inputs), self._warps.shape[1]
        warps = np.asarray(self._warps, like=traced(inputs.data))
        sources = warps.take(self.random.integers(rows, _WARPS), 0)
        sources += np.arange(0, rows * width, width)[:, None]
        return Tensor(inputs.data.take(sources).reshape(inputs.shape))
