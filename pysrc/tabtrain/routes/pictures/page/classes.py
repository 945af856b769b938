"""Adding examples to the classes, undoing changes, and keeping the engine in step with them."""

import asyncio
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial
from typing import Any
from weakref import WeakValueDictionary

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.signal import Signal
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.picture_limits import SIDE, check_count
from tabtrain.protocol.messages import Setup
from tabtrain.routes.pictures.messages import Embed, Forget, ListedFile, PicturesSetup
from tabtrain.routes.pictures.page.backbone import BackboneDownload
from tabtrain.routes.pictures.page.intake import Files, Intake, Picture, fetcher
from tabtrain.routes.pictures.page.project import Example, PictureClass, Project, numbers
from tabtrain.routes.pictures.page.squares import Square, pixels_of, thumbnail_of
from tabtrain.studio.page.files import read_bytes
from tabtrain.studio.page.section import Section
from tabtrain.words import counted

# The project's identity, and each class with its name and examples as they were.
State = tuple[object, list[tuple[PictureClass, str, list[Example]]]]
_MAX_THUMBNAIL_BYTES = 3 * SIDE**2


async def _example(
    number: int, path: str, square: Square, recording: int, *files: dom.Element
) -> Example:
    """A file that is small enough may be another example's thumbnail, from a saved project."""
    thumbnail = await thumbnail_of(square)
    blobs = [thumbnail, *(file for file in files if file.size <= _MAX_THUMBNAIL_BYTES)]
    contents = [await read_bytes(blob) for blob in blobs]
    checksums = {(zlib.crc32(data), zlib.adler32(data)) for data in contents}
    return Example(number, path.rpartition("/")[2], thumbnail, checksums, recording)


class Classes(Section):
    """An example joins its class only once the engine has its features, so any state can train."""

    PART = "classes"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.project = Project()
        self.changed = Signal[None]()
        self.is_saved = True  # in a file
        self.is_kept = False  # in the browser
        self._choice = self.find(".network select")
        self.backbone: str = self._choice.value  # by which the engine has every example's features
        self.trains_next = False  # once the pictures that are on their way have arrived
        self._jobs: deque[Callable[[], Awaitable[None]]] = deque()
        # The engine's features are kept for as long as the project or the history holds an example.
        self._embedded: set[int] = set()
        self._reachable = WeakValueDictionary[int, Example]()
        self._is_recovering = False  # from a restart of the engine, which has lost them all
        self.bench.complete = self._with_project
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _with_project(self, setup: Setup) -> Setup:
        return PicturesSetup(self.project.labelling(), self.backbone)

    def on_change(self, event: Any) -> None:
        if event.target != self._choice:
            return
        if self.busy or self._reachable:
            self.enqueue(partial(self._change_backbone, self._choice.value))
        else:
            self.backbone = self._choice.value
            self._update_engine()

    async def _change_backbone(self, name: str) -> None:
        await self.view.widget(BackboneDownload).ensure(name)
        await self._look_again(name, "The other network is looking at the pictures…")
        self.backbone = name

    def _before_leaving(self, event: Any) -> None:
        if not (self.is_saved or self.is_kept) and self.project.examples():
            event.preventDefault()

    def capture(self) -> State:
        project = self.project
        return project.identity, [(each, each.name, each.examples[:]) for each in project.classes]

    def restore(self, state: State) -> None:
        self.project.identity, classes = state
        self.project.classes = [each for each, _, _ in classes]
        for each, name, examples in classes:
            each.name, each.examples = name, examples[:]
        self.edited()
        # Otherwise more pictures would arrive in a state that is meant to be without them.
        if self.busy and not self._is_recovering:
            self._jobs.clear()
            self.trains_next = False
            self.cancel()
            self.say("That stopped the reading of pictures. Add them again to go on.")

    def record(self, label: str, quiet: bool = True) -> None:
        """Call it before a change to the project, and `edited` after."""
        self.view.history.record(label, self, quiet=quiet)

    def edited(self) -> None:
        self.is_saved = self.is_kept = False
        self.changed.emit(None)
        if not self.busy:
            self.say()
            self._update_engine()

    def _update_engine(self) -> None:
        self.view.restart(self.bench)
        if gone := self._embedded.difference(self._reachable):
            self._embedded -= gone
            self.bench.ask(Forget([*gone]))

    def enqueue(self, job: Callable[[], Awaitable[None]]) -> None:
        """Jobs wait their turn, since each brings pictures that must not be lost."""
        self._jobs.append(job)
        if not self.busy:
            self.start(self._work())
            self.bench.hold()

    async def _work(self) -> None:
        try:
            await self.view.widget(BackboneDownload).ensure(self.backbone)
        except TabtrainError:
            self._jobs.clear()
            raise
        while self._jobs:
            try:
                await self._jobs.popleft()()
            except TabtrainError as error:
                self.say(problem=str(error))

    def ended(self) -> None:
        self._choice.value = self.backbone  # a change may have failed, or been stopped
        self.bench.release()
        self.changed.emit(None)
        self._update_engine()
        if self.trains_next:
            self.bench.steer("play")
        self.trains_next = False

    @action("train")
    def train_when_ready(self) -> None:
        """The bench forgets a press that it holds back when the new pictures restart it."""
        self.trains_next = self.busy and self.bench.state == "running"

    async def add(
        self, owner: PictureClass, square: Square, name: str, recording: int = -1, label: str = ""
    ) -> None:
        """A picture that was made here. With a label, it is a step of its own in the history."""
        example = await _example(next(numbers), name, square, recording)
        await self.bench.request(
            Embed(self.PART, [(example.number, pixels_of(square))], self.backbone)
        )
        if label:
            self.record(label)
        self._append(example, owner, owner.name)

    def _append(self, example: Example, owner: PictureClass | None, name: str) -> None:
        """A class that is missing, or was removed while the picture was on its way, is added."""
        self._embedded.add(example.number)
        self._reachable[example.number] = example
        check_count(sum(len(each.examples) for each in self.project.classes) + 1)
        if not owner or owner not in self.project.classes:
            (owner,) = self.project.open_classes([name])
        owner.examples.append(example)
        self.edited()

    def take(self, files: Files, owner: PictureClass | None = None) -> None:
        """Without an owner, each file's folder names its class."""
        self.enqueue(lambda: self._take(files, owner))

    async def _take(self, files: Files, owner: PictureClass | None) -> None:
        """It is one step in the history. No class gets a picture that it had before."""
        present = {
            each.name: {checksum for example in each.examples for checksum in example.checksums}
            for each in self.project.classes
        }
        recordings = defaultdict(numbers.__next__, {"": -1})
        counts, notes = Counter[str](), set[str]()
        record_once = cache(lambda: self.record("Added pictures"))

        def open_classes(names: Sequence[str]) -> None:
            if not owner and set(names) - present.keys():
                record_once()
                self.project.open_classes(names)

        async def keep(batch: Sequence[Picture]) -> None:
            self._embedded.update(each.number for each in batch)
            making = (
                _example(number, entry.path, square, recordings[entry.recording], file)
                for number, entry, file, square in batch
            )
            for picture, example in zip(batch, await asyncio.gather(*making), strict=True):
                entry = picture.entry
                if not (label := owner.name if owner else entry.label):
                    intake.skip(entry.path, "it is in no class's folder, so drop it on a class")
                elif example.checksums & present.get(label, set()):
                    counts["repeated"] += 1
                else:
                    record_once()
                    self._append(example, owner, label)
                    counts["added"] += 1
                    notes.add("" if owner else entry.note)

        self.say_progress("Reading the pictures…")
        intake = Intake(self, self.backbone, keep)
        await intake.read(files, open_classes)
        news = [f"Added {counted(counts['added'], 'picture')}.", *sorted(notes - {""})]
        if repeated := counts["repeated"]:
            news.append(f"Left out {repeated:,} that their class has already.")
        self.say(" ".join(news), intake.problems)

    async def reopen(
        self,
        classes: Sequence[tuple[str, Sequence[int]]],
        numbers: dict[int, int],
        read: Callable[[int], Awaitable[Example]],
    ) -> object:
        """Returns the identity of a project that takes this one's place, once it is whole.

        Its pictures are known by keys, for which `numbers` and `read` give the rest.
        """
        found: dict[int, Example] = {}

        async def fetch(key: str) -> dom.Element:
            example = found[int(key)] = await read(int(key))
            return example.thumbnail

        async def keep(batch: Sequence[Picture]) -> None:
            self._embedded.update(each.number for each in batch)
            self._reachable.update((each.number, found[int(each.entry.path)]) for each in batch)

        self.say_progress("Reading the kept pictures…")
        intake = Intake(self, self.backbone, keep)
        await intake.embed([(numbers[key], ListedFile(str(key))) for key in numbers], fetch)
        self.record("Opened the kept pictures", quiet=not self.project.examples())
        self.project.start_anew(
            [
                PictureClass(name, [found[key] for key in keys if numbers[key] in self._embedded])
                for name, keys in classes
            ]
        )
        self.edited()
        self.say(f"Opened {counted(len(self.project.examples()), 'picture')}.", intake.problems)
        return self.project.identity

    def engine_started(self) -> None:
        is_lost = self.busy and not self._is_recovering
        self.bench.abandon_requests()
        self.cancel()
        self._is_recovering = bool(self._reachable)
        if self._is_recovering:
            self._jobs.appendleft(self._embed_again)
        if self._jobs:
            self.start(self._work())
            self.bench.hold()
        if is_lost:
            self.say(problem="Python stopped while pictures were being read. Add them again.")

    async def _embed_again(self) -> None:
        await self._look_again(
            self.backbone, "Python has restarted, and is looking at the pictures again…"
        )
        self._is_recovering = False

    async def _look_again(self, backbone: str, progress: str) -> None:
        self.say_progress(progress)
        thumbnails = {str(number): each.thumbnail for number, each in self._reachable.items()}
        entries = [(int(path), ListedFile(path)) for path in thumbnails]
        intake = Intake(self, backbone, lambda batch: asyncio.sleep(0))
        await intake.embed(entries, fetcher(thumbnails))
        self.say_progress("")
