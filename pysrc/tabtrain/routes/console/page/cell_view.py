"""One cell on the page: its editor or its rendered text, and its output."""

from tabtrain.page import dom
from tabtrain.routes.console.page.editor import Editors
from tabtrain.routes.console.page.log import Log
from tabtrain.routes.console.page.markdown import to_html
from tabtrain.routes.console.page.notebook import Cell


class CellView:
    def __init__(self, cell: Cell, template: dom.Element, editors: Editors) -> None:
        self.cell, self._editors = cell, editors
        self.node = dom.document.importNode(template.content, True).firstElementChild
        self.node.dataset.cell = str(id(cell))
        self._host, self._text = map(self.node.querySelector, (".editor", ".text"))
        self._editor: dom.Element = None
        self.log = Log(self.node, cell.transcript) if cell.kind == "code" else None
        if self.log:
            self._open_editor()
            self.log.draw()
            self.describe()
        else:
            self.render()

    def _open_editor(self) -> None:
        self._editor = self._editor or self._editors.open(
            self._host, self.cell.source, self.cell.kind
        )

    def edit(self) -> None:
        if not self.log:
            self._host.hidden, self._text.hidden = False, True
            self._open_editor()
        self._editor.focus()

    def render(self) -> None:
        """Text takes its editor's place."""
        if self.log:
            return
        had_focus = self._host.matches(":focus-within")
        if self.cell.kind == "markdown":
            self._text.innerHTML = to_html(self.cell.source, self.cell.rest)
        else:
            self._text.replaceChildren(dom.element("pre", self.cell.source))
        self._host.hidden, self._text.hidden = True, False
        if had_focus:
            self.node.focus()

    @property
    def is_editing_text(self) -> bool:
        return not (self.log or self._host.hidden)

    def describe(self) -> None:
        cell = self.cell
        if not self.log:
            return
        is_busy, is_stale = (
            cell.state in ("waiting", "running"),
            cell.ran not in (None, cell.source),
        )
        self.node.dataset.state = cell.state
        self.log.node.ariaBusy = str(is_busy).lower()
        dom.set_text(self.node.querySelector(".number"), "…" if is_busy else f"{cell.number or ''}")
        passed = "✓ The check has passed." if cell.state == "passed" else ""
        caption = self.node.querySelector(".output-caption")
        dom.set_text(caption, "Output of earlier code" if is_stale else passed)
        caption.classList.toggle("passed", not is_stale)

    def close(self) -> None:
        self.node.remove()
        if self._editor:
            self._editor.destroy()
