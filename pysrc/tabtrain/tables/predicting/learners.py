"""Fitted learners. Each maps features of shape (features, rows) to outputs of (rows, outputs)."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabtrain.core.activations import ACTIVATIONS
from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul

if sys.platform == "emscripten":
    from tabtrain_simd import add_trees as _add_trees  # tabtrain.builder.simd generates it
else:
    _add_trees: Any = None

# The browser's fast product is float32. Elsewhere float64 costs little, and keeps a row's
# prediction from depending on how the matrix library groups it with other rows.
_NETWORK_FLOAT = np.float32 if sys.platform == "emscripten" else np.float64
_LEAVES_AT_ONCE = 1 << 16
_KERNEL_ROWS = 16  # the SIMD kernel takes this many at once


@dataclass(frozen=True, eq=False)
class DenseLayer:
    kernel: Array  # (inputs, units)
    bias: Array
    activation: str = "linear"

    def activate(self, values: Array) -> Array:
        activation = ACTIVATIONS[self.activation]
        return activation.forward(values) if activation else values


@dataclass(frozen=True, eq=False)
class DenseStack:
    """Dense layers in order. A linear model is a stack of one."""

    layers: tuple[DenseLayer, ...]

    @property
    def cost(self) -> int:
        """Rough nanoseconds a row in the browser."""
        return sum(layer.kernel.size // 16 + 2 * layer.bias.size for layer in self.layers)

    @property
    def weights(self) -> list[Array]:
        """In the order of `Sequential.set_weights`."""
        return [each for layer in self.layers for each in (layer.kernel, layer.bias)]

    def outputs(self, features: Array) -> Array:
        dtype = np.result_type(_NETWORK_FLOAT, self.layers[0].kernel)
        values = features.T.astype(dtype, copy=False)
        for layer in self.layers:
            values = layer.activate(matmul(values, layer.kernel, layer.bias))
        return values


@dataclass(frozen=True, eq=False)
class ObliviousTrees:
    """A sum of symmetric trees, with one split for each level. Its bits are the leaf's number."""

    feature: Array  # (depth, trees)
    threshold: Array  # (depth, trees)
    leaves: Array  # (trees, 2 ** depth, outputs)

    @property
    def cost(self) -> int:
        return int(2 * self.feature.size + len(self.leaves) * (12 + 2 * self.leaves.shape[2]))

    def outputs(self, features: Array) -> Array:
        if _add_trees and self.leaves.dtype == self.threshold.dtype == np.float32:
            return self._outputs_by_kernel(features)
        return self._outputs_by_numpy(features)

    def reached(self, features: Array, trees: slice = slice(None)) -> Array:
        """Each row's leaf, in shape (trees, rows). The features are float32."""
        leaf = np.zeros((len(self.leaves[trees]), features.shape[1]), np.uint8)
        for feature, limit in zip(self.feature[:, trees], self.threshold[:, trees], strict=True):
            leaf += leaf
            leaf += (features.take(feature, axis=0) > limit[:, None]).view(np.uint8)
        return leaf

    def _outputs_by_kernel(self, features: Array) -> Array:
        rows = features.shape[1]
        padded = np.zeros((len(features), rows + -rows % _KERNEL_ROWS), np.float32)
        padded[:, :rows] = features
        total = np.zeros((self.leaves.shape[2], padded.shape[1]))
        feature = np.ascontiguousarray(self.feature, np.int32)
        _add_trees(
            padded, feature, *map(np.ascontiguousarray, (self.threshold, self.leaves)), total
        )
        return total[:, :rows].T

    def _outputs_by_numpy(self, features: Array) -> Array:
        trees, size, width = self.leaves.shape
        values, rows = features.astype(np.float32), features.shape[1]
        total = np.zeros((rows, width))
        step = max(_LEAVES_AT_ONCE // max(rows * width, 1), 1)
        for start in range(0, trees, step):
            some = slice(start, start + step)
            leaves = self.leaves[some]
            places = self.reached(values, some) + np.arange(0, len(leaves) * size, size)[:, None]
            total += leaves.reshape(-1, width).take(places, axis=0).sum(axis=0, dtype=np.float64)
        return total


def as_stack(weights: Array) -> DenseStack:
    """A linear model, from weights whose last row is the intercept."""
    kernel, bias = weights[:-1].astype(np.float64), weights[-1].astype(np.float64)
    return DenseStack((DenseLayer(kernel, bias),))
