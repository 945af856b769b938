"""Scoring the model on a new file that has the answers."""

from tabtrain.page import dom
from tabtrain.routes.table.messages import EvaluateFile
from tabtrain.routes.table.page.batch import Batch
from tabtrain.studio.sheet.page.source import reading_in


class Evaluation(Batch):
    PART = "evaluate"
    DOING = "Scoring the model on"

    async def use(self, file: dom.Element) -> None:
        async with self.transfer(file):
            await self.bench.request(EvaluateFile(reading_in(self.find(".reading"))))
        self.say()


WIDGET = Evaluation
