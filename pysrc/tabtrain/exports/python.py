"""A standalone script that needs only numpy. It carries whole the modules that predict."""

import ast
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from tabtrain.modelfile.records import field_types, is_record, to_record
from tabtrain.tables.model import Model

_LOADER, _FACE, _ARRAYS = (
    "tabtrain.exports.loader",
    "tabtrain.exports.script",
    "tabtrain.modelfile.arrays",
)
# Only Tabtrain's own site has the fast product. Without it, numpy's is used.
_STAND_INS = {"tabtrain_simd": "product = add_trees = None\n"}
_OPENING = '''"""A model trained with Tabtrain. It needs Python 3.11 or later and numpy.

As a module, with raw values spelled as in the training table:

    predict({"column": value, ...})     one row: a number or a class
    predict([row, row, ...])            a list of them; a dict of columns or a DataFrame also works
    probabilities(rows), ranges(rows)   class probabilities, or 90% ranges
    flags(rows)                         what is doubtful about each row

As a command: python this_file.py rows.csv

It reads only UTF-8 text with commas, semicolons or tabs, whose first line is the header: not
workbooks, archives, JSON, other encodings, or sheets with titles or totals, for which there is
`tabtrain predict`.
"""
'''
_ENDING = """predict, probabilities = MODEL.predict, MODEL.probabilities
ranges, flags = MODEL.ranges, MODEL.flags

if __name__ == "__main__":
    MODEL.main()
"""


def _path(module: str) -> str:
    return module.removeprefix("tabtrain.").replace(".", "/") + ".py"


def _source(module: str) -> str:
    return (pkgutil.get_data("tabtrain", _path(module)) or b"").decode().replace("\r\n", "\n")


def _own_imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tabtrain."):
        yield str(node.module)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _own_imports(child)


@cache
def runtime_sources() -> dict[str, str]:
    """The script's face and all that it imports from this package, by module."""
    sources, waiting = {}, [_FACE, _ARRAYS]
    while waiting:
        module = waiting.pop()
        if module not in sources:
            sources[module] = _source(module)
            waiting += _own_imports(ast.parse(sources[module]))
    return dict(sorted(sources.items()))


def source_paths() -> list[str]:
    """The files that the site has to carry as text, beside their bytecode."""
    return [_path(module) for module in (_LOADER, *runtime_sources())]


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
    loader = _source(_LOADER).split('"""\n', 1)[1]
    sources = runtime_sources() | _STAND_INS
    modules = "".join(f"{name!r}: {_quoted(text)},\n\n" for name, text in sources.items())
    return (
        f"{_OPENING}{loader}\n\nRUNTIME = Runtime({{\n\n{modules}}})\n\n"
        f"MODEL = RUNTIME[{_FACE!r}].Standalone({_literal(model.predictor)})\n{_ENDING}"
    )


def obstacle(model: Model) -> None:
    """Every model can be exported so."""


def write(model: Model) -> list[bytes]:
    return [to_python(model).encode()]
