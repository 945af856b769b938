"""Encodes columns as features in one pass, where numpy takes up to six, a value at a time.

A ramp is a value that is standardized and then clipped. An indicator is a one-hot column.
"""

from tabtrain.builder.simd.extension import method, size_of
from tabtrain.builder.simd.wat import add, at, for_range, let, let_vectors, when

# pmax and pmin keep their first operand if it is NaN.
_RAMP = "(f64x2.pmin (f64x2.pmax (f64x2.div (f64x2.sub %cells %center) %scale) %low) %high)"
_INDICATOR = "(v128.and (f64x2.eq %cells %level) (v128.const f64x2 1 1))"


def _in_place(name: str, parameters: str, formula: str, maybe_nan: str) -> str:
    def feature(load: str) -> str:
        found = let_vectors(cells=f"({load} %place)", value=formula)
        return f"{found} (v128.bitselect %value %fill (f64x2.eq {maybe_nan} {maybe_nan}))"

    loads = {
        parameter: f"(v128.load64_splat {at('%parameters', '%features', f'#{8 * place}')})"
        for place, parameter in enumerate(parameters.split())
    }
    pair = let(place=add("%values", "%i")) + f"(v128.store %place {feature('v128.load')})"
    one_feature = (
        let_vectors(**loads),
        for_range("i", "%paired", 16, pair),
        when(
            "(i32.and %rows #1)",
            let(place=add("%values", "%paired")),
            f"(v128.store64_lane 0 %place {feature('v128.load64_splat')})",
        ),
        let(values=at("%values", "%rows", "#8"), parameters=add("%parameters", "#8")),
    )
    return method(
        name,
        "values parameters",
        let(features=size_of(0), rows=size_of(0, 1), paired="(i32.mul (i32.and %rows #-2) #8)"),
        for_range("feature", "%features", 1, *one_feature),
    )


def functions() -> list[str]:
    """apply_ramps(values, parameters) and apply_indicators(values, parameters) check nothing.

    Both are contiguous float64, in shapes (features, rows) and (parameters, features). The
    parameters are those of `Ramps` or `Indicators`, in order. The values are changed in place.
    """
    return [
        _in_place("apply_ramps", "center scale low high fill", _RAMP, "%value"),
        _in_place("apply_indicators", "level fill", _INDICATOR, "%cells"),
    ]
