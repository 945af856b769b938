"""Links in a lesson's prose that try something on its experiment, and the way back from them."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.address import spelled_in
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.messages import Setup
from tabtrain.protocol.settings import Values


class Trials(Widget):
    """A link changes only the settings that it names. The visitor's own run is put aside."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._notice = view.root.querySelector(".trial")
        self._own: Values = {}  # the settings before the first of a series of links
        self._tried: Setup | None = None
        self._link: dom.Element = None

    def on_click(self, event: Any) -> None:
        view, bench = self.view, self.view.bench
        link = event.target.closest(f'.prose a[href^="#/{view.route.name}?"]')
        if not link or event.ctrlKey or event.metaKey or event.shiftKey or event.altKey:
            return
        event.preventDefault()
        changes, _ = spelled_in(view.route, link.getAttribute("href"))
        values = view.changed(changes, from_link=True)
        if view.route.setups["main"](values) != bench.setup:
            if not self._tried:
                self._own = view.values
                bench.put_aside()
            # An entry of its own, so that the browser's Back returns to the text and the run.
            dom.window.history.pushState(None, "", dom.window.location.hash)
            view.adopt(values)
            self._tried, self._link = bench.setup if bench.aside else None, link
            self._notice.hidden = not self._tried
        view.train(bench)
        bench.root.scrollIntoView()
        bench.root.querySelector("[data-action=train]").focus()

    def settings_changed(self) -> None:
        if self._tried and self._tried != self.view.bench.setup:
            self._tried, self._notice.hidden = None, True

    def do_return(self, button: Any) -> None:
        self.view.adopt(self._own)
        self.view.bench.root.querySelector("[data-action=train]").focus()

    def do_read(self, button: Any) -> None:
        self._link.scrollIntoView(dom.js_value({"block": "center"}))
        self._link.focus()


WIDGET = Trials
