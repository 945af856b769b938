"""Reads files, folders and zip files, and has the engine embed their pictures in batches."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.picture_limits import skipped
from tabtrain.routes.pictures.messages import Embed, ListedFile, ListFiles, Unzip
from tabtrain.routes.pictures.page.project import numbers
from tabtrain.routes.pictures.page.squares import Square, decode, pixels_of
from tabtrain.studio.page.files import new_file
from tabtrain.studio.page.section import Section

Files = dict[str, dom.Element]  # by path
Fetch = Callable[[str], Awaitable[dom.Element]]
OnClasses = Callable[[Sequence[str]], None]

_PREFETCH = 3  # pictures that the browser decodes while the engine works on earlier ones
_MAX_BATCH = 32  # pictures, of 200 kB each: enough for the engine's workers to share
_MOST_NAMED = 10  # of the files that are skipped


class Picture(NamedTuple):
    number: int
    entry: ListedFile
    file: dom.Element
    square: Square


class Intake:
    """Reads for a section, with the progress on its bar. `keep` gets each batch once embedded."""

    def __init__(
        self, section: Section, backbone: str, keep: Callable[[list[Picture]], Awaitable[None]]
    ) -> None:
        self._section, self._request, self._keep = section, section.bench.request, keep
        self._backbone = backbone
        self._skipped: list[str] = []

    def skip(self, path: str, cause: object) -> None:
        self._skipped.append(skipped(path, cause))

    @property
    def problems(self) -> str:
        named, more = self._skipped[:_MOST_NAMED], len(self._skipped) - _MOST_NAMED
        return " ".join([*named, f"And {more:,} more."] if more > 0 else named)

    async def read(self, files: Files, on_classes: OnClasses | None = None) -> None:
        """`on_classes` gets the classes of a saved project, before its pictures."""
        topic, zips = self._section.PART, [path for path in files if path.lower().endswith(".zip")]
        loose, _ = await self._request(
            ListFiles(topic, [p for p in files if p not in zips], self._backbone)
        )
        await self.embed([(next(numbers), each) for each in loose], fetcher(files))
        for path in zips:
            async with self._section.transfer(files[path]):
                inside, classes = await self._request(ListFiles(topic, None, self._backbone))
                if on_classes and classes:
                    on_classes(classes)
                unzip = self._unzipper([each.path for each in inside])
                await self.embed([(next(numbers), each) for each in inside], unzip)

    def _unzipper(self, paths: list[str]) -> Fetch:
        lock, ahead = asyncio.Lock(), dict[str, bytes | str]()

        async def unzip(path: str) -> dom.Element:
            async with lock:  # a newer request on a topic would replace an older
                if path not in ahead:
                    wanted = paths[paths.index(path) :][:_MAX_BATCH]
                    ahead.update(await self._request(Unzip(self._section.PART, wanted)))
            if isinstance(content := ahead.pop(path), str):
                raise TabtrainError(content)
            return new_file(content, path)

        return unzip

    async def embed(self, entries: Sequence[tuple[int, ListedFile]], fetch: Fetch) -> None:
        """A pipeline: while the engine has a batch, the last is kept and the next is decoded."""

        async def read(number: int, entry: ListedFile) -> Picture | None:
            try:
                file = await fetch(entry.path)
                return Picture(number, entry, file, await decode(file, entry.path))
            except TabtrainError as error:
                self.skip(entry.path, error)
                return None

        async def send(batch: list[Picture]) -> list[Picture]:
            if pixels := [(each.number, pixels_of(each.square)) for each in batch]:
                await self._request(Embed(f"{self._section.PART} batch", pixels, self._backbone))
            return batch

        bar, batch = self._section.find("progress.task"), []
        ahead = deque(asyncio.ensure_future(read(*each)) for each in entries[:_PREFETCH])
        sending = asyncio.ensure_future(send([]))
        try:
            for at in range(len(entries)):
                if picture := await ahead.popleft():
                    batch.append(picture)
                if at + _PREFETCH < len(entries):
                    ahead.append(asyncio.ensure_future(read(*entries[at + _PREFETCH])))
                bar.value = at / len(entries)
                if sending.done() or len(batch) == _MAX_BATCH or not ahead:
                    embedded = await sending
                    sending, batch = asyncio.ensure_future(send(batch)), []
                    await self._keep(embedded)
            await self._keep(await sending)
        finally:
            for task in (*ahead, sending):
                task.cancel()


def fetcher(files: Files) -> Fetch:
    return lambda path: asyncio.sleep(0, result=files[path])
