"""A little shorthand for WebAssembly text.

%name reads a local and #4 is a 32-bit integer. `let` sets locals that are 32-bit integers, and
`let_vectors` those of 128 bits. A function declares whichever it sets.
"""

import re
from functools import reduce

import wasmtime


def add(*terms: str) -> str:
    return terms[0] if len(terms) == 1 else f"(i32.add {terms[0]} {add(*terms[1:])})"


def at(base: str, index: str, stride: str) -> str:
    """The address base + index * stride."""
    return f"(i32.add {base} (i32.mul {index} {stride}))"


def minimum(a: str, b: str) -> str:
    return f"(select {a} {b} (i32.lt_s {a} {b}))"


def let(**values: str) -> str:
    return "".join(f"(local.set ${name} {value})" for name, value in values.items())


def let_vectors(**values: str) -> str:
    return "".join(f"(vector.set ${name} {value})" for name, value in values.items())


def when(condition: str, *body: str) -> str:
    return f"(if {condition} (then {''.join(body)}))"


def all_of(*conditions: str) -> str:
    return reduce(lambda a, b: f"(i32.and {a} {b})", conditions)


def for_range(name: str, end: str, step: int, *body: str) -> str:
    """for name in range(0, end, step)"""
    return f"""{let(**{name: "#0"})} (if (i32.gt_s {end} #0) (then (loop ${name}_loop
        {"".join(body)} {let(**{name: add(f"%{name}", f"#{step}")})}
        (br_if ${name}_loop (i32.lt_s %{name} {end})))))"""


def function(name: str, parameters: str, *body: str, result: bool = False) -> str:
    text = "".join(body)
    declared = [f"(param ${each} i32)" for each in parameters.split()]
    if result:
        declared.append("(result i32)")
    # A name that is set in both ways is declared twice, which does not assemble.
    for setter, each in dict.fromkeys(re.findall(r"\((local|vector)\.set \$(\w+)", text)):
        if each not in parameters.split():
            declared.append(f"(local ${each} {'v128' if setter == 'vector' else 'i32'})")
    return f"(func ${name} {' '.join(declared)} {text.replace('(vector.set', '(local.set')})"


def assemble(module: str) -> bytes:
    module = re.sub(r"%(\w+)", r"(local.get $\1)", module)
    return bytes(wasmtime.wat2wasm(re.sub(r"#(-?\d+)", r"(i32.const \1)", module)))
