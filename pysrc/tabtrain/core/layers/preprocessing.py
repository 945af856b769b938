"""Layers that prepare numbers for a network, and that training does not change."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array, as_array, require_finite, to_floats
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, shape_text
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError

_LEAST_DEVIATION = 1e-7  # so that a constant feature is not divided by zero


class Masking(Layer):
    """Marks as padding each step whose features all equal mask_value, and makes it zeros."""

    input_spec = (None, ..., "features")

    def __init__(self, mask_value: float = 0.0, **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        value = to_floats(mask_value, float, "mask_value")
        if value.shape or not np.isfinite(value):
            raise TabtrainError(f"Expected mask_value to be a finite number: got {mask_value!r}.")
        self.mask_value = float(value)

    def compute_mask(self, inputs: Tensor, mask: Array | None = None) -> Array:
        return as_array((inputs.data != self.mask_value).any(axis=-1))

    def call(self, inputs: Tensor) -> Tensor:
        kept = self.compute_mask(inputs)[..., None].astype(inputs.dtype)
        return record(inputs.data * kept, (inputs,), lambda g: (g * kept,))


class Normalization(Layer):
    """Turns inputs into z-scores, by a mean and variance that are given, or that `adapt` finds.

    Each place along `axis` has its own. With axis=None, all values share one.

    >>> import tabtrain as tt
    >>> layer = tt.Normalization()
    >>> layer.adapt([[0, 10], [2, 30]])
    >>> layer([[3, 20]])
    tensor([[2., 0.]])
    """

    supports_masking = True
    # Given ones are arrays, which are saved as arguments. Otherwise `build` makes variables.
    mean: Array | Tensor
    variance: Array | Tensor

    def __init__(
        self,
        axis: int | Sequence[int] | None = -1,
        mean: object = None,
        variance: object = None,
        invert: bool = False,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        axes = np.atleast_1d([] if axis is None else axis)
        if axes.ndim > 1 or (axes.size and axes.dtype.kind != "i"):
            raise TabtrainError(f"{self.label} expects whole numbers as axis, but got {axis!r}.")
        self.axis, self.invert = tuple(axes.tolist()), bool(invert)
        self._is_given = mean is not None or variance is not None
        if self._is_given:
            pair = [to_floats(each, float, "the mean and variance") for each in (mean, variance)]
            is_sound = pair[0].shape == pair[1].shape and np.isfinite(pair).all()
            if not is_sound or (pair[1] < 0).any():
                raise TabtrainError(
                    f"{self.label} expects a finite mean and a variance of at least 0, in one "
                    f"shape, but got {mean!r} and {variance!r}. Give both, or call adapt(data)."
                )
            self.mean, self.variance = pair

    def build(self, input_shape: Shape) -> None:
        rank = len(input_shape)
        self._kept = sorted({axis % rank for axis in self.axis})
        shape = tuple(input_shape[axis] for axis in self._kept)
        if None in shape or not all(0 < abs(axis) < rank for axis in self.axis):
            raise TabtrainError(
                f"{self.label} expects axes of a fixed size within {shape_text(input_shape)}, but "
                f"got axis={self.axis}. For one mean of all values, pass axis=None."
            )
        if self._kept == [rank - 1]:
            self.input_spec = (None, ..., *shape)
        elif self._kept:
            sizes = (size if at in self._kept else "size" for at, size in enumerate(input_shape))
            self.input_spec = tuple(sizes)
        self._shape = tuple(
            input_shape[axis] if axis in self._kept else 1
            for axis in range(min(self._kept, default=rank), rank)
        )
        if not self._is_given:
            self.mean = self.add_weight(shape, "zeros", trainable=False, name="mean")
            self.variance = self.add_weight(shape, "ones", trainable=False, name="variance")
            self.add_weight((), "zeros", trainable=False, name="count")  # unused, as in Keras
            return
        try:
            self.mean, self.variance = (
                np.broadcast_to(e, shape) for e in (self.mean, self.variance)
            )
        except ValueError:
            raise TabtrainError(
                f"{self.label} expects a mean and variance of shape {shape}, but got "
                f"{self.mean.shape}."
            ) from None

    def adapt(self, data: object) -> None:
        """Take the mean and variance from these rows. Give it the training rows only."""
        if self._is_given:
            raise TabtrainError(f"{self.label} was given its mean and variance, so cannot adapt.")
        rows = to_floats(data, float, "the data to adapt to")
        rows = rows.reshape(-1, 1) if rows.ndim < 2 else rows
        if not rows.size:
            raise TabtrainError(f"Expected rows to adapt to, but got shape {rows.shape}.")
        require_finite(rows, "data to adapt to")
        self(rows[:1])  # which builds it, or checks the shape
        kept = {axis % rows.ndim for axis in self.axis}
        others = tuple(axis for axis in range(rows.ndim) if axis not in kept)
        self.set_weights([rows.mean(others), rows.var(others), 0])

    def mean_and_deviation(self, dtype: DTypeLike) -> tuple[Array, Array]:
        """In a shape that broadcasts against the inputs."""
        mean, variance = (
            as_array(each, dtype).reshape(self._shape) for each in (self.mean, self.variance)
        )
        return mean, np.maximum(np.sqrt(variance), _LEAST_DEVIATION)

    def call(self, inputs: Tensor) -> Tensor:
        mean, deviation = self.mean_and_deviation(inputs.dtype)
        if self.invert:
            return record(inputs.data * deviation + mean, (inputs,), lambda g: (g * deviation,))
        return record((inputs.data - mean) / deviation, (inputs,), lambda g: (g / deviation,))
