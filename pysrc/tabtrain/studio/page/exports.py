"""What a result can leave the page as, besides a model's own file: a report, and each export."""

import asyncio

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.studio.messages import Export, ExportOffer, ExportUsage, MakeReport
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


def _item(offer: ExportOffer, title: dom.Element) -> dom.Element:
    button = dom.element("button", offer.button, data_action="export")
    button.value, button.dataset.ending = offer.format, offer.ending
    button.disabled = bool(offer.obstacle)
    about = dom.element("span", offer.obstacle or offer.about)
    usage = dom.element("pre", tabindex=0, role="group", aria_label="The lines that use it")
    return dom.element("li", [button, about, *[title] * offer.has_title, usage])


class Exports(ModelSection):
    PART = "exports"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._title = dom.element("input", type="text", autocomplete="off")
        self._title_label = dom.element(
            "label", [dom.element("span", "Title of the page"), self._title], class_="control"
        )

    def model_replaced(self, copy: ModelCopy | None) -> None:
        super().model_replaced(copy)
        offers = copy.card.exports if copy else ()
        self.find(".formats").replaceChildren(*(_item(each, self._title_label) for each in offers))
        self._title.placeholder = f"Predict {copy.card.target}" if copy else ""

    @task("report")
    async def _save_report(self) -> None:
        if copy := self.model.current:
            await save_report(self, f"{copy.name}_report.html")

    @task("export")
    async def _export(self, button: dom.Element) -> None:
        if copy := self.model.current:
            item, name = button.parentElement, copy.name + button.dataset.ending
            title = self._title.value if item.contains(self._title) else ""
            data = await self.bench.request(Export(button.value, title))
            usage = await self.bench.request(ExportUsage(button.value, name.removesuffix(".zip")))
            for shown in dom.find_all(self.root, "pre"):
                shown.textContent = usage if item.contains(shown) else ""
            self.download(name, data)
