"""Inner loops for numpy's float32 ufuncs that take four values at a time.

The browser's numpy takes one. Arithmetic gives the same bits as before, and exp and tanh are
within a few units in the last place, as numpy's vector code is on a desktop.
"""

import math
import re

from tabtrain.builder.simd.extension import field, old_loop
from tabtrain.builder.simd.wat import add, at, for_range, function, let, let_vectors

_ROUNDER = 1.5 * 2**23  # adding it to a float leaves the nearest integer in the low bits
_LN2_HIGH = 0.693359375  # so few bits that its multiples are exact


def constant(value: float) -> str:
    return f"(v128.const f32x4 {f'{value!r} ' * 4})"


def _op(name: str, left: str, right: str | float) -> str:
    return f"(f32x4.{name} {left} {right if isinstance(right, str) else constant(right)})"


def _reduce_range(x: str, low: float, high: float) -> str:
    """Sets n and p so that exp(x) = 2**n * (1 + p), where p is a Taylor series on a remainder.

    The range reduction is from Cody and Waite (1980), "Software Manual for the Elementary
    Functions". x is first clipped to where the result stops changing.
    """
    series = constant(1 / math.factorial(7))
    for power in range(6, 0, -1):
        series = _op("add", _op("mul", series, "%r"), 1 / math.factorial(power))
    remainder = _op("sub", "%x", _op("mul", "%whole", _LN2_HIGH))
    return let_vectors(
        x=_op("pmin", _op("pmax", x, low), high),
        rounded=_op("add", _op("mul", "%x", 1 / math.log(2)), _ROUNDER),
        n=f"(i32x4.sub %rounded {constant(_ROUNDER)})",
        whole=_op("sub", "%rounded", _ROUNDER),
        r=_op("sub", remainder, _op("mul", "%whole", math.log(2) - _LN2_HIGH)),
        p=_op("mul", series, "%r"),
    )


def _two_to(power: str) -> str:
    return f"(i32x4.add (i32x4.shl {power} #23) {constant(1.0)})"


# The power of two is applied in halves, so that overflow and underflow come out right.
_EXP = _reduce_range("%a_values", -104, 89) + let_vectors(half="(i32x4.shr_s %n #1)")
_EXP += _op(
    "mul", _op("mul", _op("add", "%p", 1), _two_to("%half")), _two_to("(i32x4.sub %n %half)")
)
# tanh(a) = m / (m + 2), where m = exp(2a) - 1 is formed without cancellation.
_TANH = _reduce_range(_op("add", "%a_values", "%a_values"), -20, 20) + let_vectors(
    power=_two_to("%n")
)
_TANH += let_vectors(m=_op("add", _op("mul", "%power", "%p"), _op("sub", "%power", 1)))
_TANH += _op("div", "%m", _op("add", "%m", 2))
_ONE_IF = {test: f"(v128.and {_op(test, '%a_values', 0)} {constant(1.0)})" for test in ("gt", "lt")}


def _or_nan(result: str, operand: str) -> str:
    return f"(v128.or {result} {_op('ne', operand, operand)})"


# Each ufunc's operands, and its result from them.
LOOPS = {
    "add": ("ab", _op("add", "%a_values", "%b_values")),
    "subtract": ("ab", _op("sub", "%a_values", "%b_values")),
    "multiply": ("ab", _op("mul", "%a_values", "%b_values")),
    "divide": ("ab", _op("div", "%a_values", "%b_values")),
    "maximum": ("ab", _or_nan(_op("pmax", "%a_values", "%b_values"), "%b_values")),
    "minimum": ("ab", _or_nan(_op("pmin", "%a_values", "%b_values"), "%b_values")),
    "negative": ("a", "(f32x4.neg %a_values)"),
    "absolute": ("a", "(f32x4.abs %a_values)"),
    "sqrt": ("a", "(f32x4.sqrt %a_values)"),
    "sign": ("a", _or_nan(_op("sub", _ONE_IF["gt"], _ONE_IF["lt"]), "%a_values")),
    "exp": ("a", _EXP),
    "tanh": ("a", _TANH),
}


def hoist_constants(result: str, pointer: str) -> tuple[str, str]:
    """Code that sets a local for each constant, and the result in terms of those.

    V8 would make each constant anew in every round, from two integers. It cannot tell that
    the pointer is never null, so it keeps these.
    """
    constants = dict.fromkeys(re.findall(r"\(v128\.const [^)]*\)", result))
    start = let_vectors(zeros=f"(i32x4.splat (i32.eqz {pointer}))")
    for number, each in enumerate(constants):
        start += let_vectors(**{f"constant{number}": f"(v128.or {each} %zeros)"})
        result = result.replace(each, f"%constant{number}")
    return start, result


def _loop(index: int, name: str) -> str:
    operands, result = LOOPS[name]
    names = [*operands, "out"]
    start, result = hoist_constants(result, "%pointers")
    start += let(count=field("%counts", 0))
    for position, each_name in enumerate(names):
        pointer, step = field("%pointers", 4 * position), field("%steps", 4 * position)
        start += let(**{each_name: pointer, f"{each_name}_step": step})

    def repeat(operand: str, address: str) -> str:
        return let_vectors(**{f"{operand}_values": f"(v128.load32_splat {address})"})

    def vectors(still: str) -> str:
        """The bulk of the work, if all is contiguous but for one operand that stays the same."""
        moving = [operand for operand in operands if operand != still]
        tests = [f"(i32.eq %{each}_step #{0 if each == still else 4})" for each in names]
        # In a running total, each result is the next one's operand.
        tests += [f"(i32.ge_u (i32.sub (i32.sub %out %{each}) #1) #15)" for each in moving]
        loads = {f"{each}_values": f"(v128.load {add(f'%{each}', '%i')})" for each in moving}
        store = "(v128.store (i32.add %out %i) %result)"
        body = for_range("i", "%bytes", 16, let_vectors(**loads, result=result), store)
        fixed = repeat(still, f"%{still}") if still else ""
        return f"""(if (i32.eq {add(*tests)} #{len(tests)}) (then {fixed}
            {let(done="(i32.and %count #-4)", bytes="(i32.mul %done #4)")} {body}))"""

    place = {each: at(f"%{each}", "(i32.add %done %i)", f"%{each}_step") for each in names}
    one_value = [repeat(each, place[each]) for each in operands]
    one_value += [let_vectors(result=result), f"(v128.store32_lane 0 {place['out']} %result)"]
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
        for_range("i", "%left", 1, *one_value),
    )


def functions() -> list[str]:
    return [_loop(index, name) for index, name in enumerate(LOOPS)]
