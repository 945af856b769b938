"""IPython's % and ! lines, which notebooks from Jupyter are full of, and which are not Python."""

import ast
import re
from collections.abc import Callable

_MAGIC = re.compile(r"(\s*)(%%?\w+|!\S*)[ \t]*(.*)")
_NEEDLESS = ("%matplotlib", "%config", "%load_ext", "%reload_ext", "%autoreload")
_AROUND_PYTHON = ("%%time", "%%timeit", "%%capture", "%%prun")


def parse(lines: list[str], name: str, note: Callable[[str], object]) -> ast.Module:
    """Rewrites them in `lines`, but only if Python refuses them: a string or remainder is safe."""
    while True:
        try:
            return ast.parse("".join(lines), name)
        except SyntaxError as error:
            at = (error.lineno or 0) - 1
            if not (magic := 0 <= at < len(lines) and _MAGIC.match(lines[at])):
                raise
        indent, command, rest = magic.groups()
        lines[at] = f"{indent}pass\n"
        if command in ("%time", "%timeit"):
            statement = re.sub(r"^(-[nr] ?\d+ +)+", "", rest)
            lines[at] = f"{indent}{statement}\n"
            note(f"{command} is Jupyter's, so its line runs once, untimed.\n")
        elif command.startswith("%%") and command not in _AROUND_PYTHON:
            note(f"{command} is Jupyter's, so this cell was skipped.\n")
            lines = []
        elif command[1:] in ("pip", "pip3", "conda"):
            note(f"{command} was skipped: packages cannot be added here.\n")
        elif command not in _NEEDLESS:
            note(f"{command} is Jupyter's, so that line was skipped.\n")
