"""The activations that networks have beyond those of table models, each with its derivative.

- GELU: Hendrycks and Gimpel (2016), "Gaussian Error Linear Units (GELUs)".
- SELU: Klambauer et al. (2017), "Self-Normalizing Neural Networks".
- Mish: Misra (2019), "Mish: A Self Regularized Non-Monotonic Activation Function".
- Hard sigmoid and hard SiLU: Howard et al. (2019), "Searching for MobileNetV3".
"""

import math

import numpy as np

from tabtrain.core.activations import Activation, sigmoid, softplus
from tabtrain.core.arrays import Array
from tabtrain.core.kernels import with_kernel

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
# numpy has no erf. This is formula 7.1.26 of Abramowitz and Stegun (1964), good to 1.5e-7.
_ERF_RATE = 0.3275911 / math.sqrt(2)
_ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def _normal_cdf(z: Array) -> Array:
    t = 1 / (1 + _ERF_RATE * np.abs(z))
    series = _ERF_TERMS[0] * t
    for term in _ERF_TERMS[1:]:
        series += term
        series *= t
    tail = series * np.exp(-0.5 * z * z) / 2
    sign = np.sign(z)
    cdf: Array = 0.5 + 0.5 * sign - sign * tail
    return cdf


@with_kernel
def _gelu(z: Array) -> Array:
    return z * _normal_cdf(z)


def _gelu_backward(gradient: Array, z: Array, y: Array) -> Array:
    d_z: Array = _normal_cdf(z) + z * np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
    return gradient * d_z


def _mish_backward(gradient: Array, z: Array, y: Array) -> Array:
    gate = np.tanh(softplus.forward(z))
    d_z: Array = gate + z * (1 - gate * gate) * sigmoid.forward(z)
    return gradient * d_z


def _log_softmax(z: Array) -> Array:
    y: Array = z - z.max(axis=-1, keepdims=True)
    y -= np.log(np.exp(y).sum(axis=-1, keepdims=True))
    return y


def _hard_sigmoid(name: str, slope: float) -> Activation:
    return Activation(
        name,
        lambda z: np.minimum(np.maximum(z * slope + 0.5, 0), 1),
        lambda g, z, y: g * slope * ((y > 0) & (y < 1)),
    )


gelu = Activation("gelu", _gelu, _gelu_backward)
selu = Activation(
    "selu",
    lambda z: SELU_SCALE * (np.maximum(z, 0) + SELU_ALPHA * np.expm1(np.minimum(z, 0))),
    lambda g, z, y: g * np.where(z > 0, SELU_SCALE, y + SELU_SCALE * SELU_ALPHA),
)
relu6 = Activation(
    "relu6", lambda z: np.minimum(np.maximum(z, 0), 6), lambda g, z, y: g * ((z > 0) & (z < 6))
)
hard_sigmoid = _hard_sigmoid("hard_sigmoid", 1 / 6)
tfjs_hard_sigmoid = _hard_sigmoid("tfjs_hard_sigmoid", 0.2)  # also Keras's, before version 3
hard_silu = Activation(
    "hard_silu",
    lambda z: z * hard_sigmoid.forward(z),
    lambda g, z, y: g * np.where(np.abs(z) < 3, z / 3 + 0.5, z > 0),
)
softsign = Activation(
    "softsign", lambda z: z / (1 + np.abs(z)), lambda g, z, y: g / (1 + np.abs(z)) ** 2
)
exponential = Activation("exponential", np.exp, lambda g, z, y: g * y)
mish = Activation("mish", lambda z: z * np.tanh(softplus.forward(z)), _mish_backward)
log_softmax = Activation(
    "log_softmax", _log_softmax, lambda g, z, y: g - np.exp(y) * g.sum(axis=-1, keepdims=True)
)
linear = Activation("linear", lambda z: z, lambda g, z, y: g)
