"""Layers that standardize values to mean 0 and variance 1, then learn a scale and a shift.

Ioffe and Szegedy (2015), "Batch Normalization: Accelerating Deep Network Training by Reducing
Internal Covariate Shift", and Ba et al. (2016), "Layer Normalization".
"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_fraction, traced
from tabtrain.core.layers.base import Layer, LayerOptions, Shape
from tabtrain.core.layers.windows import Order
from tabtrain.core.matmul import column_sums
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError


def _standardized(
    matrix: Tensor, epsilon: float, counted: Array | None = None
) -> tuple[Tensor, Array, Array]:
    """Each column as z-scores, with the means and the variances.

    If only some rows are to count in those, `counted` is a column of 1 for them and 0 for others.
    """
    count = len(matrix) if counted is None else np.maximum(counted.sum(), 1)

    def of_counted(values: Array) -> Array:
        return values if counted is None else values * counted

    mean = column_sums(of_counted(matrix.data)) / count
    standard = matrix.data - mean
    variance = column_sums(of_counted(standard * standard)) / count
    inverse_std = 1 / np.sqrt(variance + epsilon)
    standard *= inverse_std

    def backward(gradient: Array) -> tuple[Array]:
        # Moving one value also moves the mean and the variance, hence these two terms.
        d_inputs = gradient - of_counted(standard * (column_sums(gradient * standard) / count))
        d_inputs -= of_counted(column_sums(gradient) / count)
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


class _LearnedNormalization(Layer):
    supports_masking = True
    input_spec: Shape = (None, ..., "features")
    gamma: Tensor  # the scale, and without `scale`, constant ones
    beta: Tensor  # the shift, and without `center`, constant zeros

    def __init__(
        self,
        axis: int | Sequence[int] = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        if not epsilon > 0:
            raise TabtrainError(f"Expected epsilon to be above 0, but got {epsilon!r}.")
        self.axis = axis[0] if isinstance(axis, Sequence) and len(axis) == 1 else axis
        self.epsilon = float(epsilon)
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

    def call(self, inputs: Tensor, training: bool = False, mask: Array | None = None) -> Tensor:
        is_fortran = traced(inputs.data) is None and np.isfortran(inputs.data)
        order: Order = "F" if is_fortran else "C"  # as it lies, so nothing is copied
        matrix = _reshaped(inputs, (-1, inputs.shape[-1]), order)
        counted = None
        if mask is not None and mask.shape == inputs.shape[:-1]:
            counted = mask.reshape((-1, 1), order=order).astype(inputs.dtype)
        return _reshaped(self._call_on_matrix(matrix, training, counted), inputs.shape, order)

    def _call_on_matrix(self, matrix: Tensor, training: bool, counted: Array | None) -> Tensor:
        raise NotImplementedError


class BatchNormalization(_LearnedNormalization):
    """Standardizes each channel over the batch while training, and by running averages after.

    A frozen one always uses its running averages, and leaves them as they are. Masked steps do not
    count.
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

    def _call_on_matrix(self, matrix: Tensor, training: bool, counted: Array | None) -> Tensor:
        if not (training and self.trainable):
            return _affine(matrix, *self.scale_and_shift())
        standard, mean, variance = _standardized(matrix, self.epsilon, counted)
        for average, latest in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.data += (latest - average.data) * (1 - self.momentum)
        return _affine(standard, self.gamma, self.beta)


class LayerNormalization(_LearnedNormalization):
    """Standardizes along the last axis, so that no row depends on the others."""

    def _call_on_matrix(self, matrix: Tensor, training: bool, counted: Array | None) -> Tensor:
        standard, _, _ = _standardized(matrix.T, self.epsilon)
        return _affine(standard.T, self.gamma, self.beta)
