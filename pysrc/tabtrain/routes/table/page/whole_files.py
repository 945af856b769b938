"""Predicting a whole file, scoring the model on one, and filling the loaded sheet's blanks."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Request
from tabtrain.routes.table.messages import EvaluateFile, FillBlanks, Offered, PredictFile
from tabtrain.studio.page.current import ModelCopy, ModelSection
from tabtrain.studio.page.files import file_stem, without_ending
from tabtrain.studio.page.section import FileSection, Section, task
from tabtrain.studio.sheet.messages import Decisions, Reading
from tabtrain.studio.sheet.page.decisions import options_of, show_decisions
from tabtrain.studio.sheet.page.fields import ReadingFields
from tabtrain.words import clipped


async def save_offered(section: Section, offered: Offered, source: str, ending: str) -> None:
    name = f"{file_stem(without_ending(source))}_{ending}{offered.suffix}"
    await section.save_offer(name)
    facts, said = section.panel("facts"), [f"Downloaded {name}.", offered.summary]
    if facts and facts.outdated:
        said.append("The model is out of date.")
    if facts and facts.leaks:
        said.append("The model may rest on a leak.")
    section.say(" ".join(said))


class PredictionFile(FileSection, ModelSection):
    """Its reading settings are those of one file: the last or, before there is any, the next."""

    PART = "batch"
    DOING = "Predicting the rows of"
    REQUEST: type[PredictFile | EvaluateFile] = PredictFile

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._file: dom.Element | None = None
        self._fields = ReadingFields(self.find(".reading"))

    def take(self, file: dom.Element | None) -> None:
        if self._file is not None:
            self._fields.show(Reading())
        self._file = file
        whose = f"These settings are for {clipped(file.name)} alone." if file else ""
        self.find(".for-file").textContent = whose
        self._begin()

    def _begin(self) -> None:
        show_decisions(self.root, Decisions())
        if self._file is not None:
            self.start(self._run(self._file), f"{self.DOING} {self._file.name}…")

    async def _run(self, file: dom.Element) -> None:
        request: Request[Any] = self.REQUEST(self._fields.read())
        async with self.transfer(file):
            answer: Offered | Decisions = await self.bench.request(request)
            self.say_progress("")
            if isinstance(answer, Offered):
                await save_offered(self, answer, file.name, "predictions")
        show_decisions(self.root, answer.decisions if isinstance(answer, Offered) else answer)

    def model_replaced(self, copy: ModelCopy | None) -> None:
        super().model_replaced(copy)
        if not self.busy:
            self.take(None)

    @action("change")
    def _change(self, button: dom.Element) -> None:
        if self.root.contains(button) and (options := options_of(button)):
            self._fields.show(self._fields.read().changed(options))
            self._begin()

    def on_change(self, event: Any) -> None:
        if self._fields.root.contains(event.target):
            self._begin()


class EvaluationFile(PredictionFile):
    PART = "evaluate"
    DOING = "Scoring the model on"
    REQUEST = EvaluateFile


class Blanks(ModelSection):
    PART = "fill"

    @action("change")
    def _toggle(self, button: dom.Element) -> None:
        """Here a change is a switch, which counts when the sheet is next downloaded."""
        if self.root.contains(button):
            button.ariaPressed = str(button.ariaPressed != "true").lower()

    @task("fill", "Filling…")
    async def _fill(self) -> None:
        chosen = dom.find_all(self.root, "[data-action=change][aria-pressed=true]")
        request = FillBlanks([options_of(each)["missing"] for each in chosen])
        name = self.panel("sheet").name
        async with self.transfer():
            await save_offered(self, await self.bench.request(request), name, "filled")
