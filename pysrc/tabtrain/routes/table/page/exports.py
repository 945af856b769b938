"""The studio's exports, and the way to the console."""

from tabtrain.page.handoff import CodeHandoff, hand_over
from tabtrain.studio.messages import MODEL_SUFFIX
from tabtrain.studio.page.exports import Exports
from tabtrain.studio.page.files import read_bytes
from tabtrain.studio.page.section import task
from tabtrain.studio.sheet.messages import MakeScript
from tabtrain.studio.sheet.page.source import Source


class TableExports(Exports):
    @task("console")
    async def _open_console(self) -> None:
        files, table_file, model_file = {}, "", ""
        if sheet := self.view.widget(Source).loaded:
            table_file = sheet.console_name
            files[table_file] = await read_bytes(sheet.file)
        if copy := self.model.current:
            model_file = "model" + MODEL_SUFFIX
            files[model_file] = copy.card.data
        code = await self.bench.request(MakeScript(table_file, model_file))
        hand_over("console", CodeHandoff(code, files))
