"""Where the notebook on show comes from and goes to: the menu, the address, files and links."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from tabtrain.errors import TabtrainError
from tabtrain.page import dom, notices
from tabtrain.page.address_bar import replace_address
from tabtrain.page.storage import Stored
from tabtrain.routes.console.messages import LIBRARIES
from tabtrain.routes.console.page import links
from tabtrain.routes.console.page.drafts import MOST_OPENED, DraftStore, Opened, titles
from tabtrain.routes.console.page.notebook import LARGEST_NOTEBOOK, Notebook, from_file, one_cell

_NOTICES = {
    "link": "This code came from a link. Read it first: nothing happens until you press Run.",
    "file": "This notebook came from a file. Nothing happens until you press Run.",
    "private": "This code is for your own data, so it is not stored. A reload forgets it.",
}
_LABELS = {
    "link": "From a link",
    "file": "From a file",
    "published": "From this site",
    "private": "For your own data",
    "deleted": "Deleted draft",
}
_IMPORTS_A_LIBRARY = re.compile(rf"(?m)^[ \t]*(import|from) .*\b({'|'.join(LIBRARIES)})\b")
_NO_LIBRARIES = "This site was built without pandas and matplotlib, so this code cannot run here."
_UNSAVED = (
    "The browser refused to store your draft. Download the notebook before you close or reload "
    "this tab."
)


async def _download(name: str) -> bytes:
    """One that the build knew has an address of its own. Others were added to the finished site."""
    url = getattr(dom.window.tabtrain.urls, f"notebooks/{name}.ipynb", None)
    try:
        response = await dom.window.fetch(url or f"notebooks/{quote(name, safe='')}.ipynb")
        if response.ok:
            return bytes((await response.arrayBuffer()).to_bytes())
        if response.status == 404:
            raise TabtrainError(f"This site has no notebook named “{name}”. Choose from the menu.")
    except dom.JsException:
        pass
    raise TabtrainError(f"The notebook “{name}” could not be downloaded. Reconnect and reload.")


async def _read(file: dom.Element) -> Notebook:
    if file.size > LARGEST_NOTEBOOK:
        raise TabtrainError(
            f"{file.name} is over {LARGEST_NOTEBOOK // 10**6} MB. Clear its outputs in Jupyter, "
            "then open it again."
        )
    try:
        return from_file((await file.arrayBuffer()).to_bytes(), file.name)
    except dom.JsException:
        raise TabtrainError(f"{file.name} could not be read.") from None


class NotebookPane:
    def __init__(self, root: dom.Element, replaced: Callable[[], None]) -> None:
        self._replaced = replaced
        shown = Stored("sessionStorage", "console-shown")  # each tab has its own
        self.store = DraftStore(Stored("localStorage", "console-drafts"), shown)
        self.menu = root.querySelector("select")
        self._root = root
        self._buttons = dom.by_attribute(root, "data-action")
        self._notice = root.querySelector(".origin")
        self._problem = root.querySelector(".notebook-problem")
        self._news = root.querySelector(".notebook-news")
        self._link = root.querySelector(".share-link")
        self._lacks_libraries = root.hasAttribute("data-lean")
        self._published = [option.value for option in self.menu.options]
        self._own = self.menu.querySelector("optgroup")
        self._choices: list[str | Opened] = []
        self._labels: list[str] = []
        self._awaited: str | None = None  # a published notebook that is on its way
        self._then: list[Callable[[], None]] = []
        self._describe()
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _before_leaving(self, event: Any) -> None:
        if self.store.unsaved:
            event.preventDefault()

    def when_open(self, act: Callable[[], None]) -> None:
        """So that an early Run is for the notebook that was asked for."""
        self._then.append(act) if self._awaited else act()

    def _await(self, name: str | None) -> None:
        self._awaited, self._then = name, []
        self.menu.toggleAttribute("data-waiting", bool(name))

    def follow(self, address: str) -> None:
        self._problem.textContent = ""
        self._await(None)
        current = self.store.current
        try:
            linked = links.linked_notebook(address)
        except TabtrainError as error:
            self._problem.textContent = str(error)
            return
        if linked:
            if not (current.is_unedited_link and current.address == address):
                self.open(Opened(linked, "link", address=address))
        elif name := links.published_name(address):
            if not (current.notebook.is_published and current.notebook.name == name):
                self._resume(name)
        elif current.is_unedited_link:
            self.go_back()

    def _resume(self, name: str) -> None:
        """A pupil's edits come before the teacher's original."""
        fresh = (each for each in self.store.opened if self._unedited(each) == name)
        if opened := self.store.edits_of(name) or next(fresh, None):
            self.open(opened)
        else:
            self.open_original(name)

    @staticmethod
    def _unedited(opened: Opened) -> str | None:
        is_original = opened.origin == "published" and opened.draft is None
        return opened.notebook.name if is_original else None

    def open_original(self, name: str) -> None:
        self._await(name)
        dom.spawn(self._fetch(name))

    async def _fetch(self, name: str) -> None:
        try:
            notebook = from_file(await _download(name), f"{name}.ipynb")
        except TabtrainError as error:
            if self._awaited == name:
                self._await(None)
                self._describe()
                notices.post(self._problem, str(error))
            return
        if self._awaited == name:
            notebook.is_published, then = True, self._then
            self.open(Opened(notebook, "published"))
            for act in then:
                act()

    async def open_files(self, files: list[dom.Element]) -> None:
        """The first is shown, and the rest wait in the menu."""
        if len(files) > MOST_OPENED:
            notices.post(self._problem, f"Open at most {MOST_OPENED} notebooks at a time.")
            return
        opened, problems = [], []
        for file in files:
            try:
                opened.append(Opened(await _read(file), "file"))
            except TabtrainError as error:
                problems.append(str(error))
        if opened:
            self.open(*reversed(opened))
        if len(opened) > 1:
            notices.post(self._news, f"Opened {len(opened)} notebooks. The menu lists them.")
        if problems:
            notices.post(self._problem, " ".join(problems))

    def open(self, *in_turn: Opened) -> None:
        self._await(None)
        self._problem.textContent = ""
        for opened in in_turn:
            self.store.open(opened)
        self._replaced()
        self._changed()

    def open_new(self) -> None:
        self.open(Opened(one_cell(""), "new"))

    def choose(self) -> None:
        if (index := self.menu.selectedIndex) >= len(self._choices):
            name = self.menu.value
            self._resume(name)
            self.menu.value = name  # not its draft's entry, or arrow keys could never get past it
        else:
            choice = self._choices[index]
            self.open(self.store.find(choice) if isinstance(choice, str) else choice)

    def go_back(self) -> None:
        if self.store.previous:
            self.open(self.store.previous)
            self.edited()  # so that a new tab shows it too

    def edited(self) -> None:
        self.store.edited()
        self._changed()

    def delete_draft(self) -> None:
        if self.store.current.draft is not None:
            self.store.delete()
            self._changed()
            notices.post(self._news, "The draft is deleted. Any edit here stores it again.")

    def _changed(self) -> None:
        current = self.store.current
        notices.show_state(self._problem, _UNSAVED if current.draft in self.store.unsaved else "")
        self._news.textContent, self._link.hidden = "", True
        self._describe()
        if not self._root.isConnected:
            return
        # The address says what a reload is to show.
        if current.notebook.is_published:
            replace_address(links.published_address(current.notebook.name))
        else:
            replace_address(current.address if current.is_unedited_link else "#/console")

    async def share(self) -> None:
        current = self.store.current
        try:
            if current.origin == "private":
                raise TabtrainError(
                    "This code is for your own data, so it is not put in a link. Download it."
                )
            name = self._unedited(current)
            address = links.published_address(name) if name else links.address_of(current.notebook)
        except TabtrainError as error:
            notices.post(self._problem, str(error))
            return
        field = self._link.querySelector("input")
        field.value = dom.window.location.href.partition("#")[0] + address
        self._link.hidden = False
        try:
            await dom.window.navigator.clipboard.writeText(field.value)
            done = "The link is copied."
        except (dom.JsException, AttributeError):  # plain HTTP has no clipboard
            field.select()
            done = "Copy this link."
        notices.post(self._news, f"{done} It opens the cells, without their outputs or your files.")

    def _describe(self) -> None:
        store, current = self.store, self.store.current
        is_draft, notebook = current.draft is not None, current.notebook
        has_original = notebook.is_published and not self._unedited(current)
        notice = _NOTICES.get(current.origin, "")
        if has_original and is_draft:
            notice = "This is your own copy, with your edits. It is kept in this browser."
        sources = (cell.source for cell in notebook.cells if cell.kind == "code")
        if self._lacks_libraries and any(map(_IMPORTS_A_LIBRARY.search, sources)):
            notice = f"{notice} {_NO_LIBRARIES}".strip()
        notice = notice or ("Your earlier draft is kept." if store.previous else "")
        dom.set_text(self._notice.firstElementChild, notice)
        self._notice.toggleAttribute("data-filled", bool(notice))
        self._buttons["back"].hidden = not store.previous
        self._buttons["original"].hidden = not has_original
        dom.set_disabled(self._buttons["delete-draft"], not is_draft)
        self._list_choices()

    def _list_choices(self) -> None:
        store, current = self.store, self.store.current
        titled = zip(titles(store.drafts), store.drafts, strict=True)
        entries: list[tuple[str, str | Opened]] = [(f"Draft: {t}", draft) for t, draft in titled]
        for each in sorted(store.opened, key=lambda each: each.arrival):
            is_listed = each.draft in store.drafts or self._unedited(each) in self._published
            if not is_listed and (each is current or (each.origin in _LABELS and not each.draft)):
                label = _LABELS.get(each.origin, "New notebook")
                if each.notebook.name:
                    label = f"{each.notebook.name} ({label.lower()})"
                entries.append((label, each))
        self._choices = [choice for _, choice in entries]
        if self._labels != (labels := [label for label, _ in entries]):
            self._labels, self._own.hidden = labels, not labels
            self._own.replaceChildren(*(dom.element("option", label) for label in labels))
        chosen = (current, current.draft)
        index = next((at for at, choice in enumerate(self._choices) if choice in chosen), None)
        if index is None:
            index = len(self._choices) + self._published.index(current.notebook.name)
        self.menu.selectedIndex = index
