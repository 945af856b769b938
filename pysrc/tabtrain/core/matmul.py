"""The one matrix product (GEMM) that everything else calls."""

import sys
from functools import lru_cache
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array

if sys.platform == "emscripten":
    # The browser's numpy has no BLAS. tabtrain.builder.simd generates this module.
    from tabtrain_simd import product as _simd_product
else:
    _simd_product = None


def matmul(left: Array, right: Array, bias: Array | None = None) -> Array:
    """left @ right, plus a bias row if given, as a new array. Stacks of matrices broadcast."""
    # The kernel declines, with None, all but float32 matrices of matching shapes.
    product: Array | None = _simd_product and _simd_product(left, right, bias)
    if product is None:
        product = left @ right
        if bias is not None:
            product += bias
    return product


@lru_cache(maxsize=16)
def _row_of_ones(count: int, dtype: np.dtype[Any]) -> Array:
    return np.ones((1, count), dtype)


def column_sums(matrix: Array) -> Array:
    """By a product, which is several times quicker than numpy's sum in the browser."""
    if len(matrix) > 1:
        matrix = matmul(_row_of_ones(len(matrix), matrix.dtype), matrix)
    sums: Array = matrix[0]
    return sums
