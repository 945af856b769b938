"""A whole file in, and its predictions out."""

from dataclasses import replace
from typing import Any

from tabtrain.page import dom
from tabtrain.routes.table.messages import Offered, PredictFile
from tabtrain.routes.table.page.offers import save_table
from tabtrain.studio.page.section import FileSection
from tabtrain.studio.sheet.messages import Decisions, Reading
from tabtrain.studio.sheet.page.decisions import options_of, show_decisions
from tabtrain.studio.sheet.page.fields import reading_in, show_reading


class Batch(FileSection):
    PART = "batch"
    DOING = "Predicting the rows of"
    _file: dom.Element | None = None
    _answered: Reading | None = None  # with answers that hold for this file alone
    _typed = Reading()  # what the fields said before those

    def take(self, file: dom.Element) -> None:
        if self._answered:
            show_reading(self.find(".reading"), self._typed)
        self._file, self._answered = file, None
        self._begin()

    def _begin(self) -> None:
        if self._file is not None:
            show_decisions(self.root, Decisions())
            self.start(self._run(self._file), f"{self.DOING} {self._file.name}…")

    async def _run(self, file: dom.Element) -> None:
        kinds = self._answered.kinds if self._answered else {}
        reading = replace(reading_in(self.find(".reading")), kinds=kinds)
        async with self.transfer(file):
            news, decisions = await self.use(file, reading)
        self.say(news)
        show_decisions(self.root, decisions)

    async def use(self, file: dom.Element, reading: Reading) -> tuple[str, Decisions]:
        answer = await self.bench.request(PredictFile(reading))
        if isinstance(answer, Offered):
            return await save_table(self, answer, file.name, "predictions"), answer.decisions
        return "", answer

    def model_replaced(self, copy: object) -> None:
        if not self.busy:
            self._file = None
            self.say()
            show_decisions(self.root, Decisions())

    def do_change(self, button: dom.Element) -> None:
        if self.root.contains(button) and (options := options_of(button)):
            present = reading_in(self.find(".reading"))
            if self._answered:
                present = replace(present, kinds=self._answered.kinds)
            else:
                self._typed = present
            self._answered = present.changed(options)
            show_reading(self.find(".reading"), self._answered)
            self._begin()

    def on_change(self, event: Any) -> None:
        super().on_change(event)
        if self.find(".reading").contains(event.target):
            self._begin()


WIDGET = Batch
