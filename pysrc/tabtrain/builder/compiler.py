"""A script for the browser's version of Python: sources in, their bytecode and imports out."""

import ast
import importlib.util
import marshal
import pickle
import re
import sys
from collections.abc import Iterator

# The flag 1 marks bytecode that is never checked against a source.
_HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
_NEVER_TRUE = re.compile(r"(\w+\.)?TYPE_CHECKING|False|__name__ == '__main__'")


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ExceptHandler | ast.expr):
        return
    skipped = isinstance(node, ast.If) and _NEVER_TRUE.fullmatch(ast.unparse(node.test))
    for child in (
        node.orelse if isinstance(node, ast.If) and skipped else ast.iter_child_nodes(node)
    ):
        yield from _run_on_import(child)


def _imports(path: str, tree: ast.Module) -> Iterator[str]:
    """Dotted names, some of which turn out to be attributes and not modules."""
    folders = path.split("/")[:-1]
    for node in _run_on_import(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = folders[: len(folders) + 1 - node.level] if node.level else []
            base += [node.module] if node.module else []
            yield from (".".join([*base, alias.name]) for alias in node.names)


def _compile(path: str, source: bytes) -> tuple[bytes, list[str]]:
    tree = ast.parse(source, path)
    code = compile(tree, path, "exec", dont_inherit=True)
    return _HEADER + marshal.dumps(code), sorted(set(_imports(path, tree)))


if __name__ == "__main__":
    sources = pickle.load(sys.stdin.buffer)
    results = {path: _compile(path, source) for path, source in sources.items()}
    pickle.dump(results, sys.stdout.buffer, protocol=4)
