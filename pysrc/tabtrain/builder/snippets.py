"""Makes each of a page's examples a program that runs alone, by backward program slicing."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

_FILE_NAME = re.compile(r"[\w/-]+\.[a-z]\w+")


class _Example(NamedTuple):
    text: str
    imports: dict[str, str]  # a statement for each name
    mentions: set[str]  # of variables and files
    defines: set[str]  # variables whose first mention sets them


def _read(text: str) -> _Example:
    imports, places = {}, []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                imports[alias.asname or alias.name.partition(".")[0]] = ast.unparse(node)
        elif isinstance(node, ast.Name):  # within a line, values are read before they are set
            places.append((node.lineno, not isinstance(node.ctx, ast.Load), node.id))
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            places.append((node.lineno, True, node.name))
        elif isinstance(node, ast.Constant) and _FILE_NAME.fullmatch(str(node.value)):
            places.append((node.lineno, False, str(node.value)))
    is_set_first = {name: is_set for _, is_set, name in sorted(places, reverse=True)}
    defines = {name for name, is_set in is_set_first.items() if is_set}
    return _Example(text, imports, set(is_set_first), defines)


def _slice(examples: Sequence[_Example]) -> str:
    """The last, after those that set or may have changed what it uses."""
    imports = {name: line for each in examples for name, line in each.imports.items()}
    known = {name for each in examples for name in each.defines}
    kept: list[_Example] = []
    needed: set[str] = set()
    for example in reversed(examples):
        if not kept or needed & example.mentions:
            kept.insert(0, example)
            used = {name for name in example.mentions if name in known or "." in name}
            needed = (needed | used) - example.defines
    lacking: list[str] = []
    for at, example in enumerate(kept):
        imported = {name for each in kept[: at + 1] for name in each.imports}
        lacking += [imports[name] for name in sorted(example.mentions & imports.keys() - imported)]
    head = "".join(f"{line}\n" for line in dict.fromkeys(lacking))
    return "\n".join(filter(None, [head, *(each.text for each in kept)]))


def self_contained(texts: Sequence[str]) -> list[str]:
    """The texts are written to run one after another."""
    examples = [_read(text) for text in texts]
    return [_slice(examples[: at + 1]) for at in range(len(examples))]
