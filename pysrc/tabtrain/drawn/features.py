"""The playground's feature maps: the inputs that a network is given for each point."""

from collections.abc import Callable, Sequence

import numpy as np

from tabtrain.core.arrays import Array, choose
from tabtrain.resources import REACH

_FEATURES: dict[str, Callable[[Array, Array], Array]] = {
    "x": lambda x, y: x,
    "y": lambda x, y: y,
    "xx": lambda x, y: x * x,
    "yy": lambda x, y: y * y,
    "xy": lambda x, y: x * y,
    "sinx": lambda x, y: np.sin(2 * x),
    "siny": lambda x, y: np.sin(2 * y),
}


def features(points: Array, names: Sequence[str]) -> Array:
    """A column for each name, from points that are rows of (x, y) or of x alone."""
    x, y = points[:, 0], points[:, -1]
    return np.column_stack([choose(_FEATURES, name, "feature")(x, y) for name in names])


def polynomials(points: Array, degree: int) -> Array:
    """Chebyshev polynomials of x, of each degree from 1 up.

    Their weighted sums are the same curves as those of x, x², x³ and so on. Plain powers look so
    much alike that gradient descent would need millions of steps to tell them apart.
    """
    angles = np.arccos((points[:, :1] / REACH).clip(-1, 1))
    columns: Array = np.cos(angles * np.arange(1, degree + 1))
    return columns
