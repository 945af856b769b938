"""What a model can leave the page as, besides its own file."""

from tabtrain.page import dom
from tabtrain.page.handoff import CodeHandoff, hand_over
from tabtrain.routes.table.messages import Export, MakeConsoleCode, MakeReport
from tabtrain.studio.messages import MODEL_SUFFIX
from tabtrain.studio.page.current import CurrentModel, ModelCopy
from tabtrain.studio.page.files import file_stem, read_bytes
from tabtrain.studio.page.reporting import save_report
from tabtrain.studio.page.section import Section
from tabtrain.studio.sheet.page.source import Source

_ENDINGS = {"python": "_predictor.py", "tfjs": "_tfjs.zip", "report": "_report.html"}


class Exports(Section):
    PART = "exports"

    def model_replaced(self, copy: ModelCopy | None) -> None:
        self.say()
        if facts := self.panel("facts"):
            self.find("[value=tfjs]").disabled = not facts.fits_tfjs

    def do_export(self, button: dom.Element) -> None:
        if copy := self.view.widget(CurrentModel).current:
            self.start(self._export(copy.name + _ENDINGS[button.value], button.value))

    async def _export(self, name: str, kind: str) -> None:
        if kind == "report":
            await save_report(name, await self.bench.request(MakeReport()))
        else:
            dom.save_file(name, await self.bench.request(Export(kind)))
        self.say(f"Downloaded {name}.")

    def do_console(self, button: dom.Element) -> None:
        self.start(self._open_console())

    async def _open_console(self) -> None:
        files, table_file, model_file = {}, "", ""
        if sheet := self.view.widget(Source).loaded:
            # Not its own name, which could be that of a module.
            ending = file_stem(sheet.file.name.rpartition(".")[2]).lower()
            table_file = f"table.{ending if ending in ('xlsx', 'xls', 'ods') else 'csv'}"
            files[table_file] = await read_bytes(sheet.file)
        if copy := self.view.widget(CurrentModel).current:
            model_file = "model" + MODEL_SUFFIX
            files[model_file] = copy.card.data
        code = await self.bench.request(MakeConsoleCode(table_file, model_file))
        hand_over("console", CodeHandoff(code, files))


WIDGET = Exports
