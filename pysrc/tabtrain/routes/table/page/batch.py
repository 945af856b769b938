"""A whole file in, and its predictions out."""

from typing import Any

from tabtrain.page import dom
from tabtrain.routes.table.messages import PredictFile
from tabtrain.routes.table.page.offers import save_table
from tabtrain.studio.page.section import FileSection
from tabtrain.studio.sheet.page.source import reading_in


class Batch(FileSection):
    PART = "batch"
    DOING = "Predicting the rows of"
    _file: dom.Element | None = None

    def take(self, file: dom.Element) -> None:
        self._file = file
        self.start(self.use(file), f"{self.DOING} {file.name}…")

    async def use(self, file: dom.Element) -> None:
        async with self.transfer(file):
            request = PredictFile(reading_in(self.find(".reading")))
            news = await save_table(
                self, await self.bench.request(request), file.name, "predictions"
            )
        self.say(news)

    def model_replaced(self, copy: object) -> None:
        if not self.busy:
            self._file = None
            self.say()

    def on_change(self, event: Any) -> None:
        super().on_change(event)
        if self._file and self.find(".reading").contains(event.target):
            self.take(self._file)


WIDGET = Batch
