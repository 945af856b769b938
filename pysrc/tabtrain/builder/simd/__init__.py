"""Generates tabtrain_simd, which gives the browser's numpy the vector code that it has natively."""

from tabtrain.builder.simd import (
    entropy,
    features,
    fused,
    loops,
    product,
    rounded,
    rows,
    spans,
    trees,
    windows,
)
from tabtrain.builder.simd.extension import extension


def simd_module() -> bytes:
    parts = product, trees, features, spans, loops, fused, entropy, windows, rows, rounded
    functions = [text for each in parts for text in each.functions()]
    methods = [
        "matmul",
        "column_sums",
        "add_trees",
        "apply_ramps",
        "apply_indicators",
        "pack_spans",
        "gather",
    ]
    methods += [rule.__name__ for rule in fused.RULES]
    methods += entropy.METHODS + windows.METHODS + rows.METHODS + rounded.METHODS
    return extension("tabtrain_simd", methods, list(loops.LOOPS), functions, product.END)
