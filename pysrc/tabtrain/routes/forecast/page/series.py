"""The searchable list of series."""

from itertools import zip_longest

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.routes.forecast.messages import SeriesPage
from tabtrain.studio.page.pager import Pager
from tabtrain.studio.page.widget import StudioWidget
from tabtrain.studio.sheet.page.source import Source


class SeriesList(StudioWidget):
    SHOWS = "series"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._pager = view.widget(Pager)
        self._items = dom.find_all(view.root, ".series-list li")
        view.widget(Source).settled.connect(lambda card: self._pager.ask(find="", page=0, chosen=0))

    @action("series")
    def _choose(self, button: dom.Element) -> None:
        self._pager.ask(chosen=button.value)
        dom.scroll_to(self.bench.slots["outlook"].root)

    def show_panel(self, page: SeriesPage | None) -> None:
        for node, item in zip_longest(self._items, page.items if page else ()):
            node.hidden = item is None
            if page and item:
                button = node.querySelector("button")
                button.textContent = button.title = item.name
                button.value, button.disabled = item.number, not item.has_forecast
                button.ariaPressed = str(item.number == page.chosen).lower()
                node.querySelector("p").textContent = item.remark
