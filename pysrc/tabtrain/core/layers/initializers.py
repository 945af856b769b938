"""Starting values for weights, with the names and distributions of TensorFlow.js."""

import math
from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array, choose
from tabtrain.core.randomness import Random

Initializer = Callable[[tuple[int, ...], Random], Array]

_VARIANCES: dict[str, Callable[[int, int], float]] = {
    "glorot": lambda inputs, units: 2 / (inputs + units),
    "he": lambda inputs, units: 2 / inputs,
    "lecun": lambda inputs, units: 1 / inputs,
}


def _fans(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many inputs feed a unit, and how many units an input feeds."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return window * shape[-2], window * shape[-1]


def _normal(variance: Callable[[int, int], float]) -> Initializer:
    def draw(shape: tuple[int, ...], random: Random) -> Array:
        return random.truncated_normal(shape) * math.sqrt(variance(*_fans(shape)))

    return draw


def _uniform(variance: Callable[[int, int], float]) -> Initializer:
    def draw(shape: tuple[int, ...], random: Random) -> Array:
        return random.uniform(shape, -1, 1) * math.sqrt(3 * variance(*_fans(shape)))

    return draw


INITIALIZERS: dict[str, Initializer] = {
    **{f"{name}_normal": _normal(variance) for name, variance in _VARIANCES.items()},
    **{f"{name}_uniform": _uniform(variance) for name, variance in _VARIANCES.items()},
    "random_normal": lambda shape, random: random.normal(shape) * 0.05,
    "random_uniform": lambda shape, random: random.uniform(shape, -0.05, 0.05),
    "zeros": lambda shape, random: np.zeros(shape),
    "ones": lambda shape, random: np.ones(shape),
}


def known_initializer(initializer: str | Initializer) -> str | Initializer:
    if not callable(initializer):
        choose(INITIALIZERS, initializer, "initializer")
    return initializer
