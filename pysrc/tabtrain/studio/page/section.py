"""A widget that owns one part of a page, with its slow task, its notices and its files."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import wraps
from itertools import count
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom, notices
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Snapshot
from tabtrain.studio.messages import PIECE_BYTES, BeginUpload, EndTransfer, FetchPiece, UploadPiece
from tabtrain.studio.page.files import read_bytes
from tabtrain.studio.page.widget import StudioWidget

Work = Callable[..., Coroutine[Any, Any, None]]


class Section(StudioWidget):
    """Its element has data-part=PART, and its requests have that topic. One task runs at a time."""

    PART = ""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.root = view.root.querySelector(f"[data-part={self.PART}]")
        self._task: asyncio.Future[None] | None = None
        self._bar = self.find("progress.task")

    def find(self, selector: str) -> dom.Element:
        return self.root.querySelector(selector)

    def say(self, news: str = "", problem: str = "") -> None:
        notices.post(self.find(".news"), news)
        notices.post(self.find(".trouble"), problem)

    def say_progress(self, text: str) -> None:
        notices.show_progress(self.find(".news"), text)

    def download(self, name: str, data: bytes | dom.Element) -> None:
        dom.save_file(name, data)
        self.say(f"Downloaded {name}.")

    @property
    def busy(self) -> bool:
        return bool(self._task and not self._task.done())

    def start(self, work: Coroutine[Any, Any, None], progress: str = "") -> None:
        """Cancels any earlier task. A TabtrainError becomes the section's notice."""
        self.cancel()
        self.say()
        if progress:
            self.say_progress(progress)
        if "" in self.bench.problems:  # such as a failed download of the readers
            self.view.restart(self.bench)
        self.root.toggleAttribute("data-waiting", True)
        self._bar.value = 0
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

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        if self.busy and self.PART in snapshot.fractions:
            self._bar.value = snapshot.fractions[self.PART]

    def engine_started(self) -> None:
        if self.busy:
            self.cancel()
            self.say(problem="Python stopped before this was finished. Try it again.")

    @asynccontextmanager
    async def transfer(self, file: dom.Element | None = None) -> AsyncIterator[None]:
        """The engine holds the file, and any that it offers in return, until the block ends."""
        request, topic = self.bench.request, self.PART
        try:
            if file is not None:  # an empty File counts as false
                await request(BeginUpload(topic, file.name, file.size))
                for start in range(0, file.size, PIECE_BYTES):
                    piece = await read_bytes(file.slice(start, start + PIECE_BYTES))
                    await request(UploadPiece(topic, start, piece))
            yield
        except TabtrainError:
            await request(EndTransfer(topic))
            raise
        # Not after a cancellation, when a newer file has taken this one's place.
        await request(EndTransfer(topic))

    async def save_offer(self, name: str) -> None:
        """Download the file that the engine has offered."""
        blobs = dom.js_value([])  # they keep it out of Python's memory, which never shrinks
        for number in count():
            piece = await self.bench.request(FetchPiece(self.PART, number))
            if not piece:
                break
            blobs.push(dom.window.Blob.new(dom.js_value([piece])))
        dom.save_file(name, dom.window.Blob.new(blobs))


def task(name: str, progress: str = "") -> Callable[[Work], Callable[..., None]]:
    """As `action`, for a section's async method, which the click starts as its task."""

    def decorate(work: Work) -> Callable[..., None]:
        @wraps(work)
        def start(section: Section, *button: dom.Element) -> None:
            section.start(work(section, *button), progress)

        return action(name)(start)

    return decorate


class FileSection(Section):
    """`Drops` gives it the files from its picker, and those dropped on data-drop=PART."""

    def take(self, file: dom.Element) -> None:
        raise NotImplementedError

    def take_all(self, files: Sequence[dom.Element]) -> None:
        if len(files) > 1:
            self.say(problem=f"That was {len(files)} files. Drop one at a time.")
        elif files and not files[0].size:
            self.say(problem=f"{files[0].name} is empty: it has 0 bytes. Choose another file.")
        elif files:
            self.take(files[0])

    def claims(self, file: dom.Element) -> bool:
        """Whether the file is meant for this section, wherever it is dropped."""
        return False
