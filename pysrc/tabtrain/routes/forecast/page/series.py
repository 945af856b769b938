"""The searchable list of series."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Snapshot
from tabtrain.routes.forecast.messages import SeriesPage
from tabtrain.studio.sheet.messages import SheetCard


class SeriesList(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._form = view.bench.forms["series"]
        self._items = dom.find_all(view.root, ".series-list li")
        self._page: SeriesPage | None = None

    def _ask(self, **fields: object) -> None:
        for name, value in fields.items():
            self._form.querySelector(f"[name={name}]").value = str(value)
        self.view.bench.ask_form(self._form)

    def sheet_read(self, card: SheetCard | None) -> None:
        self._ask(find="", page=0, chosen=0)

    def on_input(self, event: Any) -> None:
        if self._form.contains(event.target):
            self._ask(page=0)

    def do_turn(self, button: dom.Element) -> None:
        if self._page:
            self._ask(page=(self._page.page + int(button.value)) % self._page.pages)

    def do_series(self, button: dom.Element) -> None:
        self._ask(chosen=button.value)
        chart = self.view.bench.slots["outlook"].root
        chart.scrollIntoView(dom.js_value({"block": "nearest"}))

    def received(self, snapshot: Snapshot) -> None:
        page = self.view.bench.slots["series"].panel
        if page == self._page:
            return
        self._page = page if isinstance(page, SeriesPage) else None
        if not self._page:
            return
        dom.set_text(self._form.querySelector(".caption"), self._page.caption)
        for place, node in enumerate(self._items):
            node.hidden = place >= len(self._page.items)
            if not node.hidden:
                item, button = self._page.items[place], node.querySelector("button")
                button.textContent = button.title = item.name
                button.value, button.disabled = item.number, not item.has_forecast
                button.ariaPressed = str(item.number == self._page.chosen).lower()
                node.querySelector("p").textContent = item.remark


WIDGET = SeriesList
