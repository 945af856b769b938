"""What a result can leave the page as, besides a model's own file: a report, and each export."""

import asyncio

from tabtrain.page import dom
from tabtrain.studio.messages import Export, ExportOffer, MakeReport
from tabtrain.studio.page.current import ModelCopy, ModelSection
from tabtrain.studio.page.section import Section, task


async def save_report(section: Section, name: str) -> None:
    from tabtrain.studio.page.report import report_pieces

    # The style sheet opens with the page's colours, light and then dark.
    rules = dom.document.querySelector("link[rel=stylesheet]").sheet.cssRules
    tokens = "\n".join(rules.item(at).cssText for at in range(2))
    pieces = []
    for piece in report_pieces(await section.bench.request(MakeReport()), tokens):
        pieces.append(piece.encode(errors="replace"))
        await asyncio.sleep(0)
    section.download(name, b"".join(pieces))


def _item(offer: ExportOffer) -> dom.Element:
    button = dom.element("button", f"Export to {offer.label}", data_action="export")
    button.value, button.dataset.ending = offer.format, offer.ending
    button.disabled = bool(offer.obstacle)
    return dom.element("li", [button, dom.element("span", offer.obstacle or offer.about)])


class Exports(ModelSection):
    PART = "exports"

    def model_replaced(self, copy: ModelCopy | None) -> None:
        super().model_replaced(copy)
        self.find(".formats").replaceChildren(*map(_item, copy.card.exports if copy else ()))

    @task("report")
    async def _save_report(self) -> None:
        if copy := self.model.current:
            await save_report(self, f"{copy.name}_report.html")

    @task("export")
    async def _export(self, button: dom.Element) -> None:
        if copy := self.model.current:
            data = await self.bench.request(Export(button.value))
            self.download(copy.name + button.dataset.ending, data)
