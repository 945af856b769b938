"""The searchable list of series, and the menu that chooses one from any tab."""

from itertools import zip_longest
from typing import Any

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
        self._menu = view.root.querySelector(".shown select")
        self._listed: object = None
        first = {"find": "", "page": 0, "chosen": 0, "column": ""}
        view.widget(Source).settled.connect(lambda card: self._pager.ask(**first))

    def on_change(self, event: Any) -> None:
        if event.target == self._menu:
            self._pager.ask(chosen=self._menu.value)

    @action("series")
    def _choose(self, button: dom.Element) -> None:
        self._pager.ask(chosen=button.value)
        dom.scroll_to(self.bench.slots["outlook"].root)

    def show_panel(self, page: SeriesPage | None) -> None:
        if page and page.menu != self._listed:
            self._listed, option = page.menu, dom.window.Option.new
            self._menu.replaceChildren(*(option(name, str(number)) for number, name in page.menu))
        if page:
            self._menu.value = str(page.chosen)
        for node, item in zip_longest(self._items, page.items if page else ()):
            node.hidden = item is None
            if page and item:
                button = node.querySelector("button")
                button.textContent = button.title = item.name
                button.value, button.disabled = item.number, not item.has_forecast
                button.ariaPressed = str(item.number == page.chosen).lower()
                node.querySelector("p").textContent = item.remark
