"""Layers that are one matrix of weights."""

from collections.abc import Callable, Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_count, to_floats, traced
from tabtrain.core.functions import ActivationFunction, find_activation, record_activated, softmax
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, find_regularizer
from tabtrain.core.layers.initializers import Initializer, known_initializer
from tabtrain.core.matmul import column_sums, matmul
from tabtrain.core.tensor import Tensor, Variable, record
from tabtrain.errors import TabtrainError


def refuse_lone_softmax(layer: Layer, activation: ActivationFunction | None, units: int) -> None:
    if activation is softmax and units == 1:
        raise TabtrainError(
            f"{layer.label} has a softmax over one unit, which always gives 1. Use sigmoid for yes "
            "or no, no activation for a number, or one unit per class."
        )


class KernelLayer(Layer):
    """A layer of the form activation(kernel applied to inputs, plus bias).

    l1 and l2 pull the kernel towards zero, as a penalty of l1 * sum(|w|) + l2 * sum(w**2) would.
    The reported loss leaves that penalty out, but includes a regularizer's, as in Keras.
    """

    kernel: Variable
    bias: Tensor  # without use_bias, constant zeros
    multiply: Callable[[Array, Array, Array], Array] = staticmethod(matmul)
    """The forward product. A frozen layer may be given a `RoundedProduct` in its place."""

    def __init__(
        self,
        activation: str | ActivationFunction | None,
        use_bias: bool,
        kernel_initializer: str | Initializer,
        bias_initializer: str | Initializer,
        kernel_regularizer: object,
        bias_regularizer: object,
        l1: float = 0.0,
        l2: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        self.activation = find_activation(activation)
        self.use_bias = bool(use_bias)
        self.kernel_initializer = known_initializer(kernel_initializer)
        self.bias_initializer = known_initializer(bias_initializer)
        self.kernel_regularizer = find_regularizer(kernel_regularizer)
        self.bias_regularizer = find_regularizer(bias_regularizer)
        if not (l1 >= 0 and l2 >= 0):
            raise TabtrainError(f"Expected l1 and l2 to be at least 0, but got {l1} and {l2}.")
        self.l1, self.l2 = l1, l2

    def add_kernel(self, shape: tuple[int, ...], units: int, name: str = "kernel") -> None:
        refuse_lone_softmax(self, self.activation, units)
        self.kernel = self.add_weight(
            shape, self.kernel_initializer, regularizer=self.kernel_regularizer, name=name
        )
        if self.use_bias:
            self.bias = self.add_weight(
                (units,), self.bias_initializer, regularizer=self.bias_regularizer, name="bias"
            )
        else:
            self.bias = Tensor(np.zeros(units, self.kernel.dtype))

    def regularized(self, d_kernel: Array) -> Array:
        """The kernel's gradient, with that of the penalties added in place."""
        if self.l1:
            d_kernel += self.l1 * np.sign(self.kernel.data)
        if self.l2:
            d_kernel += 2 * self.l2 * self.kernel.data
        return d_kernel


class Dense(KernelLayer):
    """activation(inputs @ kernel + bias), along the last axis."""

    input_spec: Shape = (None, ..., "features")
    supports_masking = True

    def __init__(
        self,
        units: int,
        activation: str | ActivationFunction | None = None,
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_normal",
        bias_initializer: str | Initializer = "zeros",
        kernel_regularizer: object = None,
        bias_regularizer: object = None,
        *,
        l1: float = 0.0,
        l2: float = 0.0,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(
            activation,
            use_bias,
            kernel_initializer,
            bias_initializer,
            kernel_regularizer,
            bias_regularizer,
            l1,
            l2,
            **options,
        )
        self.units = require_count(units, "units")
        refuse_lone_softmax(self, self.activation, self.units)

    def build(self, input_shape: Shape) -> None:
        self.add_kernel((input_shape[-1], self.units), self.units)
        self.input_spec = (None, ..., input_shape[-1])

    def call(self, inputs: Tensor) -> Tensor:
        kernel, bias = self.kernel, self.bias
        x, w = inputs.data, kernel.data
        if x.ndim != 2:
            outputs = Dense.call(self, inputs.reshape(-1, inputs.shape[-1]))
            return outputs.reshape(*inputs.shape[:-1], self.units)

        def backward(gradient: Array) -> tuple[Array | None, ...]:
            return (
                self.regularized(matmul(x.T, gradient)) if kernel.tracked else None,
                column_sums(gradient) if bias.tracked else None,
                matmul(gradient, w.T) if inputs.tracked else None,
            )

        z = self.multiply(x, w, bias.data)
        return record_activated(z, (kernel, bias, inputs), backward, self.activation)


class Embedding(Layer):
    """Looks up a learned vector for each whole number, such as a word's.

    With mask_zero, 0 is padding, which the layers that follow pass over.
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: str | Initializer = "random_uniform",
        embeddings_regularizer: object = None,
        *,
        mask_zero: bool = False,
        weights: Sequence[object] | None = None,
        input_length: int | None = None,
        name: str | None = None,
        trainable: bool = True,
        **options: object,
    ) -> None:
        if input_length is not None:
            options["input_shape"] = (input_length,)
        super().__init__(name=name, trainable=trainable, **options)  # type: ignore[arg-type]
        self.input_dim = require_count(input_dim, "input_dim")
        self.output_dim = require_count(output_dim, "output_dim")
        self.embeddings_initializer = known_initializer(embeddings_initializer)
        self.embeddings_regularizer = find_regularizer(embeddings_regularizer)
        self.mask_zero = bool(mask_zero)
        self._given = None if weights is None else self._table_of(weights)

    def _table_of(self, weights: object) -> Array:
        table, shape = to_floats(weights, float, "the weights"), (self.input_dim, self.output_dim)
        if table.shape not in (shape, (1, *shape)):
            raise TabtrainError(
                f"{self.label} expects weights of shape {shape}, but got {table.shape}. Give a row "
                "for each whole number."
            )
        return table.reshape(shape)

    def build(self, input_shape: Shape) -> None:
        shape = self.input_dim, self.output_dim
        self.embeddings = self.add_weight(
            shape,
            self.embeddings_initializer,
            regularizer=self.embeddings_regularizer,
            name="embeddings",
        )
        if self._given is not None:
            self.embeddings.assign(self._given)
            self._given = None

    def compute_mask(self, inputs: Tensor, mask: Array | None = None) -> Array | None:
        return inputs.data != 0 if self.mask_zero else None

    def call(self, inputs: Tensor) -> Tensor:
        given, table = inputs.data, self.embeddings.data
        wrong = (given != np.floor(given)) | (given < 0) | (given >= self.input_dim)
        if wrong.any():
            raise TabtrainError(
                f"{self.label} expects whole numbers from 0 to {self.input_dim - 1}, but got "
                f"{given[wrong][0]:g}."
            )
        indices = given.astype(np.intp)

        def backward(gradient: Array) -> tuple[Array]:
            if traced(table) is not None:
                np.add.at(whole := np.zeros_like(table), indices, gradient)
                return (whole,)
            cells = indices[..., None] * self.output_dim + np.arange(self.output_dim)
            total = np.zeros(table.size, table.dtype)
            np.add.at(total, cells.ravel(), gradient.ravel())  # quick only along one axis
            return (total.reshape(table.shape),)

        return record(table.take(indices, 0), (self.embeddings,), backward)
