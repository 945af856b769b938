"""The boilerplate of a CPython extension, as an Emscripten side module in WebAssembly text.

Python calls such a module as cheaply as it calls numpy, with no JavaScript between.
"""

from tabtrain.builder.simd.wat import add, all_of, assemble, function, let, when

# Offsets in the module's static memory.
_MODULE_DEF, _SIGNATURE, _OLD_LOOPS, _METHOD_DEF, _NAMES, SCRATCH = 0, 64, 80, 144, 768, 2560
_FASTCALL, _FLOAT32 = 0x80, 11
_TYPES = {"float32": _FLOAT32, "int": 5, "long": 7}  # numpy's numbers for them
C_ORDER, F_ORDER, WRITEABLE = 1, 2, 0x400  # an array's flags
# Slots in numpy's two C APIs, and offsets in its array objects. All are part of its stable ABI.
_ARRAY_TYPE, _DESCR_FROM_TYPE, _ARRAY_NEW, _REPLACE_LOOP = 2, 45, 93, 30
_TYPE, DATA, NDIM, SHAPE, STRIDES, _DESCR, FLAGS = 4, 8, 12, 16, 20, 28, 32
_TYPE_NUMBER = 16  # in a dtype
_NUMPY = "numpy._core._multiarray_umath"
# The functions of Python's C API that are used, with their argument counts.
_PYTHON_API = {
    "PyModuleDef_Init": 1,
    "PyImport_ImportModule": 1,
    "Py_GetConstant": 1,
    "Py_NewRef": 1,
    "PyTuple_GetItem": 2,
    "PyObject_Vectorcall": 4,
    "PyCMethod_New": 4,
    "PyObject_GetAttrString": 2,
    "PyCapsule_GetPointer": 2,
}
NONE = "(call $Py_GetConstant #0)"


def static(offset: int) -> str:
    return add("(global.get $memory_base)", f"#{offset}")


def field(array: str, offset: int, axis: int | None = None) -> str:
    """A member of an array object, or one entry of its shape or strides."""
    member = f"(i32.load offset={offset} {array})"
    return member if axis is None else f"(i32.load offset={4 * axis} {member})"


def argument(place: int) -> str:
    """One of the objects that a method was given."""
    return field("%arguments", 4 * place)


def method(name: str, arrays: str, *body: str) -> str:
    """A Python function that returns None. Each array's name is a local that points to its data."""
    data = {each: field(argument(place), DATA) for place, each in enumerate(arrays.split())}
    return function(name, "self arguments count", let(**data), *body, NONE, result=True)


def decline_if(condition: str) -> str:
    return when(condition, f"(return {NONE})")


def require(*conditions: str) -> str:
    """Decline at the first that fails, so that each may rely on those before it."""
    return "".join(decline_if(f"(i32.eqz {each})") for each in conditions)


def kernel(name: str, parameters: str, *body: str) -> str:
    """A Python function that checks what it is given. Each name is a local for that object."""
    names = parameters.split()
    given = {each: argument(place) for place, each in enumerate(names)}
    start = require(f"(i32.eq %count #{len(names)})"), let(**given)
    return function(name, "self arguments count", *start, *body, result=True)


def are_floats(array: str, flags: str) -> str:
    """Whether it is a float32 array, of no subclass, with at least one axis and these flags."""
    return f"(call $are_floats {array} {flags})"


def are_indices(array: str) -> str:
    """Whether it is a flat and contiguous array of 32-bit integers."""
    return f"(call $are_indices {array})"


def item_type(array: str) -> str:
    return field(field(array, _DESCR), _TYPE_NUMBER)


def is_float(number: str) -> str:
    """Whether it is Python's own float, which numpy rounds to an array's type."""
    return f"(i32.eq {field(number, _TYPE)} (global.get $PyFloat_Type))"


def float_vector(number: str) -> str:
    return f"(f32x4.splat (f32.demote_f64 (call $PyFloat_AsDouble {number})))"


def size_of(place: int, axis: int = 0) -> str:
    """Of one of a method's arrays."""
    return field(argument(place), SHAPE, axis)


def _call(api: str, slot: int, *arguments: str) -> str:
    signature = f"(param {'i32 ' * len(arguments)}) (result i32)"
    return f"(call_indirect {signature} {' '.join(arguments)} {field(api, 4 * slot)})"


def new_array(ndim: str, shape: str, is_fortran: str = "#0", items: str = f"#{_FLOAT32}") -> str:
    """`items` is a type's number. The array is null if memory ran out, and the error is set."""
    kind = field("(global.get $arrays)", 4 * _ARRAY_TYPE)
    arguments = kind, ndim, shape, items, "#0", "#0", "#0", is_fortran, "#0"
    return _call("(global.get $arrays)", _ARRAY_NEW, *arguments)


def old_loop(index: int) -> str:
    """Where the address of numpy's own loop is kept."""
    return static(_OLD_LOOPS + 4 * index)


def _float_rank() -> str:
    """The number of dimensions of a float32 array, or -1 for anything else."""
    array_type = field("(global.get $arrays)", 4 * _ARRAY_TYPE)
    is_float32 = f"(i32.eq {field('%it', _DESCR)} (global.get $float32))"
    body = f"""(if (i32.ne {field("%it", _TYPE)} {array_type}) (then (return #-1)))
        (select {field("%it", NDIM)} #-1 {is_float32})"""
    return function("float_rank", "it", body, result=True)


def _are_floats() -> str:
    has_flags = f"(i32.eq (i32.and {field('%it', FLAGS)} %flags) %flags)"
    is_other = when("(i32.lt_s (call $float_rank %it) #1)", "(return #0)")
    return function("are_floats", "it flags", is_other, has_flags, result=True)


def _are_indices() -> str:
    array_type = field("(global.get $arrays)", 4 * _ARRAY_TYPE)
    kinds = (f"(i32.eq {field('%it', _DESCR)} (global.get ${each}))" for each in ("int", "long"))
    return function(
        "are_indices",
        "it",
        when(f"(i32.ne {field('%it', _TYPE)} {array_type})", "(return #0)"),
        all_of(
            f"(i32.or {' '.join(kinds)})",
            f"(i32.eq {field('%it', NDIM)} #1)",
            f"(i32.and {field('%it', FLAGS)} #{C_ORDER})",
        ),
        result=True,
    )


def _first_result() -> str:
    """first_result((kernel, rule)) makes a function that calls the rule if the kernel declines.

    A wrapper in Python would take as long as a small kernel does.
    """

    def call(place: int) -> str:
        callee = f"(call $PyTuple_GetItem %pair #{place})"
        return f"(call $PyObject_Vectorcall {callee} %arguments %count #0)"

    tries = let(result=call(0)), when(f"(i32.ne %result {NONE})", "(return %result)"), call(1)
    bind = f"(call $PyCMethod_New {static(_METHOD_DEF)} %pair #0 #0)"
    return function("with_kernel", "pair arguments count", *tries, result=True) + kernel(
        "first_result", "pair", bind
    )


def _on_import(name: str, methods: list[str], loops: list[str], text: dict[str, str]) -> str:
    """PyInit: fills in the module's definition, and swaps the loops into numpy's ufuncs."""

    def of_numpy(attribute: str) -> str:
        return f"(call $PyObject_GetAttrString %numpy {text[attribute]})"

    def replace(index: int, loop: str) -> str:
        ours = add("(global.get $table_base)", f"#{len(methods) + index}")
        arguments = of_numpy(loop), ours, static(_SIGNATURE), old_loop(index)
        return f"(drop {_call('%ufuncs', _REPLACE_LOOP, *arguments)})"

    stores = {_SIGNATURE + 4 * index: f"#{_FLOAT32}" for index in range(3)}
    stores |= {_MODULE_DEF + 20: text[name], _MODULE_DEF + 32: static(_METHOD_DEF + 16)}
    for index, method in enumerate(methods):
        entry, code = _METHOD_DEF + 16 * index, add("(global.get $table_base)", f"#{index}")
        stores |= {entry: text[method], entry + 4: code, entry + 8: f"#{_FASTCALL}"}
    assert _METHOD_DEF + 16 * (len(methods) + 1) <= _NAMES, "no room for an empty last entry"
    assert _OLD_LOOPS + 4 * len(loops) <= _METHOD_DEF, "no room for numpy's loops"
    assert _NAMES + 32 * len(text) <= SCRATCH, "no room for names"
    return function(
        "on_import",
        "",
        let(numpy=f"(call $PyImport_ImportModule {text[_NUMPY]})"),
        let(ufuncs=f"(call $PyCapsule_GetPointer {of_numpy('_UFUNC_API')} #0)"),
        f"(global.set $arrays (call $PyCapsule_GetPointer {of_numpy('_ARRAY_API')} #0))",
        *(
            f"(global.set ${kind} {_call('(global.get $arrays)', _DESCR_FROM_TYPE, f'#{number}')})"
            for kind, number in _TYPES.items()
        ),
        *(f"(i32.store {static(offset)} {value})" for offset, value in stores.items()),
        *(replace(index, loop) for index, loop in enumerate(loops)),
        f"(call $PyModuleDef_Init {static(_MODULE_DEF)})",
        result=True,
    )


def _leb128(number: int) -> str:
    """WebAssembly's variable-length integer, as escaped bytes."""
    if number < 128:
        return f"\\{number:02x}"
    return f"\\{number & 127 | 128:02x}{_leb128(number >> 7)}"


def extension(
    name: str, methods: list[str], loops: list[str], functions: list[str], size: int
) -> bytes:
    """A shared library with some methods, and loops to replace those of numpy's float32 ufuncs."""
    methods = ["with_kernel", "first_result", *methods]  # the module's own start at the second
    words = [name, *methods, _NUMPY, "_ARRAY_API", "_UFUNC_API", *loops]
    text = {word: static(_NAMES + 32 * index) for index, word in enumerate(words)}
    data = "\\00" * _NAMES + "".join(word + "\\00" * (32 - len(word)) for word in words)
    imports = "".join(
        f'(import "env" "{call}" (func ${call} (param {"i32 " * count}) (result i32)))'
        for call, count in _PYTHON_API.items()
    )
    # What the loader must reserve: bytes of memory, their alignment, and table slots.
    needs = "".join(map(_leb128, (size, 4, len(methods) + len(loops), 0)))
    section = f"\\01{_leb128(len(needs) // 3)}{needs}"
    return assemble(f"""(module
        (@custom "dylink.0" (before first) "{section}")
        (import "env" "memory" (memory 0))
        (import "env" "__indirect_function_table" (table 0 funcref))
        (import "env" "__memory_base" (global $memory_base i32))
        (import "env" "__table_base" (global $table_base i32))
        (import "env" "PyFloat_AsDouble" (func $PyFloat_AsDouble (param i32) (result f64)))
        (import "env" "logf" (func $logf (param f32) (result f32)))
        (import "GOT.mem" "PyFloat_Type" (global $PyFloat_Type (mut i32)))
        {imports}
        {" ".join(f"(global ${each} (mut i32) #0)" for each in ("arrays", *_TYPES))}
        (elem (global.get $table_base) {" ".join(f"${each}" for each in (*methods, *loops))})
        (data (global.get $memory_base) "{data}")
        (export "PyInit_{name}" (func $on_import))
        {_on_import(name, methods, loops, text)} {_float_rank()} {_are_floats()} {_are_indices()}
        {_first_result()} {" ".join(functions)})""")
