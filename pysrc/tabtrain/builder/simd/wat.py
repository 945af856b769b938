"""A little shorthand for WebAssembly text.

%name reads a local and #4 is a 32-bit integer. `let` sets locals that are 32-bit integers, and
`let_vectors` those of 128 bits. A function declares whichever it sets.
"""

import re
from collections.abc import Callable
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


def for_range(name: str, end: str, step: int, *body: str, start: str = "#0") -> str:
    """for name in range(start, end, step)"""
    return f"""{let(**{name: start})} (if (i32.gt_s {end} %{name}) (then (loop ${name}_loop
        {"".join(body)} {let(**{name: add(f"%{name}", f"#{step}")})}
        (br_if ${name}_loop (i32.lt_s %{name} {end})))))"""


def along(size: str, body: Callable[[str, str], str], start: str = "#0") -> str:
    """Runs body(load, store) for each place %i in this many bytes: by vectors, then by floats."""
    whole = f"(i32.and {size} #-16)"
    return for_range("i", whole, 16, body("v128.load", "v128.store"), start=start) + for_range(
        "i", size, 4, body("v128.load32_splat", "v128.store32_lane 0"), start=whole
    )


def interleaved(statements: str, given: set[str], copies: int) -> str:
    """Copies of some vector code, an instruction of each in turn, so that their latencies overlap.

    Copy k reads NAME_k for each local that is `given`, and sets NAME_k for each that the code sets.
    """
    varying, lines = set(given), list[str]()
    open_forms: list[list[str]] = []  # each is an instruction and the operands that it has so far
    for token in re.findall(r"[()]|[^\s()]+", statements):
        if token == "(":
            open_forms.append([])
        elif token != ")":
            open_forms[-1].append(
                f"{token}_?" if token[0] == "%" and token[1:] in varying else token
            )
        elif (form := open_forms.pop())[0] == "vector.set":
            varying.add(form[1][1:])
            lines.append(f"(vector.set {form[1]}_? {form[2]})")
        else:
            open_forms[-1].append(f"%part{len(lines)}_?")
            lines.append(f"(vector.set $part{len(lines)}_? ({' '.join(form)}))")
    return "".join(line.replace("?", str(copy)) for line in lines for copy in range(copies))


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
    return _without_names(bytes(wasmtime.wat2wasm(re.sub(r"#(-?\d+)", r"(i32.const \1)", module))))


def _without_names(binary: bytes) -> bytes:
    """The last section names every local for debuggers, and no user needs it."""
    header = re.search(rb"\x00[\x80-\xff]*[\x00-\x7f]\x04name", binary)
    assert header, "no section of names"
    return binary[: header.start()]
