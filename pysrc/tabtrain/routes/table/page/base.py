"""What the table page's widgets share: slow tasks, and sending a file to the engine."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from itertools import count
from typing import Any, TypeVar

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.routes.table.messages import reading_options

W = TypeVar("W", bound=Widget)
_PIECE = 2**22
_tickets = count(1)


def new_ticket() -> str:
    return str(next(_tickets))


def new_file(content: object, name: str) -> dom.Element:
    return dom.window.File.new(dom.js_value([content]), name)


def file_stem(text: str) -> str:
    """A name that every file system takes."""
    return re.sub(r"\W+", "_", text).strip("_")[:60] or "table"


def chosen_file(picker: dom.Element) -> dom.Element | None:
    """Empties the picker, so that choosing the same file again counts."""
    file, picker.value = picker.files.item(0), ""
    return file or None


def reading_in(fields: dom.Element) -> dict[str, Any]:
    return reading_options({each.name: each.value for each in dom.find_all(fields, "[name]")})


async def read_bytes(blob: dom.Element) -> bytes:
    try:
        return bytes((await blob.arrayBuffer()).to_bytes())
    except dom.JsException:
        raise TabtrainError(
            "The file cannot be read: it has changed or moved, or it is a folder. Choose it again."
        ) from None


class TableWidget(Widget):
    """It owns the element with data-part=PART, and does one slow task at a time."""

    PART = ""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.bench = view.bench
        self.root = view.root.querySelector(f"[data-part={self.PART}]")
        self._task: asyncio.Future[None] | None = None

    def find(self, selector: str) -> dom.Element:
        return self.root.querySelector(selector)

    def sibling(self, kind: type[W]) -> W:
        return next(widget for widget in self.view.widgets if isinstance(widget, kind))

    def panel(self, name: str) -> Any:
        return self.bench.slots[name].panel

    def say(self, news: str = "", problem: str = "") -> None:
        dom.set_text(self.find(".news"), news)
        dom.set_text(self.find(".trouble"), problem)

    @property
    def busy(self) -> bool:
        return bool(self._task and not self._task.done())

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """The newest task wins. What it could not do is said in the part's own notice."""
        self.cancel()
        self.say()
        if "" in self.bench.problems:  # such as a failed download of the readers
            self.view.restart(self.bench)
        self.root.toggleAttribute("data-waiting", True)
        self._task = asyncio.ensure_future(work)
        self._task.add_done_callback(self._ended)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _ended(self, task: asyncio.Future[None]) -> None:
        if task is self._task:
            self.root.toggleAttribute("data-waiting", False)
            self.ended()
        if not task.cancelled():
            try:
                task.result()
            except TabtrainError as error:
                self.say(problem=str(error))

    def ended(self) -> None:
        """Called when the last task is over, however it went."""

    @asynccontextmanager
    async def sent(
        self, purpose: str, file: dom.Element, reading: dict[str, Any], ticket: str = ""
    ) -> AsyncIterator[bytes]:
        """Have the engine read a file, and give its answer. It sees the size before any byte."""
        request, size = self.bench.request, file.size
        try:
            opening = {"ticket": ticket, "name": file.name, "size": str(size)}
            await request(purpose, {"step": "begin", **opening})
            for start in range(0, size, _PIECE):
                piece = await read_bytes(file.slice(start, start + _PIECE))
                await request(purpose, {"step": "add", "start": str(start)}, piece)
            yield await request(purpose, {"step": "read", "reading": json.dumps(reading)})
        except TabtrainError:
            await request(purpose, {"step": "end"})
            raise
        # Not after a cancellation, when a newer file has taken this one's place.
        await request(purpose, {"step": "end"})
