"""Links in a lesson's prose that try something on its experiment, and the way back from them."""

from typing import Any

from tabtrain.page import dom
from tabtrain.page.address import spelled_in
from tabtrain.page.view import View
from tabtrain.page.widget import Widget, action
from tabtrain.protocol.messages import Setup


class LessonLinks(Widget):
    """A link changes only the settings that it names. The visitor's own run is bookmarked."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._banner = view.root.querySelector(".from-text")
        self._train = view.bench.root.querySelector("[data-action=train]")
        self._linked: Setup | None = None  # that of the last link, while it is on the bench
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
            own = view.bookmark if self._linked and view.bookmark else view.capture()
            # An entry of its own, so that the browser's Back returns to the text and the run.
            dom.window.history.pushState(None, "", dom.window.location.hash)
            view.adopt(values, "Tried the experiment from the text")
            view.bookmark, self._linked, self._link = own, bench.setup, link
            self._banner.hidden = False
        view.train(bench)
        bench.root.scrollIntoView()
        self._train.focus()

    def settings_changed(self) -> None:
        if self._linked and self._linked != self.view.bench.setup:
            self._linked, self._banner.hidden = None, True

    @action("return")
    def return_to_own(self) -> None:
        if own := self.view.bookmark:
            self.view.adopt(own.values, "Went back to your own experiment")
        self._train.focus()

    @action("read")
    def read_on(self) -> None:
        self._link.scrollIntoView(dom.js_value({"block": "center"}))
        self._link.focus()
