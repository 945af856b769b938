"""A script that needs only numpy. It carries whole the modules that read and predict."""

import ast
import keyword
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from tabtrain.exports.examples import braced, quote, shown_inputs
from tabtrain.exports.resources import resource_text
from tabtrain.modelfile.records import field_types, is_record, to_record
from tabtrain.tables.form_values import typical_value
from tabtrain.tables.model import Model

_LOADER, _FACE, _ARRAYS = (
    "tabtrain.exports.loader",
    "tabtrain.exports.script",
    "tabtrain.modelfile.arrays",
)
# Only Tabtrain's own site has these kernels. Without them, numpy does the work.
_STAND_INS = {
    "tabtrain_simd": "def __getattr__(kernel):\n    return None\n",
    "tabtrain.parallel": """from tabtrain.steps import finish
def parallel_map(function, items, nanoseconds):  # the script starts no workers
    yield 0.0
    return [finish(function(item)) for item in items]
""",
}
# These need other libraries. What would import them is refused.
_LEFT_OUT = (
    "tabtrain.tables.writing.workbook",
    "tabtrain.parallel",
    "tabtrain.tables.reading.workbooks",
)
_OPENING = '''"""A model trained with Tabtrain. It needs Python 3.11 or later and numpy.

As a module, with raw values spelled as in the training table:

    predict({"column": value, ...})     one row: a number or a class
    predict([row, row, ...])            a list of them
    predict(table)                      the same for a dict of columns, a DataFrame or a path
    probabilities(rows), ranges(rows)   class probabilities, or 90% ranges
    flags(rows)                         what is doubtful about each row
    columns                             the names that a row needs

As a command: python this_file.py rows.csv

It reads a file just as `tabtrain predict` does, with the same reader; see --help. It refuses a
workbook, and text that is not UTF-8 unless --encoding names what it is.
"""
'''
_ENDING = """predict, probabilities = MODEL.predict, MODEL.probabilities
ranges, flags = MODEL.ranges, MODEL.flags
columns = [each.name for each in MODEL.predictor.inputs]

if __name__ == "__main__":
    MODEL.main()
"""


def _find(module: str) -> tuple[str, str] | None:
    """The path and the text of a module or a package, if the name is one."""
    stem = module.removeprefix("tabtrain.").replace(".", "/")
    for path in (f"{stem}.py", f"{stem}/__init__.py"):
        with suppress(OSError):
            return path, resource_text("tabtrain", path)
    return None


def _own_imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tabtrain."):
        yield str(node.module)
        yield from (f"{node.module}.{each.name}" for each in node.names)  # some are modules
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _own_imports(child)


@cache
def _carried() -> dict[str, tuple[str, str]]:
    """The script's loader and face, and all that those import from this package."""
    found: dict[str, tuple[str, str] | None] = {}
    waiting = [_LOADER, _FACE, _ARRAYS]
    while waiting:
        module = waiting.pop()
        if module not in found and not module.startswith(_LEFT_OUT):
            found[module] = source = _find(module)
            waiting += _own_imports(ast.parse(source[1])) if source else ()
    return {module: source for module, source in sorted(found.items()) if source}


def runtime_sources() -> dict[str, str]:
    return {module: text for module, (_, text) in _carried().items() if module != _LOADER}


def source_paths() -> list[str]:
    """The files that the site has to carry as text, beside their bytecode."""
    return [path for path, _ in _carried().values()]


def _quoted(source: str) -> str:
    return repr(source) if "'''" in source else f"r'''{source}'''"


def _literal(value: Any) -> str:
    """Python for a value. Names and levels only ever appear inside escaped string literals."""
    kind: Any = type(value)
    if isinstance(value, np.ndarray):
        return f"RUNTIME[{_ARRAYS!r}].array_from(**{to_record(value)!a})"
    if is_record(kind):
        listed = (f"{name}={_literal(getattr(value, name))}" for name in field_types(kind))
        return f"\n    RUNTIME[{kind.__module__!r}].{kind.__name__}({', '.join(listed)})"
    if isinstance(value, tuple | list):
        return f"({''.join(f'{_literal(each)}, ' for each in value)})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!a}: {_literal(each)}' for key, each in value.items())}}}"
    return ascii(to_record(value))


def to_python(model: Model) -> str:
    loader = _carried()[_LOADER][1].split('"""\n', 1)[1]
    sources = runtime_sources() | _STAND_INS
    modules = "".join(f"{name!r}: {_quoted(text)},\n\n" for name, text in sources.items())
    return (
        f"{_OPENING}{loader}\n\nRUNTIME = Runtime({{\n\n{modules}}})\n\n"
        f"MODEL = RUNTIME[{_FACE!r}].Standalone({_literal(model.predictor)})\n{_ENDING}"
    )


def write(model: Model) -> list[bytes]:
    return [to_python(model).encode()]


def usage(model: Model, path: str) -> str:
    shown, is_wide = shown_inputs(model)
    entries = [f"{quote(each.name)}: {quote(typical_value(each))}" for each in shown]
    row, name = braced(["**dict.fromkeys(model.columns)"] * is_wide + entries), path[:-3]
    if path.endswith(".py") and name.isidentifier() and not keyword.iskeyword(name):
        loading = f"import {name} as model\n\n"
    else:
        names = f"runpy.run_path({quote(path)})"
        loading = f"import runpy\nimport types\n\nmodel = types.SimpleNamespace(**{names})\n"
    return f"{loading}row = {row}\nprint(model.predict(row), model.flags(row))"
