"""Scoring the model on a new file that has the answers."""

from tabtrain.page import dom
from tabtrain.routes.table.messages import EvaluateFile
from tabtrain.routes.table.page.batch import Batch
from tabtrain.studio.sheet.messages import Decisions, Reading


class Evaluation(Batch):
    PART = "evaluate"
    DOING = "Scoring the model on"

    async def use(self, file: dom.Element, reading: Reading) -> tuple[str, Decisions]:
        return "", await self.bench.request(EvaluateFile(reading))


WIDGET = Evaluation
