"""The offer to keep the project in this browser, and the list of those that are kept."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom, notices
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.routes.pictures.page import project_store
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.project import PictureClass
from tabtrain.routes.pictures.page.project_store import ForgottenError, KeptCopy, Outline
from tabtrain.studio.page.database import is_persistent
from tabtrain.words import clipped, counted

_SECONDS_APART = 0.3  # between writes, so that pictures which arrive together are written together
_MAY_BE_EVICTED = "The browser may clear them, as Safari does after a week without a visit."
_FORKED = "Another tab changed this project, so this tab's version is kept beside it."
_PARTLY_OPENED = "Not every picture opened, so the kept copy stays as it was. It is listed above."
_OVERTAKEN = "Another tab has changed this project since. It is listed above."


def _title(outline: Outline) -> str:
    return clipped(", ".join(name for name, _ in outline.classes), 80) or "No classes"


def _item(outline: Outline) -> dom.Element:
    when, name = dom.window.Date.new(outline.time).toLocaleString(), f"kept-{outline.name}"
    about = [
        dom.element("strong", _title(outline), id=name),
        dom.element("span", f"{counted(len(outline.keys), 'picture')} in this browser, {when}"),
    ]
    buttons = [
        dom.element("button", text, data_action=verb, value=outline.name, aria_describedby=name)
        for text, verb in (("Go on with these", "reopen_project"), ("Forget", "forget_project"))
    ]
    return dom.element("li", [dom.element("p", about), *buttons])


class KeptProject(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._classes = view.widget(Classes)
        self._project = self._classes.project
        self._list = view.root.querySelector(".kept-projects")
        self._root = view.root.querySelector(".keep-offer")
        self._tick, self._state, self._trouble = dom.find_all(self._root, "input, p")
        self._copies: dict[object, KeptCopy] = {}  # by the project's identity
        self._outlines: dict[str, Outline] = {}  # of all that were kept at the last look
        self._listed: list[Outline] = []
        self._is_persistent, self._is_write_due = True, False
        self._lock, self._jobs = asyncio.Lock(), 0
        self._classes.changed.connect(self._follow)
        dom.window.addEventListener("focus", dom.callback(self._look_again))
        self._look_again()

    @property
    def _copy(self) -> KeptCopy | None:
        return self._copies.get(self._project.identity)

    def _enqueue(self, job: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """One at a time, so that no write is under way as its project is forgotten."""

        async def run() -> None:
            async with self._lock:
                try:
                    await job()
                except TabtrainError as error:
                    notices.show_state(self._trouble, str(error))
                with suppress(TabtrainError):  # it is said when someone tries to keep pictures
                    await self._look()
                self._jobs -= 1
                self._root.toggleAttribute("data-waiting", bool(self._jobs))
                self._show()

        self._jobs += 1
        self._root.toggleAttribute("data-waiting", True)
        dom.spawn(run())

    def _look_again(self, event: Any = None) -> None:
        self._enqueue(partial(asyncio.sleep, 0))

    async def _look(self) -> None:
        """Another tab may have changed anything."""
        self._outlines = {each.name: each for each in await project_store.outlines()}
        for copy in [*self._copies.values()]:
            if copy.outline.revision and copy.outline.name not in self._outlines:
                if copy is self._copy:
                    notices.show_state(self._trouble, str(ForgottenError()))
                self._let_go(copy.outline.name)

    def _let_go(self, name: str) -> None:
        self._copies = {key: e for key, e in self._copies.items() if e.outline.name != name}

    def _show(self) -> None:
        copy, state = self._copy, ""
        own = copy.outline if copy else None
        is_latest = own in self._outlines.values()
        self._classes.is_kept = bool(copy and is_latest and not copy.is_behind)
        if not self._jobs:  # or a tick that was just taken off would come back for a moment
            self._tick.checked = bool(copy)
        if copy and copy.outline.revision:
            words = [f"{counted(len(copy.outline.keys), 'picture')} kept."]
            words += [_FORKED] * copy.has_forked + [_MAY_BE_EVICTED] * (not self._is_persistent)
            state = " ".join(words) if is_latest else _OVERTAKEN
        dom.set_text(self._state, state)
        if (others := [each for each in self._outlines.values() if each != own]) != self._listed:
            self._listed = others
            self._list.replaceChildren(*map(_item, others))

    def _follow(self, _: None = None) -> None:
        if copy := self._copy:
            copy.classes = self._project.classes
        if self._copies and not self._is_write_due:
            self._is_write_due = True
            self._enqueue(self._write)

    async def _write(self) -> None:
        await asyncio.sleep(_SECONDS_APART * self._classes.busy)
        self._is_write_due = False
        for copy in [*self._copies.values()]:
            with suppress(ForgottenError):  # the next look says so
                while copy.is_behind:
                    await copy.write()
                    if self._is_write_due:
                        break
            notices.show_state(self._trouble, "")

    def on_change(self, event: Any) -> None:
        if event.target != self._tick:
            return
        notices.show_state(self._trouble, "")
        if self._tick.checked:
            self._enqueue(partial(self._begin, self._project.identity, self._project.classes))
        else:
            self._enqueue(partial(self._end, self._project.identity))

    async def _begin(self, identity: object, classes: list[PictureClass]) -> None:
        await project_store.outlines()  # where storage is denied, the tick comes off again
        self._copies.setdefault(identity, KeptCopy(Outline())).classes = classes
        self._follow()
        self._is_persistent = await is_persistent()

    async def _end(self, identity: object) -> None:
        if copy := self._copies.get(identity):
            await self._look()
            if copy.outline in self._outlines.values():  # not what another tab has made of it
                await self._forget(copy.outline.name)
            self._copies.pop(identity, None)

    async def _forget(self, name: str) -> None:
        await project_store.forget(name)
        self._let_go(name)

    @action("forget_project")
    def forget(self, button: dom.Element) -> None:
        outline = self._outlines.get(button.value)
        if outline and dom.window.confirm(f"Delete the kept pictures of {_title(outline)}?"):
            self._enqueue(partial(self._forget, outline.name))
            self._tick.focus()  # the button that had it will be gone

    @action("reopen_project")
    def reopen(self, button: dom.Element) -> None:
        self._classes.enqueue(partial(self._reopen, button.value))
        self._classes.find("[data-action=train]").focus()

    async def _reopen(self, name: str) -> None:
        async with self._lock:
            await self._look()
        if not (outline := self._outlines.get(name)):
            self._show()
            raise ForgottenError
        if self._copy and self._copy.outline == outline:  # the button was pressed twice
            return
        copy = KeptCopy(outline)
        identity = await self._classes.reopen(outline.classes, copy.numbers, copy.read)
        # Following a part would delete the rest, which may have failed only this once.
        if is_whole := len(self._project.examples()) == len(outline.keys):
            self._copies[identity] = copy
        notices.show_state(self._trouble, "" if is_whole else _PARTLY_OPENED)
        self._follow()
