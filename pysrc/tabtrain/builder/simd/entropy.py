"""The rules of `core/logits.py` for class numbers, each as one call where numpy takes several."""

from tabtrain.builder.simd.extension import (
    C_ORDER,
    DATA,
    NDIM,
    SCRATCH,
    SHAPE,
    are_floats,
    are_indices,
    field,
    float_vector,
    is_float,
    kernel,
    new_array,
    require,
    static,
)
from tabtrain.builder.simd.loops import LOOPS, constant
from tabtrain.builder.simd.wat import add, along, at, for_range, let, let_vectors, when

METHODS = ["_shifted", "_totals", "_class_losses", "_class_gradient"]
_CLASS = f"(i32.load {at('%targets_data', '%row', '#4')})"


def _require_matrix(name: str) -> str:
    return require(are_floats(f"%{name}", f"#{C_ORDER}"), f"(i32.eq {field(f'%{name}', NDIM)} #2)")


def _new_result(ndim: int, shape: str) -> str:
    made = let(result=new_array(f"#{ndim}", shape)) + when("(i32.eqz %result)", "(return #0)")
    return made + let(out=field("%result", DATA))


def _start(matrix: str) -> str:
    """Checks a matrix of (classes, rows), and the `totals` and `targets` of its rows."""
    return "".join(
        (
            _require_matrix(matrix),
            let(classes=field(f"%{matrix}", SHAPE, 0), rows=field(f"%{matrix}", SHAPE, 1)),
            require(are_floats("%totals", f"#{C_ORDER}"), f"(i32.eq {field('%totals', NDIM)} #1)"),
            require(are_indices("%targets")),
            require(*(f"(i32.eq {field(x, SHAPE, 0)} %rows)" for x in ("%totals", "%targets"))),
            let(**{f"{x}_data": field(f"%{x}", DATA) for x in (matrix, "totals", "targets")}),
            for_range("row", "%rows", 1, require(f"(i32.lt_u {_CLASS} %classes)")),
            let(line="(i32.mul %rows #4)"),
        )
    )


def _true_place(data: str) -> str:
    return at(at(data, _CLASS, "%line"), "%row", "#4")


def _shifted() -> str:
    logit = f"(v128.load32_splat {add('%source', '%j')})"
    larger = let_vectors(b_values=logit, a_values=LOOPS["maximum"][1])
    store = f"(v128.store32_lane 0 {at('%out', '%j', '%rows')} (f32x4.sub {logit} %a_values))"
    one_row = (
        let_vectors(a_values="(v128.load32_splat %source)"),
        for_range("j", "%line", 4, larger),
        for_range("j", "%line", 4, store),
        let(source=add("%source", "%line"), out=add("%out", "#4")),
    )
    return kernel(
        "_shifted",
        "logits",
        _require_matrix("logits"),
        let(rows=field("%logits", SHAPE, 0), classes=field("%logits", SHAPE, 1)),
        require("%classes"),
        f"(i32.store {static(SCRATCH)} %classes) (i32.store {static(SCRATCH + 4)} %rows)",
        _new_result(2, static(SCRATCH)),
        let(source=field("%logits", DATA), line="(i32.mul %classes #4)"),
        for_range("row", "%rows", 1, *one_row),
        "%result",
    )


def _totals() -> str:
    def total(load: str, store: str) -> str:
        term = f"({load} {at(add('%data', '%i'), '%k', '%line')})"
        return (
            let_vectors(total=constant(0))
            + for_range("k", "%classes", 1, let_vectors(total=f"(f32x4.add %total {term})"))
            + f"({store} {add('%out', '%i')} %total)"
        )

    return kernel(
        "_totals",
        "exps",
        _require_matrix("exps"),
        let(classes=field("%exps", SHAPE, 0), rows=field("%exps", SHAPE, 1)),
        require("(i32.gt_s %rows #1)"),  # numpy sums a single row in another order
        _new_result(1, add(field("%exps", SHAPE), "#4")),
        let(data=field("%exps", DATA), line="(i32.mul %rows #4)"),
        along("%line", total),
        "%result",
    )


def _class_losses() -> str:
    log = f"(call $logf (f32.load {at('%totals_data', '%row', '#4')}))"
    loss = f"(f32.sub {log} (f32.load {_true_place('%shifted_data')}))"
    return kernel(
        "_class_losses",
        "shifted totals targets",
        _start("shifted"),
        _new_result(1, field("%totals", SHAPE)),
        for_range("row", "%rows", 1, f"(f32.store {at('%out', '%row', '#4')} {loss})"),
        "%result",
    )


def _class_gradient() -> str:
    def scale(load: str, store: str) -> str:
        share = let_vectors(share=f"(f32x4.div %factors ({load} {add('%totals_data', '%i')}))")
        value = f"(f32x4.mul ({load} {add('%exps_data', '%place')}) %share)"
        one_class = let(place=at("%i", "%k", "%line")), f"({store} {add('%out', '%place')} {value})"
        return share + for_range("k", "%classes", 1, *one_class)

    lowered = "(v128.store32_lane 0 %place (f32x4.sub (v128.load32_splat %place) %factors))"
    return kernel(
        "_class_gradient",
        "exps totals targets factor",
        _start("exps"),
        require(is_float("%factor")),
        _new_result(2, field("%exps", SHAPE)),
        let_vectors(factors=float_vector("%factor")),
        along("%line", scale),
        for_range("row", "%rows", 1, let(place=_true_place("%out")), lowered),
        "%result",
    )


def functions() -> list[str]:
    return [_shifted(), _totals(), _class_losses(), _class_gradient()]
