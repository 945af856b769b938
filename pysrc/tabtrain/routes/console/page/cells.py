"""The column of cells: which is selected, and adding, moving and deleting them."""

from collections.abc import Callable
from typing import Any

from tabtrain.page import dom, notices
from tabtrain.page.history import History
from tabtrain.routes.console.page.cell_view import CellView
from tabtrain.routes.console.page.drafts import Opened
from tabtrain.routes.console.page.editor import Editors
from tabtrain.routes.console.page.notebook import MOST_CELLS, Cell


class CellList:
    def __init__(
        self, root: dom.Element, history: History, opened: Opened, edited: Callable[[], None]
    ) -> None:
        self._root, self._history, self._opened, self._edited = root, history, opened, edited
        self._column, self._tools = map(root.querySelector, (".cells", ".cell-tools"))
        self._problem = root.querySelector(".notebook-problem")
        self._templates = dom.by_attribute(root, "data-template")
        self._editors: Editors | None = None
        self.views: dict[Cell, CellView] = {}
        self.selected = self._first_code()
        self._column.addEventListener("focusin", dom.callback(self._focused))

    @property
    def cells(self) -> list[Cell]:
        return self._opened.notebook.cells

    @property
    def _index(self) -> int:
        return self.cells.index(self.selected)

    def _first_code(self) -> Cell:
        return next((cell for cell in self.cells if cell.kind == "code"), self.cells[0])

    async def load(self) -> None:
        try:
            self._editors = await Editors.load(self._typed)
        except dom.JsException:
            self._problem.textContent = "The editor could not be loaded. Reconnect, then reload."
        self._draw()
        self._root.removeAttribute("data-waiting")

    def show(self, opened: Opened) -> None:
        """Each notebook has its own Undo, which so cannot carry one's cells into another."""
        history = self._history
        self._opened.history = history.past, history.future
        self._opened, (history.past, history.future) = opened, opened.history
        history.changed.emit("")
        self.selected = self._first_code()
        self._draw()

    def _draw(self) -> None:
        if not self._editors:
            return
        focused = dom.document.activeElement
        had_focus = self._column.contains(focused)
        for cell in self.views.keys() - set(self.cells):
            self.views.pop(cell).close()
        for cell in self.cells:  # all before any is placed, since each new editor forces a layout
            if cell not in self.views:
                template = self._templates["code" if cell.kind == "code" else "text"]
                self.views[cell] = CellView(cell, template, self._editors)
        for at, cell in enumerate(self.cells):
            node, there = self.views[cell].node, self._column.children.item(at)
            node.ariaLabel = f"Cell {at + 1}, {'code' if cell.kind == 'code' else 'text'}"
            if node != there:
                self._column.insertBefore(node, there)
        self.select(self.selected)
        if had_focus and not self._column.contains(dom.document.activeElement):
            (focused if self._tools.contains(focused) else self.views[self.selected].node).focus()

    def cell_at(self, target: dom.Element) -> Cell | None:
        key = dom.attribute(target, "data-cell")
        return next((cell for cell in self.views if str(id(cell)) == key), None)

    def _focused(self, event: Any) -> None:
        if cell := self.cell_at(event.target):
            self.select(cell)

    def _typed(self, host: dom.Element, source: str) -> None:
        if cell := self.cell_at(host):
            cell.source = source
            self.refresh(cell)
            self._edited()

    def refresh(self, cell: Cell) -> None:
        if view := self.views.get(cell):
            view.describe()

    def select(self, cell: Cell) -> None:
        left, self.selected = self.views.get(self.selected), cell
        if left and left.cell is not cell and left.is_editing_text:
            left.render()
        if (view := self.views.get(cell)) and not view.node.contains(self._tools):
            view.node.append(self._tools)
        self._tools.hidden = not view

    def step(self, by: int, focus: bool = True) -> None:
        """Select a neighbour, if there is one."""
        self.select(self.cells[max(0, min(self._index + by, len(self.cells) - 1))])
        if focus and (view := self.views.get(self.selected)):
            view.node.focus()

    def advance(self) -> None:
        """To the next cell of code, with the focus left where it is."""
        later = (cell for cell in self.cells[self._index + 1 :] if cell.kind == "code")
        self.select(next(later, self.selected))

    def type_on(self) -> None:
        """Into the next cell, which is made if there is none."""
        if self.selected is self.cells[-1]:
            self.add("code")
        else:
            self.step(1)
            if self.selected.kind == "code":
                self.edit()

    def edit(self) -> None:
        if view := self.views.get(self.selected):
            view.edit()

    def capture(self) -> tuple[list[Cell], Cell]:
        return self.cells, self.selected

    def restore(self, state: tuple[list[Cell], Cell]) -> None:
        self._opened.notebook.cells, selected = state
        if (left := self.views.get(self.selected)) and left.is_editing_text:
            left.render()
        self.selected = selected
        self._draw()
        self._edited()
        if view := self.views.get(selected):
            dom.scroll_to(view.node)

    def _change(self, label: str, cells: list[Cell], selected: Cell, quiet: bool = True) -> None:
        self._history.record(label, self, quiet=quiet)
        self.restore((cells, selected))

    def add(self, kind: str, above: bool = False) -> None:
        if len(self.cells) >= MOST_CELLS:
            notices.post(self._problem, f"A notebook holds at most {MOST_CELLS:,} cells.")
            return
        at, cell = self._index + (not above), Cell(kind)
        self._change("Added a cell", [*self.cells[:at], cell, *self.cells[at:]], cell)
        self.edit()

    def move(self, by: int) -> None:
        cells, at = self.cells[:], self._index
        if 0 <= at + by < len(cells):
            cells.insert(at + by, cells.pop(at))
            self._change("Moved a cell", cells, self.selected)

    def delete(self) -> None:
        at = self._index
        cells = [cell for cell in self.cells if cell is not self.selected] or [Cell()]
        self._change("Deleted a cell", cells, cells[min(at, len(cells) - 1)], quiet=False)

    def convert(self, kind: str) -> None:
        if self.selected.kind != kind:
            new = self.selected.as_kind(kind)
            cells = [new if cell is self.selected else cell for cell in self.cells]
            self._change("Changed a cell's kind", cells, new)

    def command(self, event: Any) -> None:
        """Jupyter's keys, for a cell that has the focus outside its editor."""
        commands: dict[str, Callable[[], None]] = {
            "Enter": self.edit,
            "ArrowUp": lambda: self.move(-1) if event.altKey else self.step(-1),
            "ArrowDown": lambda: self.move(1) if event.altKey else self.step(1),
            "a": lambda: self.add("code", above=True),
            "b": lambda: self.add("code"),
            "m": lambda: self.convert("markdown"),
            "y": lambda: self.convert("code"),
            "Delete": self.delete,
            "Backspace": self.delete,
        }
        if event.key in commands and not (event.ctrlKey or event.metaKey):
            event.preventDefault()
            if not event.repeat or event.key.startswith("Arrow"):  # a held Delete would take all
                commands[event.key]()
