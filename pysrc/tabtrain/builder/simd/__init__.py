"""Generates tabtrain_simd, which gives the browser's numpy the vector code that it has natively."""

from tabtrain.builder.simd import features, loops, product, spans, trees
from tabtrain.builder.simd.extension import extension


def simd_module() -> bytes:
    functions = [
        text for each in (product, trees, features, spans, loops) for text in each.functions()
    ]
    methods = ["product", "add_trees", "apply_ramps", "apply_indicators", "pack_spans", "gather"]
    return extension("tabtrain_simd", methods, list(loops.LOOPS), functions, product.END)
