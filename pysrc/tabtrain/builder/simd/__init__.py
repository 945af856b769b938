"""Generates tabtrain_simd, which gives the browser's numpy the vector code that it has natively."""

from tabtrain.builder.simd import loops, product, trees
from tabtrain.builder.simd.extension import extension


def simd_module() -> bytes:
    functions = [*product.functions(), *trees.functions(), *loops.functions()]
    return extension(
        "tabtrain_simd", ["product", "add_trees"], list(loops.LOOPS), functions, product.END
    )
