"""Inner loops for numpy's float32 ufuncs that take four values at a time.

The browser's numpy takes one. Arithmetic gives the same bits as before, and exp and tanh are
within a few units in the last place, as numpy's vector code is on a desktop.
"""

import math

from tabtrain.builder.simd.extension import field, old_loop
from tabtrain.builder.simd.wat import add, at, each, function, let

_ROUNDER = 1.5 * 2**23  # adding it to a float leaves the nearest integer in the low bits
_LN2_HIGH = 0.693359375  # so few bits that its multiples are exact


def _all(value: float) -> str:
    return f"(v128.const f32x4 {f'{value!r} ' * 4})"


def _op(name: str, left: str, right: str | float) -> str:
    return f"(f32x4.{name} {left} {right if isinstance(right, str) else _all(right)})"


def _split(x: str, low: float, high: float) -> str:
    """Writes exp(x) as 2**vn * (1 + vp), where vp is a Taylor series on a small remainder."""
    series = _all(1 / math.factorial(7))
    for power in range(6, 0, -1):
        series = _op("add", _op("mul", series, "%vr"), 1 / math.factorial(power))
    remainder = _op("sub", "%vx", _op("mul", "%vwhole", _LN2_HIGH))
    return let(
        vx=_op("pmin", _op("pmax", x, low), high),
        vrounded=_op("add", _op("mul", "%vx", 1 / math.log(2)), _ROUNDER),
        vn=f"(i32x4.sub %vrounded {_all(_ROUNDER)})",
        vwhole=_op("sub", "%vrounded", _ROUNDER),
        vr=_op("sub", remainder, _op("mul", "%vwhole", math.log(2) - _LN2_HIGH)),
        vp=_op("mul", series, "%vr"),
    )


def _two_to(power: str) -> str:
    return f"(i32x4.add (i32x4.shl {power} #23) {_all(1.0)})"


# The power of two is applied in halves, so that overflow and underflow come out right.
_EXP = _split("%va", -104, 89) + let(vhalf="(i32x4.shr_s %vn #1)")
_EXP += _op(
    "mul", _op("mul", _op("add", "%vp", 1), _two_to("%vhalf")), _two_to("(i32x4.sub %vn %vhalf)")
)
# tanh(a) = m / (m + 2), where m = exp(2a) - 1 is formed without cancellation.
_TANH = _split(_op("add", "%va", "%va"), -20, 20) + let(vs=_two_to("%vn"))
_TANH += let(vm=_op("add", _op("mul", "%vs", "%vp"), _op("sub", "%vs", 1)))
_TANH += _op("div", "%vm", _op("add", "%vm", 2))
_ONE_IF = {test: f"(v128.and {_op(test, '%va', 0)} {_all(1.0)})" for test in ("gt", "lt")}


def _or_nan(result: str, operand: str) -> str:
    return f"(v128.or {result} {_op('ne', operand, operand)})"


# Each ufunc's operands, and its result from them.
LOOPS = {
    "add": ("ab", _op("add", "%va", "%vb")),
    "subtract": ("ab", _op("sub", "%va", "%vb")),
    "multiply": ("ab", _op("mul", "%va", "%vb")),
    "divide": ("ab", _op("div", "%va", "%vb")),
    "maximum": ("ab", _or_nan(_op("pmax", "%va", "%vb"), "%vb")),
    "minimum": ("ab", _or_nan(_op("pmin", "%va", "%vb"), "%vb")),
    "negative": ("a", "(f32x4.neg %va)"),
    "absolute": ("a", "(f32x4.abs %va)"),
    "sqrt": ("a", "(f32x4.sqrt %va)"),
    "sign": ("a", _or_nan(_op("sub", _ONE_IF["gt"], _ONE_IF["lt"]), "%va")),
    "exp": ("a", _EXP),
    "tanh": ("a", _TANH),
}


def _loop(index: int, name: str) -> str:
    operands, result = LOOPS[name]
    names = [*operands, "out"]
    start = let(count=field("%counts", 0))
    for position, each_name in enumerate(names):
        pointer, step = field("%pointers", 4 * position), field("%steps", 4 * position)
        start += let(**{each_name: pointer, f"{each_name}_step": step})

    def vectors(constant: str) -> str:
        """The bulk of the work, if all is contiguous but for one operand that stays the same."""
        moving = [operand for operand in operands if operand != constant]
        tests = [f"(i32.eq %{each}_step #{0 if each == constant else 4})" for each in names]
        # In a running total, each result is the next one's operand.
        tests += [f"(i32.ge_u (i32.sub (i32.sub %out %{each}) #1) #15)" for each in moving]
        loads = let(**{f"v{each}": f"(v128.load {add(f'%{each}', '%i')})" for each in moving})
        body = each(
            "i", "%bytes", 16, loads, let(vout=result), "(v128.store (i32.add %out %i) %vout)"
        )
        fixed = let(**{f"v{constant}": f"(v128.load32_splat %{constant})"}) if constant else ""
        return f"""(if (i32.eq {add(*tests)} #{len(tests)}) (then {fixed}
            {let(done="(i32.and %count #-4)", bytes="(i32.mul %done #4)")} {body}))"""

    place = {each: at(f"%{each}", "(i32.add %done %i)", f"%{each}_step") for each in names}
    loads = let(**{f"v{each}": f"(v128.load32_splat {place[each]})" for each in operands})
    return function(
        name,
        "pointers counts steps data",
        start,
        # A reduction stays with numpy, whose pairwise sums are more accurate.
        f"""(if (i32.or (i32.eqz %out_step) (i32.eqz %count)) (then
            (call_indirect (param i32 i32 i32 i32)
            %pointers %counts %steps %data (i32.load {old_loop(index)})) (return)))""",
        *map(vectors, ["", *operands] if len(operands) > 1 else [""]),
        let(left="(i32.sub %count %done)"),
        each(
            "i", "%left", 1, loads, let(vout=result), f"(v128.store32_lane 0 {place['out']} %vout)"
        ),
    )


def functions() -> list[str]:
    return [_loop(index, name) for index, name in enumerate(LOOPS)]
