"""What a model can leave the page as, besides its own file: a report, and each export."""

from tabtrain.page import dom
from tabtrain.studio.messages import Export, ExportOffer
from tabtrain.studio.page.current import CurrentModel, ModelCopy
from tabtrain.studio.page.reporting import save_report
from tabtrain.studio.page.section import Section


def _item(offer: ExportOffer) -> dom.Element:
    button = dom.element(
        "button",
        f"Export to {offer.label}",
        data_action="export",
        value=offer.format,
        data_ending=offer.ending,
    )
    button.disabled = bool(offer.obstacle)
    return dom.element("li", [button, dom.element("span", offer.obstacle or offer.about)])


class Exports(Section):
    PART = "exports"

    def model_replaced(self, copy: ModelCopy | None) -> None:
        self.say()
        self.find(".formats").replaceChildren(*map(_item, copy.card.exports if copy else ()))

    def do_report(self, button: dom.Element) -> None:
        if copy := self.view.widget(CurrentModel).current:
            self.start(save_report(self, f"{copy.name}_report.html"))

    def do_export(self, button: dom.Element) -> None:
        if copy := self.view.widget(CurrentModel).current:
            self.start(self._export(copy.name + button.dataset.ending, button.value))

    async def _export(self, name: str, format: str) -> None:
        dom.save_file(name, await self.bench.request(Export(format)))
        self.say(f"Downloaded {name}.")


WIDGET = Exports
