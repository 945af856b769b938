"""A little shorthand for WebAssembly text, and the frame of a Python extension module.

In the text, %name reads a local and #4 is a 32-bit integer. Every local is a 32-bit integer,
except those whose names start with v, which are vectors of four floats.
"""

import re

import wasmtime

# Offsets in the module's static memory.
_MODULE_DEF, _METHODS, _NAMES, SCRATCH = 0, 64, 256, 1024
_FASTCALL = 0x80
_FLOAT32 = 11
# Slots in numpy's C API, and offsets in its array objects. Both are part of its stable ABI.
_ARRAY_TYPE, _DESCR_FROM_TYPE, _ARRAY_NEW = 2, 45, 93
_TYPE, DATA, _NDIM, SHAPE, STRIDES, _DESCR = 4, 8, 12, 16, 20, 28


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


def static(offset: int) -> str:
    return add("(global.get $memory_base)", f"#{offset}")


def field(array: str, offset: int, axis: int | None = None) -> str:
    """A member of an array object, or one entry of its shape or strides."""
    member = f"(i32.load offset={offset} {array})"
    return member if axis is None else f"(i32.load offset={4 * axis} {member})"


def _numpy(slot: int) -> str:
    return f"(i32.load offset={4 * slot} (global.get $numpy))"


def new_array(ndim: str, shape: str) -> str:
    signature = f"(param {'i32 ' * 9}) (result i32)"
    arguments = f"{_numpy(_ARRAY_TYPE)} {ndim} {shape} #{_FLOAT32} #0 #0 #0 #0 #0"
    return f"(call_indirect {signature} {arguments} {_numpy(_ARRAY_NEW)})"


def _leb128(number: int) -> str:
    return (
        f"\\{number:02x}" if number < 128 else f"\\{number & 127 | 128:02x}{_leb128(number >> 7)}"
    )


def extension(name: str, methods: list[str], functions: list[str], scratch_bytes: int) -> bytes:
    """Assemble a shared library that Python can import. A method takes (self, arguments, count).

    Calling it costs no more than calling numpy, as no JavaScript stands between.
    """
    words = [name, "numpy._core._multiarray_umath", "_ARRAY_API", *methods]
    text = {word: static(_NAMES + 32 * index) for index, word in enumerate(words)}
    method_table = "".join(
        f"""(i32.store {static(_METHODS + 16 * index)} {text[method]})
        (i32.store {static(_METHODS + 16 * index + 4)} (i32.add (global.get $table_base) #{index}))
        (i32.store {static(_METHODS + 16 * index + 8)} #{_FASTCALL})"""
        for index, method in enumerate(methods)
    )
    start = f"""
        (global.set $numpy (call $PyCapsule_GetPointer (call $PyObject_GetAttrString
            (call $PyImport_ImportModule {text[words[1]]}) {text[words[2]]}) #0))
        (global.set $float32
            (call_indirect (param i32) (result i32) #{_FLOAT32} {_numpy(_DESCR_FROM_TYPE)}))
        {method_table}
        (i32.store {static(_MODULE_DEF + 20)} {text[name]})
        (i32.store {static(_MODULE_DEF + 32)} {static(_METHODS)})
        (call $PyModuleDef_Init {static(_MODULE_DEF)})"""
    # The number of dimensions of a float32 array, or -1 for anything else.
    float_rank = f"""
        (if (i32.ne {field("%it", _TYPE)} {_numpy(_ARRAY_TYPE)}) (then (return #-1)))
        (select {field("%it", _NDIM)} #-1 (i32.eq {field("%it", _DESCR)} (global.get $float32)))"""
    python_api = {"PyModuleDef_Init": 1, "PyImport_ImportModule": 1, "Py_GetConstant": 1}
    python_api |= {"PyObject_GetAttrString": 2, "PyCapsule_GetPointer": 2}
    imports = "".join(
        f'(import "env" "{call}" (func ${call} (param {"i32 " * count}) (result i32)))'
        for call, count in python_api.items()
    )
    # What the loader must reserve: bytes of memory, their alignment, and table slots.
    needs = _leb128(SCRATCH + scratch_bytes) + _leb128(4) + _leb128(len(methods)) + _leb128(0)
    data = "\\00" * _NAMES + "".join(word + "\\00" * (32 - len(word)) for word in words)
    module = f"""(module
        (@custom "dylink.0" (before first) "\\01{_leb128(len(needs) // 3)}{needs}")
        (import "env" "memory" (memory 0))
        (import "env" "__indirect_function_table" (table 0 funcref))
        (import "env" "__memory_base" (global $memory_base i32))
        (import "env" "__table_base" (global $table_base i32))
        {imports}
        (global $numpy (mut i32) #0) (global $float32 (mut i32) #0)
        (elem (global.get $table_base) {" ".join(f"${method}" for method in methods)})
        (data (global.get $memory_base) "{data}")
        {function("float_rank", "it", float_rank, result=True)}
        {function("start", "", start, result=True)} (export "PyInit_{name}" (func $start))
        {" ".join(functions)})"""
    module = re.sub(r"%(\w+)", r"(local.get $\1)", module)
    return bytes(wasmtime.wat2wasm(re.sub(r"#(-?\d+)", r"(i32.const \1)", module)))
