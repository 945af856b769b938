"""The editor, with its menu of drafts and examples and a notice of where its code came from."""

import re
from collections.abc import Callable

from tabtrain.errors import TabtrainError
from tabtrain.page import dom, notices
from tabtrain.page.address_bar import replace_address
from tabtrain.page.storage import Stored
from tabtrain.routes.console.messages import LIBRARIES
from tabtrain.routes.console.page.drafts import (
    DRAFT,
    LINK,
    PRIVATE,
    DraftStore,
    linked_code,
    titles,
)
from tabtrain.routes.console.page.editor import Editor
from tabtrain.routes.console.page.examples import EXAMPLES

_NOTICES = {
    LINK: "This code came from a link. Read it first: nothing happens until you press Run.",
    PRIVATE: "This code is for your own data, so it is not stored. A reload forgets it.",
}
_IMPORTS_A_LIBRARY = re.compile(rf"(?m)^[ \t]*(import|from) .*\b({'|'.join(LIBRARIES)})\b")
_NO_LIBRARIES = "This site was built without pandas and matplotlib, so this code cannot run here."
_UNSAVED = "The browser refused to store your draft. Copy it before you close or reload this tab."


class EditorPane:
    def __init__(
        self, root: dom.Element, run: Callable[[], None], changed: Callable[[bool], None]
    ) -> None:
        self._changed = changed  # it is told whether other code took the place of the last
        shown = Stored("sessionStorage", "console-shown")  # each tab has its own
        self.store = DraftStore(Stored("localStorage", "console-drafts"), shown)
        self.menu = root.querySelector("select")
        self._root = root
        self._editor = Editor(root.querySelector(".editor"), self._edited, run)
        self._notice = root.querySelector(".origin")
        self._problem = root.querySelector(".editor-problem")
        self._lacks_libraries = root.hasAttribute("data-lean")
        self._choices: list[tuple[str, str]] = []
        self._labels: list[str] = []
        self._describe()

    async def load(self) -> None:
        try:
            await self._editor.load()
        except dom.JsException:
            self._problem.textContent = "The editor could not be loaded. Reconnect, then reload."
        self._editor.show(self.store.code)
        self._root.removeAttribute("data-waiting")

    def follow(self, address: str) -> None:
        self._problem.textContent = ""
        try:
            code = linked_code(address)
        except TabtrainError as error:
            self._problem.textContent, code = str(error), None
        if code is not None:
            if (self.store.origin, self.store.code) != (LINK, code):
                self.open(LINK, code)
        elif self.store.origin == LINK and not self.store.edited and self.store.previous:
            self.go_back()

    def open(self, origin: str, code: str) -> None:
        self.store.open(origin, code)
        self._show()

    def choose(self) -> None:
        self.open(*self._choices[self.menu.selectedIndex])

    def go_back(self) -> None:
        self.store.go_back()
        self._show()

    def _show(self) -> None:
        self._editor.show(self.store.code)
        self._changed(True)
        self._describe()
        if self.store.origin != LINK:
            self._drop_link()

    def _edited(self, code: str) -> None:
        self.store.edit(code)
        self._changed(False)
        notices.show_state(self._problem, "" if self.store.saved else _UNSAVED)
        self._describe()
        self._drop_link()

    def _drop_link(self) -> None:
        """Otherwise a reload would bring the link's code back."""
        if self._root.isConnected:
            replace_address("#/console")

    def _describe(self) -> None:
        store = self.store
        kept = "Your earlier draft is kept." if store.previous else ""
        notice = _NOTICES.get(store.origin, "")
        if self._lacks_libraries and _IMPORTS_A_LIBRARY.search(store.code):
            notice = f"{notice} {_NO_LIBRARIES}".strip()
        dom.set_text(self._notice.firstElementChild, notice or kept)
        self._notice.toggleAttribute("data-filled", bool(notice or kept))
        self._notice.lastElementChild.hidden = not kept

        titled = zip(titles(store.drafts), store.drafts, strict=True)
        entries = [(f"Draft: {title}", DRAFT, code) for title, code in titled]
        if store.private is not None:
            entries.append(("For your own data", PRIVATE, store.private))
        entries += [(name, name, code) for name, code in EXAMPLES.items()]
        current = (DRAFT if store.is_draft else store.origin, store.code)
        if current not in (entry[1:] for entry in entries):
            entries.insert(0, ("New draft" if store.is_draft else "From a link", *current))
        self._choices = [entry[1:] for entry in entries]
        if self._labels != (labels := [entry[0] for entry in entries]):
            self._labels = labels
            self.menu.replaceChildren(*(dom.element("option", label) for label in labels))
        self.menu.selectedIndex = self._choices.index(current)
