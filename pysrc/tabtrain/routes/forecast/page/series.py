"""The searchable list of series."""

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.forecast.messages import SeriesPage
from tabtrain.studio.page.pager import Pager
from tabtrain.studio.sheet.page.source import Source


class SeriesList(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._pager = view.widget(Pager)
        self._items = dom.find_all(view.root, ".series-list li")
        view.widget(Source).settled.connect(lambda card: self._pager.ask(find="", page=0, chosen=0))

    @action("series")
    def _choose(self, button: dom.Element) -> None:
        self._pager.ask(chosen=button.value)
        self.view.bench.slots["outlook"].root.scrollIntoView(dom.js_value({"block": "nearest"}))

    def received(self, snapshot: Snapshot) -> None:
        if not isinstance(page := snapshot.panels.get("series"), SeriesPage):
            return
        for place, node in enumerate(self._items):
            node.hidden = place >= len(page.items)
            if not node.hidden:
                item, button = page.items[place], node.querySelector("button")
                button.textContent = button.title = item.name
                button.value, button.disabled = item.number, not item.has_forecast
                button.ariaPressed = str(item.number == page.chosen).lower()
                node.querySelector("p").textContent = item.remark
