"""Starting values for weights, with the names and distributions of TensorFlow.js."""

import math
from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random

# Makes a matrix of shape (inputs, units).
Initializer = Callable[[tuple[int, int], Random], Array]

_VARIANCES: dict[str, Callable[[int, int], float]] = {
    "glorot": lambda inputs, units: 2 / (inputs + units),
    "he": lambda inputs, units: 2 / inputs,
    "lecun": lambda inputs, units: 1 / inputs,
}


def _normal(variance: Callable[[int, int], float]) -> Initializer:
    return lambda shape, random: random.truncated_normal(shape) * math.sqrt(variance(*shape))


def _uniform(variance: Callable[[int, int], float]) -> Initializer:
    return lambda shape, random: random.uniform(shape, -1, 1) * math.sqrt(3 * variance(*shape))


INITIALIZERS: dict[str, Initializer] = {
    **{f"{name}_normal": _normal(variance) for name, variance in _VARIANCES.items()},
    **{f"{name}_uniform": _uniform(variance) for name, variance in _VARIANCES.items()},
    "random_normal": lambda shape, random: random.normal(shape) * 0.05,
    "random_uniform": lambda shape, random: random.uniform(shape, -0.05, 0.05),
    "zeros": lambda shape, random: np.zeros(shape),
    "ones": lambda shape, random: np.ones(shape),
}
