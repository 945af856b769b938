"""A little shorthand for WebAssembly text.

%name reads a local and #4 is a 32-bit integer. Every local is a 32-bit integer, except those whose
names start with v, which are vectors of four floats.
"""

import re

import wasmtime


def add(*terms: str) -> str:
    return terms[0] if len(terms) == 1 else f"(i32.add {terms[0]} {add(*terms[1:])})"


def at(base: str, index: str, stride: str) -> str:
    return f"(i32.add {base} (i32.mul {index} {stride}))"


def least(a: str, b: str) -> str:
    return f"(select {a} {b} (i32.lt_s {a} {b}))"


def let(**values: str) -> str:
    return "".join(f"(local.set ${name} {value})" for name, value in values.items())


def each(name: str, end: str, step: int, *body: str) -> str:
    """for name in range(0, end, step)"""
    return f"""{let(**{name: "#0"})} (if (i32.gt_s {end} #0) (then (loop ${name}_loop
        {"".join(body)} {let(**{name: add(f"%{name}", f"#{step}")})}
        (br_if ${name}_loop (i32.lt_s %{name} {end})))))"""


def function(name: str, parameters: str, *body: str, result: bool = False) -> str:
    text = "".join(body)
    names = dict.fromkeys(re.findall(r"local\.set \$(\w+)", text))
    declared = [f"(param ${each} i32)" for each in parameters.split()]
    declared += ["(result i32)"] * result
    declared += [
        f"(local ${each} {'v128' if each.startswith('v') else 'i32'})"
        for each in names
        if each not in parameters.split()
    ]
    return f"(func ${name} {' '.join(declared)} {text})"


def assemble(module: str) -> bytes:
    module = re.sub(r"%(\w+)", r"(local.get $\1)", module)
    return bytes(wasmtime.wat2wasm(re.sub(r"#(-?\d+)", r"(i32.const \1)", module)))
