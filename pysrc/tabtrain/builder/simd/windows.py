"""Walks over every place of every window, for `core/layers/walks.py`.

Each kernel is a nest of loops around one run of floats that lie side by side. It steps through two
layouts at once: that of the inputs, and that of the patches or outputs. A `plan` holds whether the
arrays are in Fortran's order, the bytes in a run, and then each loop's count and two steps.
"""

from collections.abc import Callable

from tabtrain.builder.simd.extension import (
    C_ORDER,
    DATA,
    F_ORDER,
    are_floats,
    are_indices,
    field,
    kernel,
    require,
)
from tabtrain.builder.simd.loops import LOOPS
from tabtrain.builder.simd.wat import add, along, for_range, let, let_vectors
from tabtrain.core.layers.walks import DEPTH

METHODS = ["im2col", "col2im", "pool_maxima", "pool_gradient"]


def _walk(name: str, inputs: str, others: str, step: Callable[..., str]) -> str:
    """step(read, write) is given functions of an array's name. The last array is the result."""
    layouts = dict.fromkeys(inputs.split(), 0) | dict.fromkeys(others.split(), 1)

    def body(load: str, store: str) -> str:
        def place(array: str) -> str:
            return add(f"%{array}_run", "%i")

        return step(lambda x: f"({load} {place(x)})", lambda x, y: f"({store} {place(x)} {y})")

    loops = let(**{f"{x}_run": add(f"%{x}_data", f"%at{DEPTH}_{k}") for x, k in layouts.items()})
    loops += along("%run", body)
    numbers = {"run": field("%table", 4)}
    for depth in range(DEPTH, 0, -1):
        names = f"count{depth}", f"step{depth}_0", f"step{depth}_1"
        numbers |= {x: field("%table", 12 * depth + 4 * k - 4) for k, x in enumerate(names)}
        outer = {f"at{depth}_{k}": f"%at{depth - 1}_{k}" if depth > 1 else "#0" for k in (0, 1)}
        advance = {f"at{depth}_{k}": add(f"%at{depth}_{k}", f"%step{depth}_{k}") for k in (0, 1)}
        loops = let(**outer) + for_range(f"i{depth}", f"%count{depth}", 1, loops, let(**advance))
    return kernel(
        name,
        f"plan {' '.join(layouts)}",
        require(are_indices("%plan")),
        let(table=field("%plan", DATA)),
        let(order=f"(select #{F_ORDER} #{C_ORDER} {field('%table', 0)})"),
        require(*(are_floats(f"%{each}", "%order") for each in layouts)),
        let(**numbers, **{f"{each}_data": field(f"%{each}", DATA) for each in layouts}),
        loops,
        "(call $Py_NewRef %plan)",
    )


def _ufunc(name: str, *operands: str) -> str:
    names, formula = LOOPS[name]
    values = {f"{each}_values": value for each, value in zip(names, operands, strict=True)}
    return let_vectors(**values) + formula


def _pass_gradient(read: Callable[[str], str], write: Callable[[str, str], str]) -> str:
    """What is `left` of a window's gradient goes to the first place that holds the largest."""
    is_largest = f"(f32x4.eq {read('largest')} {read('values')})"
    return (
        let_vectors(share=f"(v128.and {read('left')} {is_largest})")
        + write("total", f"(f32x4.add {read('total')} %share)")
        + write("left", f"(v128.xor {read('left')} %share)")
    )


def functions() -> list[str]:
    """They trust the plan to fit the arrays, and give it back unless they decline."""
    return [
        _walk("im2col", "values", "patches", lambda read, write: write("patches", read("values"))),
        _walk(
            "col2im",
            "total",
            "patches",
            lambda read, write: write("total", f"(f32x4.add {read('total')} {read('patches')})"),
        ),
        _walk(
            "pool_maxima",
            "values",
            "largest",
            lambda read, write: write(
                "largest", _ufunc("maximum", read("largest"), read("values"))
            ),
        ),
        _walk("pool_gradient", "values total", "largest left", _pass_gradient),
    ]
