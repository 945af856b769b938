"""Files, folders and zip files, as a stream of squares."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.picture_limits import MOST_PICTURES, check_count, skipped
from tabtrain.routes.pictures.messages import Arrange, Placed, Unzip
from tabtrain.routes.pictures.page.squares import Square, decode
from tabtrain.studio.page.files import new_file
from tabtrain.studio.page.section import Section

Files = dict[str, dom.Element]  # by path
_AT_ONCE = 3  # the browser decodes these while the engine looks at the one before
_MOST_NAMED = 10
_MOST_UNZIPPED = 32  # by one request


def by_path(files: Sequence[dom.Element]) -> Files:
    check_count(len(files))
    found: Files = {}
    for file in files:
        path = file.webkitRelativePath or file.name
        found[f"{len(found)} {path}" if path in found else path] = file
    return found


def _promised(call: Callable[[object, object], object]) -> Awaitable[dom.Element]:
    promise: Awaitable[dom.Element] = dom.window.Promise.new(lambda yes, no: call(yes, no))
    return promise


async def files_under(entries: Sequence[dom.Element]) -> Files:
    """Those of a drop, through its folders."""
    waiting = list(entries)
    found: Files = {}
    try:
        while waiting and len(found) <= MOST_PICTURES:
            entry = waiting.pop()
            if entry.isFile:
                found[entry.fullPath.lstrip("/")] = await _promised(entry.file)
                continue
            reader = entry.createReader()
            while len(more := await _promised(reader.readEntries)):
                waiting += more
    except dom.JsException:
        raise TabtrainError("The folder cannot be read. Choose it again.") from None
    return found


class Intake:
    """Reads for a section, and shows the progress on its bar."""

    def __init__(self, section: Section) -> None:
        self._section = section
        self._unzipping = asyncio.Lock()
        self._skipped: list[str] = []

    def skip(self, path: str, cause: object) -> None:
        self._skipped.append(skipped(path, cause))

    @property
    def problems(self) -> str:
        named, more = self._skipped[:_MOST_NAMED], len(self._skipped) - _MOST_NAMED
        return " ".join([*named, f"And {more:,} more."] if more > 0 else named)

    async def squares(self, files: Files) -> AsyncGenerator[tuple[Placed, Square], None]:
        request, topic = self._section.bench.request, self._section.PART
        zips = [path for path in files if path.lower().endswith(".zip")]
        ahead: dict[str, bytes | str] = {}

        async def given(path: str) -> dom.Element:
            return files[path]

        async def unzipped(path: str) -> dom.Element:
            async with self._unzipping:  # a newer request on a topic would replace an older
                if path not in ahead:
                    at = paths.index(path)
                    ahead.update(await request(Unzip(topic, paths[at : at + _MOST_UNZIPPED])))
            if isinstance(content := ahead.pop(path), str):
                raise TabtrainError(content)
            return new_file(content, path)

        loose = await request(Arrange(topic, [path for path in files if path not in zips]))
        async with aclosing(self._decoded(loose, given)) as squares:
            async for each in squares:
                yield each
        for path in zips:
            async with self._section.transfer(files[path]):
                inside = await request(Arrange(topic, None))
                paths = [each.path for each in inside]
                async with aclosing(self._decoded(inside, unzipped)) as squares:
                    async for each in squares:
                        yield each

    async def _decoded(
        self, placed: Sequence[Placed], fetch: Callable[[str], Awaitable[dom.Element]]
    ) -> AsyncGenerator[tuple[Placed, Square], None]:
        async def read(path: str) -> Square | None:
            try:
                return await decode(await fetch(path), path)
            except TabtrainError as error:
                self.skip(path, error)
                return None

        bar = self._section.find("progress.task")
        ahead = deque(asyncio.ensure_future(read(each.path)) for each in placed[:_AT_ONCE])
        try:
            for at, each in enumerate(placed):
                square = await ahead.popleft()
                if at + _AT_ONCE < len(placed):
                    ahead.append(asyncio.ensure_future(read(placed[at + _AT_ONCE].path)))
                bar.value = at / len(placed)
                if square is not None:
                    yield each, square
        finally:
            for task in ahead:
                task.cancel()
