"""Starting values for weights, with the names and distributions of TensorFlow.js.

- Glorot (Xavier): Glorot and Bengio (2010), "Understanding the difficulty of training deep
  feedforward neural networks".
- He (Kaiming): He et al. (2015), "Delving Deep into Rectifiers".
- LeCun: LeCun et al. (1998), "Efficient BackProp".
"""

import math
from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array, choose
from tabtrain.core.randomness import Random

Initializer = Callable[[tuple[int, ...], Random], Array]

_VARIANCES: dict[str, Callable[[int, int], float]] = {
    "glorot": lambda fan_in, fan_out: 2 / (fan_in + fan_out),
    "he": lambda fan_in, fan_out: 2 / fan_in,
    "lecun": lambda fan_in, fan_out: 1 / fan_in,
}


def _fans(shape: tuple[int, ...]) -> tuple[int, int]:
    """Fan-in and fan-out: how many inputs feed a unit, and how many units an input feeds."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return window * shape[-2], window * shape[-1]


def _normal(variance: Callable[[int, int], float]) -> Initializer:
    return lambda shape, random: random.truncated_normal(shape) * math.sqrt(variance(*_fans(shape)))


def _uniform(variance: Callable[[int, int], float]) -> Initializer:
    """Values from -1 to 1 have a variance of a third."""
    return lambda shape, random: (
        random.uniform(shape, -1, 1) * math.sqrt(3 * variance(*_fans(shape)))
    )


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
