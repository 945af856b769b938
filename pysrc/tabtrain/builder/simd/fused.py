"""Turns an elementwise numpy rule into one loop (kernel fusion), by running it on symbols.

Each step is the same vector code as that ufunc's own loop, so the bits are the same too.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from tabtrain.builder.simd.extension import (
    C_ORDER,
    DATA,
    F_ORDER,
    FLAGS,
    NDIM,
    SHAPE,
    WRITEABLE,
    are_floats,
    field,
    float_vector,
    is_float,
    kernel,
    new_array,
    require,
)
from tabtrain.builder.simd.loops import LOOPS, constant, hoist_constants
from tabtrain.builder.simd.wat import (
    add,
    along,
    at,
    for_range,
    function,
    interleaved,
    let,
    let_vectors,
    when,
)
from tabtrain.core import activations, losses, network_activations, optimizers

# A rule of more instructions than this waits on each one's result, so vectors go through together.
_LONG_RULE, _COPIES = 20, 4
Rule = Callable[..., Any]
RULES: list[Rule] = [
    activations._sigmoid,
    activations._sigmoid_backward,
    activations._tanh_backward,
    activations._relu_backward,
    losses._scaled,
    network_activations._gelu,
    optimizers._descend,
    optimizers._accumulate_moments,
    optimizers._descend_by_moments,
]


class _Symbol(NDArrayOperatorsMixin):
    """Stands for an array or a number, and writes down each ufunc that is called on it."""

    def __init__(self, local: str, steps: list[str]) -> None:
        self.local, self._steps = local, steps

    def __array_ufunc__(self, ufunc: np.ufunc, _: str, *inputs: Any, out: Any = None) -> "_Symbol":
        names, formula = LOOPS[ufunc.__name__]
        operands = {
            f"{name}_values": f"%{each.local}"
            if isinstance(each, _Symbol)
            else constant(float(each))
            for name, each in zip(names, inputs, strict=True)
        }
        result: _Symbol = out[0] if out else _Symbol("", self._steps)
        result.local = f"step{len(self._steps)}"
        self._steps.append(let_vectors(**operands, **{result.local: formula}))
        return result


def _fused(rule: Rule) -> str:
    """The rule's parameters are arrays or floats. It may change arrays, and gives one.

    An array named `spare` is only room for numpy to work in, which the kernel does not need.
    """
    parameters = inspect.signature(rule, eval_str=True).parameters
    kinds = {name: each.annotation for name, each in parameters.items()}
    steps: list[str] = []
    symbols = {name: _Symbol(f"{name}_given", steps) for name in kinds}
    result = rule(*symbols.values())
    start, work = hoist_constants("".join(steps), "%arguments")
    numbers = [name for name in kinds if kinds[name] is float]
    read = [name for name in kinds if name not in numbers and f"%{name}_given" in work]
    written = {name: each for name, each in symbols.items() if each.local != f"{name}_given"}
    written.pop("spare", None)
    first, *others = dict.fromkeys([*read, *written])

    checks = require(are_floats(f"%{first}", "#0"), *(is_float(f"%{name}") for name in numbers))
    checks += let(orders=f"(i32.and {field(f'%{first}', FLAGS)} #{C_ORDER | F_ORDER})")
    for name in others:
        checks += require(are_floats(f"%{name}", "#0"), f"(call $same_shape %{first} %{name})")
        checks += let(orders=f"(i32.and %orders {field(f'%{name}', FLAGS)})")
    checks += require("%orders", *(are_floats(f"%{name}", f"#{WRITEABLE}") for name in written))
    if given_back := [name for name in written if written[name] is result]:
        start += let(result=f"(call $Py_NewRef %{given_back[0]})")
    else:
        shape = field(f"%{first}", NDIM), field(f"%{first}", SHAPE)
        start += let(result=new_array(*shape, f"(i32.eq %orders #{F_ORDER})"))
        start += when("(i32.eqz %result)", "(return #0)")
        written["result"] = result
    start += let_vectors(**{f"{name}_given": float_vector(f"%{name}") for name in numbers})
    start += let(**{f"{name}_data": field(f"%{name}", DATA) for name in (*read, *written)})

    def body(load: str, store: str) -> str:
        loads = {f"{name}_given": f"({load} {add(f'%{name}_data', '%i')})" for name in read}
        stores = (f"({store} {add(f'%{x}_data', '%i')} %{written[x].local})" for x in written)
        return let_vectors(**loads) + work + "".join(stores)

    loops = let(bytes=f"(i32.mul (call $count %{first}) #4)", done="#0")
    if work.count("(f32x4.") > _LONG_RULE:
        places = [(f"offset={16 * k}", k) for k in range(_COPIES)]
        loads = {
            f"{name}_given_{k}": f"(v128.load {offset} {add(f'%{name}_data', '%i')})"
            for name in read
            for offset, k in places
        }
        stores = (
            f"(v128.store {offset} {add(f'%{name}_data', '%i')} %{each.local}_{k})"
            for name, each in written.items()
            for offset, k in places
        )
        copies = interleaved(work, {f"{name}_given" for name in read}, _COPIES)
        loops += let(done=f"(i32.and %bytes #-{16 * _COPIES})")
        loops += for_range("i", "%done", 16 * _COPIES, let_vectors(**loads), copies, *stores)
    loops += along("%bytes", body, "%done")
    return kernel(rule.__name__, " ".join(kinds), checks, start, loops, "%result")


def _side(array: str) -> str:
    return f"(i32.load {at(field(array, SHAPE), '%axis', '#4')})"


def functions() -> list[str]:
    differs = when(f"(i32.ne {_side('%a')} {_side('%b')})", "(return #0)")
    same_shape = (
        when(f"(i32.ne {field('%a', NDIM)} {field('%b', NDIM)})", "(return #0)"),
        for_range("axis", field("%a", NDIM), 1, differs),
        "#1",
    )
    multiply = let(total=f"(i32.mul %total {_side('%a')})")
    count = let(total="#1"), for_range("axis", field("%a", NDIM), 1, multiply), "%total"
    return [
        function("same_shape", "a b", *same_shape, result=True),
        function("count", "a", *count, result=True),
        *map(_fused, RULES),
    ]
