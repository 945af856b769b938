"""Layers that standardize values to mean 0 and variance 1, then learn a scale and a shift.

Ioffe and Szegedy (2015), "Batch Normalization: Accelerating Deep Network Training by Reducing
Internal Covariate Shift", and Ba et al. (2016), "Layer Normalization".
"""

from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_fraction
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.windows import Order
from tabtrain.core.matmul import column_sums
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


def _column_means(matrix: Array) -> Array:
    return column_sums(matrix) / len(matrix)


def _standardized(matrix: Tensor, epsilon: float) -> tuple[Tensor, Array, Array]:
    """Each column as z-scores, with the means and the variances."""
    mean = _column_means(matrix.data)
    standard = matrix.data - mean
    variance = _column_means(standard * standard)
    inverse_std = 1 / np.sqrt(variance + epsilon)
    standard *= inverse_std

    def backward(gradient: Array) -> tuple[Array]:
        # Moving one value also moves the mean and the variance, hence these two terms.
        d_inputs = gradient - standard * _column_means(gradient * standard)
        d_inputs -= _column_means(gradient)
        d_inputs *= inverse_std
        return (d_inputs,)

    return record(standard, (matrix,), backward), mean, variance


def _affine(matrix: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """matrix * scale + shift, for each column."""
    x = matrix.data
    y = x * scale.data
    y += shift.data
    return record(
        y,
        (matrix, scale, shift),
        lambda g: (
            g * scale.data if matrix.tracked else None,
            column_sums(g * x) if scale.tracked else None,
            column_sums(g) if shift.tracked else None,
        ),
    )


def _reshaped(values: Tensor, shape: tuple[int, ...], order: Order) -> Tensor:
    return record(
        values.data.reshape(shape, order=order),
        (values,),
        lambda g: (g.reshape(values.shape, order=order),),
    )


class Normalization(Layer):
    input_spec: Shape = (None, ..., "features")
    gamma: Tensor  # the scale, and without `scale`, constant ones
    beta: Tensor  # the shift, and without `center`, constant zeros

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        if not epsilon > 0:
            raise TabtrainError(f"Expected epsilon to be above 0, but got {epsilon!r}.")
        self.axis, self.epsilon = axis, float(epsilon)
        self.center, self.scale = bool(center), bool(scale)

    def build(self, input_shape: Shape) -> None:
        if self.axis not in (-1, len(input_shape) - 1):
            raise TabtrainError(f"{self.label} works on the last axis, but got axis={self.axis}.")
        shape = input_shape[-1:]
        self.input_spec = (None, ..., *shape)
        self.gamma = self._weight_or_constant(self.scale, shape, "ones", "gamma")
        self.beta = self._weight_or_constant(self.center, shape, "zeros", "beta")

    def _weight_or_constant(
        self, is_wanted: bool, shape: Shape, initializer: str, name: str
    ) -> Tensor:
        weight = self.add_weight(shape, initializer, name=name)
        return weight if is_wanted else Tensor(self._own_weights.pop().data)

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        order: Order = "F" if np.isfortran(inputs.data) else "C"  # as it lies, so nothing is copied
        matrix = _reshaped(inputs, (-1, inputs.shape[-1]), order)
        return _reshaped(self._call_on_matrix(matrix, training), inputs.shape, order)

    def _call_on_matrix(self, matrix: Tensor, training: bool) -> Tensor:
        raise NotImplementedError


class BatchNormalization(Normalization):
    """Standardizes each channel over the batch while training, and by running averages after.

    A frozen one always uses its running averages, and leaves them as they are.
    """

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(axis, epsilon, center, scale, **options)
        self.momentum = require_fraction(momentum, "momentum")

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.moving_mean = self.add_weight(
            input_shape[-1:], "zeros", trainable=False, name="moving_mean"
        )
        self.moving_variance = self.add_weight(
            input_shape[-1:], "ones", trainable=False, name="moving_variance"
        )

    def scale_and_shift(self) -> tuple[Tensor, Tensor]:
        """Outside training, all that it does is inputs * scale + shift."""
        scale = self.gamma / np.sqrt(self.moving_variance.data + self.epsilon)
        return scale, self.beta - scale * self.moving_mean.numpy()

    def _call_on_matrix(self, matrix: Tensor, training: bool) -> Tensor:
        if not (training and self.trainable):
            return _affine(matrix, *self.scale_and_shift())
        standard, mean, variance = _standardized(matrix, self.epsilon)
        for average, latest in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.data += (latest - average.data) * (1 - self.momentum)
        return _affine(standard, self.gamma, self.beta)


class LayerNormalization(Normalization):
    """Standardizes along the last axis, so that no row depends on the others."""

    def _call_on_matrix(self, matrix: Tensor, training: bool) -> Tensor:
        standard, _, _ = _standardized(matrix.T, self.epsilon)
        return _affine(standard.T, self.gamma, self.beta)
