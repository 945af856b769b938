"""The one matrix product (GEMM) that everything else calls."""

from functools import lru_cache
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.kernels import with_kernel


@with_kernel  # the browser's numpy has no BLAS
def matmul(left: Array, right: Array, bias: Array | None = None, /) -> Array:
    """left @ right, plus a bias row if given, as a new array. Stacks of matrices broadcast."""
    product: Array = left @ right
    if bias is not None:
        product += bias
    return product


@lru_cache(maxsize=16)
def _row_of_ones(count: int, dtype: np.dtype[Any]) -> Array:
    return np.ones((1, count), dtype)


@with_kernel
def column_sums(matrix: Array) -> Array:
    """By a product, which is several times quicker than numpy's sum in the browser."""
    if len(matrix) > 1:
        matrix = matmul(_row_of_ones(len(matrix), matrix.dtype), matrix)
    sums: Array = matrix[0]
    return sums
