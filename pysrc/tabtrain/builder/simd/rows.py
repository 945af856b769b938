"""Picks a batch's rows. The browser's numpy calls out of WebAssembly to copy each one."""

from tabtrain.builder.simd.extension import (
    C_ORDER,
    DATA,
    NDIM,
    SCRATCH,
    SHAPE,
    are_floats,
    are_indices,
    field,
    item_type,
    kernel,
    new_array,
    require,
    static,
)
from tabtrain.builder.simd.wat import add, along, at, for_range, let, when

METHODS = ["take_rows"]


def functions() -> list[str]:
    row = f"(i32.load {at('%places', '%k', '#4')})"
    side = f"(i32.load {at(field('%values', SHAPE), '%axis', '#4')})"
    keep_side = f"(i32.store {at(static(SCRATCH), '%axis', '#4')} {side})"

    def copy(load: str, store: str) -> str:
        return f"({store} {add('%out', '%i')} ({load} {add('%source', '%i')}))"

    one_row = (
        let(source=at("%data", row, "%line")),
        along("%line", copy),
        let(out=add("%out", "%line")),
    )
    take_rows = kernel(
        "take_rows",
        "values rows",
        require(f"(i32.or {are_floats('%values', f'#{C_ORDER}')} {are_indices('%values')})"),
        require(are_indices("%rows")),
        let(places=field("%rows", DATA), taken=field("%rows", SHAPE, 0), line="#4"),
        for_range("k", "%taken", 1, require(f"(i32.lt_u {row} {field('%values', SHAPE, 0)})")),
        let(axes=field("%values", NDIM), data=field("%values", DATA)),
        for_range("axis", "%axes", 1, keep_side, let(line=f"(i32.mul %line {side})"), start="#1"),
        f"(i32.store {static(SCRATCH)} %taken)",
        let(result=new_array("%axes", static(SCRATCH), items=item_type("%values"))),
        when("%result", let(out=field("%result", DATA)), for_range("k", "%taken", 1, *one_row)),
        "%result",
    )
    return [take_rows]
