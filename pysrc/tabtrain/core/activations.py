"""Activation functions, each with its derivative. They need plain arrays and nothing else.

ELU is from Clevert et al. (2016), "Fast and Accurate Deep Network Learning by Exponential Linear
Units (ELUs)". SiLU is also known as swish.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.kernels import with_kernel

# numpy takes an array twice as fast as it converts a Python number.
ZERO, _ONE = np.zeros((), np.float32), np.ones((), np.float32)
LEAK = 0.2  # the slope of leaky_relu below zero


class Activation(NamedTuple):
    """forward(z) gives y, and backward(gradient of y, z, y) gives the gradient of z."""

    name: str
    forward: Callable[[Array], Array]
    backward: Callable[[Array, Array, Array], Array]


@with_kernel
def _relu_backward(gradient: Array, z: Array, y: Array) -> Array:
    d_z: Array = np.sign(y)  # 0 or 1 as floats: quicker to multiply by than a mask
    d_z *= gradient
    return d_z


@with_kernel
def _sigmoid(z: Array) -> Array:
    y: Array = np.exp(-z)
    y += _ONE
    return _ONE / y


@with_kernel
def _sigmoid_backward(gradient: Array, z: Array, y: Array) -> Array:
    d_z: Array = _ONE - y
    d_z *= y
    d_z *= gradient
    return d_z


@with_kernel
def _tanh_backward(gradient: Array, z: Array, y: Array) -> Array:
    d_z: Array = _ONE - y * y
    d_z *= gradient
    return d_z


def _softmax(z: Array) -> Array:
    y: Array = np.exp(z - np.maximum.reduce(z, axis=-1, keepdims=True))
    y /= np.add.reduce(y, axis=-1, keepdims=True)
    return y


relu = Activation("relu", lambda z: np.maximum(z, ZERO), _relu_backward)
sigmoid = Activation("sigmoid", _sigmoid, _sigmoid_backward)
tanh = Activation("tanh", np.tanh, _tanh_backward)
softmax = Activation(
    "softmax", _softmax, lambda g, z, y: y * (g - (g * y).sum(axis=-1, keepdims=True))
)
leaky_relu = Activation(
    "leaky_relu",
    lambda z: np.maximum(z, z * LEAK),
    lambda g, z, y: np.where(z > 0, g, g * LEAK),
)
elu = Activation(
    "elu",
    lambda z: np.maximum(z, np.expm1(np.minimum(z, ZERO))),
    lambda g, z, y: g * np.minimum(y + _ONE, _ONE),
)
softplus = Activation("softplus", lambda z: np.logaddexp(z, ZERO), lambda g, z, y: g * _sigmoid(z))
silu = Activation(
    "silu", lambda z: z * _sigmoid(z), lambda g, z, y: g * (y + _sigmoid(z) * (_ONE - y))
)

ACTIVATIONS: dict[str, Activation | None] = {"linear": None} | {
    each.name: each for each in (relu, sigmoid, tanh, softmax, leaky_relu, elu, softplus, silu)
}
