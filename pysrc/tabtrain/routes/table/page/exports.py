"""The studio's exports, and the way to the console."""

from tabtrain.page import dom
from tabtrain.page.handoff import CodeHandoff, hand_over
from tabtrain.routes.table.messages import MakeConsoleCode
from tabtrain.studio.messages import MODEL_SUFFIX
from tabtrain.studio.page.current import CurrentModel
from tabtrain.studio.page.exports import Exports
from tabtrain.studio.page.files import read_bytes
from tabtrain.studio.sheet.page.source import Source


class TableExports(Exports):
    def do_console(self, button: dom.Element) -> None:
        self.start(self._open_console())

    async def _open_console(self) -> None:
        files, table_file, model_file = {}, "", ""
        if sheet := self.view.widget(Source).loaded:
            table_file = sheet.console_name
            files[table_file] = await read_bytes(sheet.file)
        if copy := self.view.widget(CurrentModel).current:
            model_file = "model" + MODEL_SUFFIX
            files[model_file] = copy.card.data
        code = await self.bench.request(MakeConsoleCode(table_file, model_file))
        hand_over("console", CodeHandoff(code, files))


WIDGET = TableExports
