"""Adding examples to the classes, and keeping the engine in step with them."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.picture_limits import check_count
from tabtrain.protocol.messages import Setup
from tabtrain.routes.pictures.messages import Forget, PicturesSetup, Remember
from tabtrain.routes.pictures.page.backbone import Backbone
from tabtrain.routes.pictures.page.batches import Batches
from tabtrain.routes.pictures.page.intake import Files, Intake
from tabtrain.routes.pictures.page.project import Example, PictureClass, Project, numbers
from tabtrain.routes.pictures.page.squares import Square, decode, pixels_of, thumbnail_of
from tabtrain.studio.page.section import Section
from tabtrain.words import counted


class Classes(Section):
    """It calls project_changed(project) on each widget that has that method."""

    PART = "classes"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.project = Project()
        self.is_saved = True
        self.trains_next = False  # once the pictures that are on their way have arrived
        self._jobs: deque[Callable[[], Awaitable[None]]] = deque()
        self.bench.complete = self._with_project
        dom.window.addEventListener("beforeunload", dom.callback(self._before_leaving))

    def _with_project(self, setup: Setup) -> Setup:
        return PicturesSetup(self.project.labelling(), self.view.widget(Backbone).is_here)

    def _before_leaving(self, event: Any) -> None:
        if not self.is_saved and self.project.examples():
            event.preventDefault()

    def show(self) -> None:
        for widget in self.view.widgets:
            widget.dispatch("project_changed", self.project)

    def edited(self) -> None:
        self.is_saved = False
        self.show()
        if not self.busy:
            self.say()
            self.view.restart(self.bench)

    def remove(self, parts: list[tuple[PictureClass, list[Example]]]) -> None:
        self.bench.ask(Forget([each.number for each in self.project.remove(parts)]))
        self.edited()

    def enqueue(self, job: Callable[[], Awaitable[None]]) -> None:
        """Jobs wait their turn, since each brings pictures that must not be lost."""
        self._jobs.append(job)
        if not self.busy:
            self.start(self._work())
            self.bench.hold()

    async def _work(self) -> None:
        try:
            await self.view.widget(Backbone).ensure()
        except TabtrainError:
            self._jobs.clear()
            raise
        while self._jobs:
            try:
                await self._jobs.popleft()()
            except TabtrainError as error:
                self.say(problem=str(error))

    def ended(self) -> None:
        self.bench.release()
        self.show()
        self.view.restart(self.bench)
        if self.trains_next:
            self.bench.steer("play")
        self.trains_next = False

    def do_train(self, button: dom.Element) -> None:
        """The bench forgets a press that it holds back when the backbone's arrival restarts it."""
        self.trains_next = self.busy and self.bench.state == "running"

    def _remembering(self) -> Batches[tuple[int, bytes]]:
        return Batches(lambda pictures: self.bench.request(Remember(pictures)))

    async def add(
        self, owner: PictureClass, square: Square, name: str, recording: int = -1
    ) -> None:
        await self.bench.request(Remember([await self._file(owner, square, name, recording)]))

    async def _file(
        self, owner: PictureClass, square: Square, name: str, recording: int
    ) -> tuple[int, bytes]:
        """Make it an example. Returns what the engine must remember."""
        check_count(sum(len(each.examples) for each in self.project.classes) + 1)
        example = Example(next(numbers), name, await thumbnail_of(square), recording)
        owner.examples.append(example)
        self.is_saved = False
        self.show()
        return example.number, pixels_of(square)

    def take(self, files: Files, owner: PictureClass | None = None) -> None:
        """Without an owner, each file's folder names its class."""
        self.enqueue(partial(self._take, files, owner))

    async def _take(self, files: Files, owner: PictureClass | None) -> None:
        intake, added, notes = Intake(self), 0, set[str]()
        recordings: dict[str, int] = defaultdict(numbers.__next__, {"": -1})
        self.say("Reading the pictures…")
        async with self._remembering() as batches, aclosing(intake.squares(files)) as squares:
            async for place, square in squares:
                if not (owner or place.label):
                    intake.skip(place.path, "it is in no class's folder, so drop it on a class")
                    continue
                chosen = owner or self.project.class_for(place.label)
                name = place.path.rpartition("/")[2]
                await batches.put(
                    await self._file(chosen, square, name, recordings[place.recording])
                )
                added += 1
                notes.add("" if owner else place.note)
        news = [f"Added {counted(added, 'picture')}.", *sorted(notes - {""})]
        self.say(" ".join(news), intake.problems)

    def engine_started(self) -> None:
        self.bench.abandon_requests()
        self.cancel()
        if self.project.examples() or self.project.removed:
            self._jobs.appendleft(self._remember_again)
            self.start(self._work(), "Python has restarted, and is looking at the pictures again…")
            self.bench.hold()

    async def _remember_again(self) -> None:
        removed = [each for _, examples in self.project.removed for each in examples]
        async with self._remembering() as batches:
            for example in (*self.project.examples(), *removed):
                square = await decode(example.thumbnail, example.name)
                await batches.put((example.number, pixels_of(square)))
        self.say()


WIDGET = Classes
