"""Pieces of the few lines that show how to use an export."""

import json
from collections.abc import Sequence

from tabtrain.tables.model import Model
from tabtrain.tables.predicting.inputs import Input

_MOST_SHOWN = 20  # columns; of a wider table the rest are left empty
_LINE_LENGTH = 66  # which fits under Keep


def quote(value: str | float) -> str:
    """A literal in both Python and JavaScript."""
    return json.dumps(value, ensure_ascii=False)


def javascript_key(name: str) -> str:
    """In an object's literal, where this one name would otherwise set the prototype."""
    return f"[{quote(name)}]" if name == "__proto__" else quote(name)


def shown_inputs(model: Model) -> tuple[list[Input], bool]:
    """The most important, in the table's order, and whether there are more."""
    names = [*dict.fromkeys([*model.importance, *(each.name for each in model.inputs)])]
    shown = [each for each in model.inputs if each.name in names[:_MOST_SHOWN]]
    return shown, len(names) > _MOST_SHOWN


def braced(entries: Sequence[str]) -> str:
    lines = [""]
    for entry in entries:
        if lines[-1] and len(lines[-1]) + len(entry) > _LINE_LENGTH - 6:
            lines.append("")
        lines[-1] += f" {entry},"
    return "{\n" + "".join(f"   {line}\n" for line in lines) + "}"
