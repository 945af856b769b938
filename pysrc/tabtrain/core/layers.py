"""Layers: a few variables and a call."""

from functools import lru_cache
from typing import Any

import numpy as np

from tabtrain.core.activations import ACTIVATIONS, Activation
from tabtrain.core.arrays import Array, choose, require_count, require_fraction
from tabtrain.core.functions import ActivationFunction
from tabtrain.core.initializers import INITIALIZERS, Initializer
from tabtrain.core.matmul import matmul
from tabtrain.core.randomness import Random
from tabtrain.core.tensor import Tensor, Variable, record
from tabtrain.errors import TabtrainError


class Layer:
    """Maps a batch of shape (rows, inputs) to one of shape (rows, outputs)."""

    variables: tuple[Variable, ...] = ()
    activation: Activation | None = None

    def build(self, width: int, random: Random, dtype: np.dtype[Any]) -> int:
        """Create the variables for inputs of this width, and return the output's width."""
        return width

    def apply(self, inputs: Tensor, random: Random | None, activate: bool = True) -> Tensor:
        """Compute the outputs. There is a random stream while training, and none otherwise."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


@lru_cache(maxsize=16)
def _row_of_ones(count: int, dtype: np.dtype[Any]) -> Array:
    return np.ones((1, count), dtype)


class Dense(Layer):
    """activation(inputs @ kernel + bias), recorded as one operation.

    l1 and l2 pull the kernel towards zero, as a penalty of l1 * sum(|w|) + l2 * sum(w**2) would.
    The reported loss leaves the penalty out, so that it stays comparable between runs.
    """

    def __init__(
        self,
        units: int,
        activation: str | ActivationFunction | None = None,
        *,
        kernel_initializer: str | Initializer = "glorot_normal",
        l1: float = 0.0,
        l2: float = 0.0,
    ) -> None:
        self.units = require_count(units, "units")
        name = activation.name if isinstance(activation, ActivationFunction) else activation
        self.activation = choose(ACTIVATIONS, name or "linear", "activation")
        self._initializer: Initializer = (
            kernel_initializer
            if callable(kernel_initializer)
            else choose(INITIALIZERS, kernel_initializer, "initializer")
        )
        if not (l1 >= 0 and l2 >= 0):
            raise TabtrainError(f"Expected l1 and l2 to be at least 0, but got {l1} and {l2}.")
        self.l1, self.l2 = l1, l2

    @property
    def kernel(self) -> Variable:
        return self.variables[0]

    @property
    def bias(self) -> Variable:
        return self.variables[1]

    def build(self, width: int, random: Random, dtype: np.dtype[Any]) -> int:
        kernel = self._initializer((width, self.units), random).astype(dtype)
        self.variables = (Variable(kernel), Variable(np.zeros(self.units, dtype)))
        return self.units

    def apply(self, inputs: Tensor, random: Random | None, activate: bool = True) -> Tensor:
        kernel, bias = self.variables
        activation = self.activation if activate else None
        x, w = inputs.data, kernel.data
        z = matmul(x, w, bias.data)
        y = z if activation is None else activation.forward(z)

        def rule(gradient: Array) -> tuple[Array, Array, Array | None]:
            if activation is not None:
                gradient = activation.backward(gradient, z, y)
            of_kernel = matmul(x.T, gradient)
            if self.l1:
                of_kernel += self.l1 * np.sign(w)
            if self.l2:
                of_kernel += 2 * self.l2 * w
            # Summing the rows by a product is several times quicker in the browser.
            of_bias = matmul(_row_of_ones(len(x), z.dtype), gradient)[0]
            return of_kernel, of_bias, matmul(gradient, w.T) if inputs.tracked else None

        return record(y, (kernel, bias, inputs), rule)

    def __repr__(self) -> str:
        activation = f', activation="{self.activation.name}"' if self.activation else ""
        return f"Dense({self.units}{activation})"


class Dropout(Layer):
    """While training, zeroes a share of its inputs and scales up the rest."""

    def __init__(self, rate: float) -> None:
        self.rate = require_fraction(rate, "the dropout rate")

    def apply(self, inputs: Tensor, random: Random | None, activate: bool = True) -> Tensor:
        if random is None or not self.rate:
            return inputs
        kept = (random.bits(inputs.shape) >= int(self.rate * 2**32)).astype(inputs.dtype)
        kept /= 1 - self.rate
        return inputs * kept

    def __repr__(self) -> str:
        return f"Dropout({self.rate})"
