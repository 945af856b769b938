"""Everything that a model can leave the page as."""

import asyncio

from tabtrain.page import dom
from tabtrain.page.handoff import open_in_console
from tabtrain.protocol.wire import decode
from tabtrain.routes.table.messages import MODEL_SUFFIX
from tabtrain.routes.table.page.base import TableWidget, file_stem, read_bytes
from tabtrain.routes.table.page.model import Held, ModelWidget
from tabtrain.routes.table.page.source import SourceWidget

_ENDINGS = {"python": "_predictor.py", "tfjs": "_tfjs.zip", "report": "_report.html"}


def _colour_tokens() -> str:
    """The stylesheet opens with them, light and then dark."""
    rules = dom.document.querySelector("link[rel=stylesheet]").sheet.cssRules
    return "\n".join(rules.item(at).cssText for at in range(2))


class ExportsWidget(TableWidget):
    PART = "exports"

    def model_replaced(self, held: object) -> None:
        self.say()

    def do_download(self, button: dom.Element) -> None:
        model = self.sibling(ModelWidget)
        if model.current:
            dom.save_file(model.current.name + MODEL_SUFFIX, model.current.card.data)
            model.current.in_file = True
            model.refresh()

    def do_export(self, button: dom.Element) -> None:
        if held := self.sibling(ModelWidget).current:
            self.start(self._export(held, button.value))

    async def _export(self, held: Held, kind: str) -> None:
        data = await self.bench.request("export", {"kind": kind})
        if kind == "report":
            from tabtrain.routes.table.page.report import report_pieces

            pieces = []
            panels, curves = decode(data)
            for piece in report_pieces(held.card.target, panels, curves, _colour_tokens()):
                pieces.append(piece.encode(errors="replace"))
                await asyncio.sleep(0)
            data = b"".join(pieces)
        dom.save_file(name := held.name + _ENDINGS[kind], data)
        self.say(f"Downloaded {name}.")

    def do_console(self, button: dom.Element) -> None:
        self.start(self._open_console())

    async def _open_console(self) -> None:
        files, names = {}, {}
        if origin := self.sibling(SourceWidget).origin:
            # Not its own name, which could be that of a module.
            ending = file_stem(origin.file.name.rpartition(".")[2]).lower()
            names["table"] = f"table.{ending if ending in ('xlsx', 'xls', 'ods') else 'csv'}"
            files[names["table"]] = await read_bytes(origin.file)
        if held := self.sibling(ModelWidget).current:
            names["model"] = "model" + MODEL_SUFFIX
            files[names["model"]] = held.card.data
        open_in_console((await self.bench.request("console", names)).decode(), files)


WIDGET = ExportsWidget
