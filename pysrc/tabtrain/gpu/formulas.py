"""Each ufunc that can be traced, in WGSL. The operands have been cast to one type."""

import math

import numpy as np

TYPES = {"b": "bool", "i": "i32", "u": "u32", "f": "f32"}
FLOAT_ONLY = {
    "divide": "divide({0}, {1})",
    "reciprocal": "1.0 / {0}",
    "sqrt": "sqrt({0})",
    "exp": "exp({0})",
    "expm1": "expm1({0})",
    "log": "logarithm({0})",
    "log2": "log2({0})",
    "log10": f"logarithm({{0}}) * {1 / math.log(10)}",
    "log1p": "log1p({0})",
    "logaddexp": "max({0}, {1}) + log1p(exp(-abs({0} - {1})))",
    "power": "power({0}, {1})",
    "tanh": "hyperbolic({0})",
    "sin": "sine({0}, 0.0)",
    "cos": "sine({0}, 0.5)",
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "trunc": "trunc({0})",
    "rint": "round({0})",
    "isnan": "is_nan({0})",
    "isfinite": "(bitcast<u32>({0}) & 0x7fffffffu) < 0x7f800000u",
}
LOGICAL = {
    "logical_and": "{0} & {1}",
    "logical_or": "{0} | {1}",
    "logical_xor": "{0} != {1}",
    "logical_not": "!{0}",
}
_ORDERINGS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_RELATIONS = _ORDERINGS | {"equal": "==", "not_equal": "!="}
COMPARISONS = {*_RELATIONS, "isnan", "isfinite"}
FORMULAS = {
    **FLOAT_ONLY,
    **LOGICAL,
    **{name: f"({{0}} {sign} {{1}})" for name, sign in _RELATIONS.items()},
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "negative": "-{0}",
    "positive": "{0}",
    "square": "{0} * {0}",
    "absolute": "abs({0})",
    "sign": "sign({0})",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "invert": "~{0}",
}
# What numpy means by these on booleans.
_ON_BOOLEANS = {
    **dict.fromkeys(("add", "maximum"), "{0} | {1}"),
    **dict.fromkeys(("multiply", "minimum"), "{0} & {1}"),
    **{name: f"(u32({{0}}) {sign} u32({{1}}))" for name, sign in _ORDERINGS.items()},
    "invert": "!{0}",
}
# WGSL's own would drop a NaN, and so hide it from the check for divergence.
_ON_FLOATS = {"maximum": "larger({0}, {1})", "minimum": "-larger(-{0}, -{1})"}
# What a reduction starts from, for each kind.
IDENTITIES: dict[str, dict[str, float]] = {
    "add": dict.fromkeys("iuf", 0),
    "multiply": dict.fromkeys("iuf", 1),
    "maximum": {"i": np.iinfo("i4").min, "u": 0, "f": -math.inf},
    "minimum": {"i": np.iinfo("i4").max, "u": np.iinfo("u4").max, "f": math.inf},
}

# Functions that WGSL lacks, or lets a GPU work out too roughly. Each calls only later ones.
_LIBRARY = {
    # A GPU multiplies by the reciprocal, and 6 / 3 could then be rounded down to 1.
    "divide": """fn divide(x: f32, y: f32) -> f32 {
  let whole = round(x / y);
  return select(x / y, whole, whole * y == x);
}""",
    "larger": """fn larger(x: f32, y: f32) -> f32 {
  return select(select(max(x, y), y, is_nan(y)), x, is_nan(x));
}""",
    # By the bits, since a shader's compiler may assume that every float is finite.
    "is_nan": """fn is_nan(x: f32) -> bool {
  return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}""",
    "hyperbolic": """fn hyperbolic(x: f32) -> f32 {
  let e = expm1(-2.0 * abs(x));
  return select(-e, e, x < 0.0) / (e + 2.0);
}""",
    # Near 1 a GPU's own may even have the wrong sign.
    "logarithm": """fn logarithm(x: f32) -> f32 {
  return select(log(x), log1p(x - 1.0), abs(x - 1.0) < 0.02);
}""",
    "expm1": """fn expm1(x: f32) -> f32 {
  return select(exp(x) - 1.0, x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x / 24.0))), abs(x) < 0.05);
}""",
    "log1p": """fn log1p(x: f32) -> f32 {
  return select(log(1.0 + x), x * (1.0 - x * (0.5 - x * (1.0 / 3.0 - x * 0.25))), abs(x) < 0.02);
}""",
    "power": """fn power(x: f32, y: f32) -> f32 {
  if (y == 0.0) { return 1.0; }
  if (x == 0.0 && y > 0.0) { return 0.0; }
  let size = pow(select(x, abs(x), y == trunc(y)), y);
  return select(size, -size, x < 0.0 && abs(y % 2.0) == 1.0);
}""",
    # sin(x + shift * pi), by Taylor's series about the nearest multiple of pi.
    "sine": """fn sine(x: f32, shift: f32) -> f32 {
  let turns = round(x * 0.318309886 + shift);
  let r = fma(shift - turns, 0.000967653590, fma(shift - turns, 3.140625, x));
  let s = r * r;
  let tail = 1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0));
  let y = r * (1.0 - s / 6.0 * (1.0 - s / 20.0 * tail));
  return select(y, -y, (i32(turns) & 1) == 1);
}""",
}


def formula(name: str, kind: str) -> str:
    """For operands of this kind."""
    return {"b": _ON_BOOLEANS, "f": _ON_FLOATS}.get(kind, {}).get(name) or FORMULAS[name]


def with_library(text: str) -> str:
    """With the functions that it calls."""
    for name, code in _LIBRARY.items():
        if f"{name}(" in text:
            text = f"{code}\n{text}"
    return text
