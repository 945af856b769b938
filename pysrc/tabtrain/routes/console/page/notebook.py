"""A notebook, and its file: Jupyter's nbformat 4. What the page does not use is kept as it came."""

import json
import re
from dataclasses import dataclass, field
from itertools import count
from typing import Any, cast

from tabtrain.errors import TabtrainError
from tabtrain.routes.console.messages import Outcome
from tabtrain.routes.console.page.outputs import Json, joined, read_outputs, write_outputs
from tabtrain.routes.console.page.transcript import Transcript

MOST_CELLS = 1_000  # each has an editor of its own
LARGEST_NOTEBOOK = 50_000_000  # bytes
_FIRST_WITH_IDS = 5  # nbformat's minor version; earlier ones forbid a cell to have an id
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_NEW = {"metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": _FIRST_WITH_IDS}


@dataclass(eq=False)
class Cell:
    kind: str = "code"  # or "markdown"; any other is shown as plain text
    source: str = ""
    rest: Json = field(default_factory=dict)  # its id, metadata and attachments
    number: int | None = None  # of the run that made its output
    transcript: Transcript = field(default_factory=Transcript)
    file_outputs: list[Any] | None = None  # whole, until the cell is run
    ran: str | None = None  # the source that made its output
    state: Outcome | str = ""  # or "waiting" or "running"

    def begin(self, number: int) -> None:
        self.transcript.clear()
        self.number, self.file_outputs, self.ran, self.state = number, None, self.source, "running"

    def as_kind(self, kind: str) -> "Cell":
        return Cell(kind, self.source, self.rest)

    def to_json(self, with_outputs: bool) -> Json:
        cell = {"cell_type": self.kind, "metadata": {}, **self.rest}
        cell["source"] = self.source.splitlines(keepends=True)
        if self.kind == "code":
            cell.pop("attachments", None)  # from when it was text
            cell |= {"execution_count": self.number if with_outputs else None, "outputs": []}
            if with_outputs:
                cell["outputs"] = self.file_outputs or write_outputs(self.transcript, self.number)
        return cell


@dataclass(eq=False)
class Notebook:
    cells: list[Cell]
    rest: Json = field(default_factory=lambda: _NEW)
    name: str = ""  # of its file, without .ipynb
    is_published: bool = False  # it began as the site's notebook of that name

    @property
    def title(self) -> str:
        """Its first heading, or else its name."""
        first = next((cell.source for cell in self.cells if cell.kind == "markdown"), "")
        heading = re.search(r"(?m)^#+ +(\S.*)", first)
        return heading[1].strip() if heading else self.name

    @property
    def plain_code(self) -> str | None:
        """Its one cell's code, if there is nothing else to it."""
        match self.cells:
            case [Cell("code", source, rest)] if not (rest or self.name) and self.rest == _NEW:
                return source
        return None

    def to_json(self, with_outputs: bool) -> Json:
        cells = [cell.to_json(with_outputs) for cell in self.cells]
        if self.rest["nbformat_minor"] >= _FIRST_WITH_IDS:
            given, seen = {str(cell.get("id")) for cell in cells}, {"None"}
            unused = (name for n in count(1) if (name := f"cell-{n}") not in given)
            for cell in cells:
                if str(cell.get("id")) in seen:
                    cell["id"] = next(unused)
                seen.add(str(cell["id"]))
        return {"cells": cells, **self.rest}

    def to_file(self) -> bytes:
        text = json.dumps(self.to_json(True), ensure_ascii=False, indent=1, sort_keys=True)
        return f"{text}\n".encode(errors="backslashreplace")  # JSON's own escape for half a pair


def one_cell(code: str) -> Notebook:
    return Notebook([Cell("code", code)])


def _cell(found: Any) -> Cell:
    match found:
        case {"cell_type": str(kind), **rest} if isinstance(rest.get("outputs", []), list):
            cell = Cell(kind, joined(rest.pop("source", "")), cast(Json, rest))
        case _:
            raise ValueError("it has a damaged cell")
    if kind == "code":
        number, outputs = cell.rest.pop("execution_count", None), cell.rest.pop("outputs", [])
        cell.number = number if isinstance(number, int) else None
        cell.file_outputs, cell.transcript = outputs, read_outputs(outputs)
        cell.ran = cell.source if outputs else None
    return cell


def from_json(found: Any) -> Notebook:
    """Raises ValueError, with the reason."""
    match found:
        case {"cells": list(cells), **rest} if rest.get("nbformat") == 4:
            if len(cells) > MOST_CELLS:
                raise ValueError(f"it has over {MOST_CELLS:,} cells")
            whole: Json = {"metadata": {}, **cast(Json, rest)}
            if not isinstance(whole.get("nbformat_minor"), int):
                whole["nbformat_minor"] = _FIRST_WITH_IDS
            return Notebook([*map(_cell, cells)] or [Cell()], whole)
        case {"nbformat": int(version)} if version != 4:
            raise ValueError(f"its format is version {version}. Save it from Jupyter as version 4")
    raise ValueError("it is not a Jupyter notebook")


def from_file(content: bytes, file_name: str) -> Notebook:
    try:
        try:
            found = json.loads(content)
        except (ValueError, RecursionError):
            raise ValueError("it is not a Jupyter notebook, or it was cut short") from None
        notebook = from_json(found)
    except ValueError as error:
        raise TabtrainError(f"{file_name} could not be opened: {error}.") from None
    notebook.name = re.sub(r"(?i)\.ipynb$", "", file_name)
    return notebook
