"""Starting values for weights, with the names and distributions of TensorFlow.js.

- Glorot (Xavier): Glorot and Bengio (2010), "Understanding the difficulty of training deep
  feedforward neural networks".
- He (Kaiming): He et al. (2015), "Delving Deep into Rectifiers".
- LeCun: LeCun et al. (1998), "Efficient BackProp".
- Orthogonal: Saxe et al. (2014), "Exact solutions to the nonlinear dynamics of learning in deep
  linear neural networks".
"""

import math
from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import TabtrainError

_Draw = Callable[[tuple[int, ...], Random], Array]

_VARIANCES: dict[str, Callable[[int, int], float]] = {
    "glorot": lambda fan_in, fan_out: 2 / (fan_in + fan_out),
    "he": lambda fan_in, fan_out: 2 / fan_in,
    "lecun": lambda fan_in, fan_out: 1 / fan_in,
}


def fans(shape: tuple[int, ...]) -> tuple[int, int]:
    """Fan-in and fan-out: how many inputs feed a unit, and how many units an input feeds."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return window * shape[-2], window * shape[-1]


def _normal(variance: Callable[[int, int], float]) -> _Draw:
    return lambda shape, random: random.truncated_normal(shape) * math.sqrt(variance(*fans(shape)))


def _uniform(variance: Callable[[int, int], float]) -> _Draw:
    """Values from -1 to 1 have a variance of a third."""
    return lambda shape, random: (
        random.uniform(shape, -1, 1) * math.sqrt(3 * variance(*fans(shape)))
    )


def _orthogonal(shape: tuple[int, ...], random: Random) -> Array:
    """The Q of a normal matrix's QR decomposition, with the signs that make it unique."""
    if len(shape) < 2:
        raise TabtrainError(f"Expected an orthogonal weight to be a matrix, but got shape {shape}.")
    rows, columns = math.prod(shape[:-1]), shape[-1]
    q, r = np.linalg.qr(random.normal((max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))
    return np.ascontiguousarray(q.T if rows < columns else q).reshape(shape)


def _identity(shape: tuple[int, ...], random: Random) -> Array:
    if len(shape) != 2:
        raise TabtrainError(f"Expected an identity weight to be a matrix, but got shape {shape}.")
    return np.eye(shape[0], shape[1])


INITIALIZERS: dict[str, _Draw] = {
    **{f"{name}_normal": _normal(variance) for name, variance in _VARIANCES.items()},
    **{f"{name}_uniform": _uniform(variance) for name, variance in _VARIANCES.items()},
    "random_normal": lambda shape, random: random.normal(shape) * 0.05,
    "random_uniform": lambda shape, random: random.uniform(shape, -0.05, 0.05),
    "zeros": lambda shape, random: np.zeros(shape),
    "ones": lambda shape, random: np.ones(shape),
    "truncated_normal": lambda shape, random: random.truncated_normal(shape) * 0.05,
    "orthogonal": _orthogonal,
    "identity": _identity,
}
INITIALIZERS |= {name: INITIALIZERS[f"random_{name}"] for name in ("normal", "uniform")}
