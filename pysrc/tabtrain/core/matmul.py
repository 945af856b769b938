"""The one matrix product that everything else calls."""

import sys

from tabtrain.core.arrays import Array

if sys.platform == "emscripten":
    # The browser's numpy has no BLAS. tabtrain.builder.simd generates this module.
    from tabtrain_simd import product as _simd_product
else:
    _simd_product = None


def matmul(left: Array, right: Array, bias: Array | None = None) -> Array:
    """left @ right, plus a bias row if given, as a new array."""
    # The kernel declines, with None, all but float32 matrices of matching shapes.
    product: Array | None = _simd_product and _simd_product(left, right, bias)
    if product is None:
        product = left @ right
        if bias is not None:
            product += bias
    return product
