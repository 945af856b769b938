"""A standalone script that needs only numpy, assembled from the predictor's own source."""

import ast
import pkgutil
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from tabtrain.modelfile.records import to_record
from tabtrain.tables.model import Model

# Each comes after those that it imports. A bundle has to carry these files as source.
SOURCES = (
    "errors.py",
    "core/arrays.py",
    "core/activations.py",
    "modelfile/arrays.py",
    "tables/reading/formats.py",
    "tables/reading/values/words.py",
    "tables/reading/values/numerals.py",
    "tables/reading/values/dates.py",
    "tables/reading/values/single.py",
    "tables/predicting/inputs.py",
    "tables/predicting/features.py",
    "tables/predicting/learners.py",
    "tables/predicting/spelling.py",
    "tables/predicting/tasks.py",
    "tables/predicting/predictor.py",
    "exports/script.py",
)
_OPENING = '''"""A model trained with Tabtrain. It needs Python 3.11 or later and numpy.

As a module, with raw values spelled as in the training table:

    predict({"column": value, ...})     one row: a number or a class
    predict([row, row, ...])            a list of them; a dict of columns or a DataFrame also works
    probabilities(rows), ranges(rows)   class probabilities, or 90% ranges
    flags(rows)                         what is doubtful about each row

As a command, with a UTF-8 CSV file that has a header: python this_file.py rows.csv
"""
'''


def _literal(value: Any) -> str:
    """Python for a value. Names and levels only ever appear inside escaped string literals."""
    if isinstance(value, np.ndarray):
        return f"array_from(**{to_record(value)!a})"
    if is_dataclass(value):
        listed = (f"{each.name}={_literal(getattr(value, each.name))}" for each in fields(value))
        return f"{type(value).__name__}({', '.join(listed)})"
    if isinstance(value, tuple):
        between = "\n    " if value and is_dataclass(value[0]) else ""
        return f"({''.join(f'{between}{_literal(each)}, ' for each in value)})"
    return ascii(to_record(value))


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return {name for target in targets for name in _used(target)}
    return set()


def _used(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _statements() -> list[tuple[ast.stmt, str]]:
    """Every top-level statement of the sources, with its text."""
    found: list[tuple[ast.stmt, str]] = []
    for path in SOURCES:
        source = (pkgutil.get_data("tabtrain", path) or b"").decode().replace("\r\n", "\n")
        lines = source.split("\n")
        for node in ast.parse(source).body:
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tabtrain"):
                continue
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            found.append((node, "\n".join(lines[first - 1 : node.end_lineno])))
    return found


def to_python(model: Model) -> str:
    statements = _statements()
    needed = {"Standalone", "array_from", "Trees", "Stack", "Lookup"}
    chosen: set[int] = set()
    while (
        more := {at for at, (node, _) in enumerate(statements) if _defined(node) & needed} - chosen
    ):
        chosen |= more
        needed = needed.union(*(_used(statements[at][0]) for at in more))
    imports, code = set(), []
    for node, text in (statements[at] for at in sorted(chosen)):
        if isinstance(node, ast.Import):
            imports.add(text)
        elif isinstance(node, ast.ImportFrom):
            imports |= {f"from {node.module} import {name}" for name in _defined(node) & needed}
        else:
            code.append(text)
    ending = (
        f"MODEL = Standalone({_literal(model.predictor)})\n"
        "predict, probabilities = MODEL.predict, MODEL.probabilities\n"
        "ranges, flags = MODEL.ranges, MODEL.flags\n\n"
        'if __name__ == "__main__":\n    MODEL.main()\n'
    )
    return "\n\n\n".join([_OPENING + "\n" + "\n".join(sorted(imports)), *code, ending])
