"""The forecast as a sheet, a report or code."""

from tabtrain.page import dom
from tabtrain.page.handoff import CodeHandoff, hand_over
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.forecast.messages import OfferForecast
from tabtrain.studio.page.exports import save_report
from tabtrain.studio.page.files import file_stem, read_bytes, without_ending
from tabtrain.studio.page.section import Section, task
from tabtrain.studio.sheet.messages import MakeScript
from tabtrain.studio.sheet.page.source import Source


class Downloads(Section):
    PART = "exports"

    def _name(self, ending: str) -> str:
        card = self.view.widget(Source).card
        return f"{file_stem(without_ending(card.name if card else ''))}_forecast{ending}"

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        if snapshot.state == "running":
            self.say()

    @task("sheet")
    async def _save_sheet(self, button: dom.Element) -> None:
        name = self._name(button.value)
        total = self.view.root.querySelector(".with-total:not([hidden]) input:checked")
        async with self.transfer():
            await self.bench.request(OfferForecast(button.value, bool(total)))
            await self.save_offer(name)
        self.say(f"Downloaded {name}.")

    @task("report")
    async def _save_report(self) -> None:
        await save_report(self, self._name(".html"))

    @task("console")
    async def _open_console(self) -> None:
        if sheet := self.view.widget(Source).loaded:
            code = await self.bench.request(MakeScript(sheet.console_name))
            files = {sheet.console_name: await read_bytes(sheet.file)}
            hand_over("console", CodeHandoff(code, files))
