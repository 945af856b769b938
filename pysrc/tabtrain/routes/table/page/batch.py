"""A whole file in, and a CSV of predictions out."""

from itertools import count
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.protocol.messages import Delivery, Snapshot
from tabtrain.routes.table.page.base import TableWidget, chosen_file, file_stem, reading_in


class BatchWidget(TableWidget):
    PART = "batch"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._file: dom.Element | None = None
        self._bar = self.find("progress")

    def predict(self, file: dom.Element) -> None:
        self._file = file
        self.start(self._predict(file))
        self.say(f"Predicting the rows of {file.name}…")

    async def _predict(self, file: dom.Element) -> None:
        # Blobs keep the result out of Python's memory, which never shrinks.
        blobs = dom.js_value([])
        async with self.sent("batch", file, reading_in(self.find(".reading"))) as summary:
            for number in count():
                piece = await self.bench.request("batch", {"step": "fetch", "piece": str(number)})
                if not piece:
                    break
                blobs.push(dom.window.Blob.new(dom.js_value([piece])))
        name = f"{file_stem(file.name.rpartition('.')[0] or file.name)}_predictions.csv"
        dom.save_file(name, dom.window.Blob.new(blobs))
        self.say(f"Downloaded {name}. {summary.decode()}")

    def received(self, event: Snapshot | Delivery) -> None:
        if self.busy and isinstance(event, Snapshot):
            self._bar.value = event.progress

    def ended(self) -> None:
        self._bar.value = 0

    def model_replaced(self, held: object) -> None:
        if not self.busy:
            self._file = None
            self.say()

    def engine_started(self) -> None:
        if self.busy:
            self.cancel()
            self.say(problem="Python stopped before the file was finished. Choose it again.")

    def on_change(self, event: Any) -> None:
        if event.target.id == "batch-file":
            if file := chosen_file(event.target):
                self.predict(file)
        elif self._file and self.root.contains(event.target):
            self.predict(self._file)


WIDGET = BatchWidget
