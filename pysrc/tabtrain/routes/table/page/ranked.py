"""The ranked list of a predicted file. A click on a row gives its reasons."""

from dataclasses import replace
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.settings import Number
from tabtrain.routes.table.messages import RankedLine, RankedPage, SaveRanked, ShowRanked
from tabtrain.routes.table.page.whole_files import save_offered
from tabtrain.studio.page.current import ModelSection

_LENGTH = Number("length", "The number of rows", 100, 1, 10**7)


def _line_element(line: RankedLine) -> dom.Element:
    button = dom.element("button", f"{line.rank:,}", aria_label=f"Reasons for rank {line.rank:,}")
    cells = [dom.element("th", [button], scope="row"), *(dom.element("td", e) for e in line.cells)]
    return dom.element("tr", cells, data_action="explain_ranked", data_rank=line.rank)


class RankedRows(ModelSection):
    PART = SHOWS = "ranked"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._fields = dom.by_attribute(self.root, "data-field")
        self._page: RankedPage | None = None

    def show_panel(self, page: RankedPage | None) -> None:
        before, self._page = self._page, page
        if not page:
            self.cancel()
            self.say()
            return
        if not before or before.serial != page.serial:
            self._begin(page)
        self._fields["by"].value = page.by
        dom.set_text(self.find(".caption"), page.caption)
        if not before or replace(before, chosen=page.chosen) != page:  # a choice keeps the focus
            headings = (dom.element("th", each, scope="col") for each in ("Rank", *page.headings))
            self.find("thead tr").replaceChildren(*headings)
            self.find("tbody").replaceChildren(*map(_line_element, page.lines))
        for button in dom.find_all(self.root, "tbody button"):
            button.ariaPressed = str(_rank_of(button) == page.chosen).lower()

    def _begin(self, page: RankedPage) -> None:
        self.find("h2").textContent = page.title
        options = (dom.window.Option.new(label, by) for by, label in page.orders.items())
        self._fields["by"].replaceChildren(*options)
        self._fields["find"].value, self._fields["length"].value = "", str(page.length)

    def _ask(self, page: int = 0, rank: int = 0) -> None:
        self.bench.ask(ShowRanked(self._fields["by"].value, self._fields["find"].value, page, rank))

    def on_input(self, event: Any) -> None:
        if event.target in (self._fields["by"], self._fields["find"]):
            self._ask()

    @action("turn_ranked")
    def _turn(self, button: dom.Element) -> None:
        if page := self._page:
            self._ask((page.page + int(button.value)) % page.pages)

    @action("explain_ranked")
    def _explain(self, line: dom.Element) -> None:
        if page := self._page:
            self._ask(page.page, _rank_of(line))
            dom.scroll_to(self.find(".side"))  # on a phone it is below the list

    def on_submit(self, event: Any) -> None:
        if self._page and self.root.contains(event.target):
            self.start(self._save(self._page.file), "Finding each row's reasons…")

    async def _save(self, file: str) -> None:
        length = int(_LENGTH.parse(self._fields["length"].value) or 0)
        async with self.transfer():
            await save_offered(self, await self.bench.request(SaveRanked(length)), file, "ranked")


def _rank_of(node: dom.Element) -> int:
    return int(dom.attribute(node, "data-rank") or 0)
