"""A file that is dropped anywhere on the page goes to the widget that it is meant for."""

from typing import Any

from tabtrain.page import dom
from tabtrain.routes.table.messages import MODEL_SUFFIX
from tabtrain.routes.table.page.base import TableWidget
from tabtrain.routes.table.page.batch import BatchWidget
from tabtrain.routes.table.page.model import ModelWidget
from tabtrain.routes.table.page.source import SourceWidget


class DropsWidget(TableWidget):
    PART = "source"
    _lit: dom.Element | None = None

    def _zone(self, event: Any) -> dom.Element:
        return event.target.closest("[data-part=batch]") or self.root

    def _light(self, zone: dom.Element | None) -> None:
        if self._lit:
            self._lit.classList.remove("over")
        if zone:
            zone.classList.add("over")
        self._lit = zone

    def on_dragover(self, event: Any) -> None:
        if event.defaultPrevented:  # it carries files
            self._light(self._zone(event))

    def on_dragleave(self, event: Any) -> None:
        self._light(None)

    def on_drop(self, event: Any) -> None:
        self._light(None)
        files, source = event.dataTransfer.files, self.sibling(SourceWidget)
        if files.length > 1:
            source.say(problem=f"That was {files.length} files. Drop one at a time.")
        elif not (file := files.item(0)):
            return
        elif file.name.lower().endswith(MODEL_SUFFIX):
            self.sibling(ModelWidget).open(file)
        elif self._zone(event) == self.root:
            source.load(file)
            self.root.scrollIntoView(dom.js_value({"block": "nearest"}))
        else:
            self.sibling(BatchWidget).predict(file)


WIDGET = DropsWidget
