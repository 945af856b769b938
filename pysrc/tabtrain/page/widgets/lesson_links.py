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
        self._train = view.bench.root.querySelector(".run .primary")
        self._tried: list[Setup | None] = []  # those of the links that were followed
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
            own = view.capture() if self._banner.hidden else view.bookmark
            # An entry of its own, so that the browser's Back returns to the text and the run.
            dom.window.history.pushState(None, "", dom.window.location.hash)
            view.adopt(values, "Tried the experiment from the text")
            view.bookmark, self._link, self._banner.hidden = own, link, False
            self._tried.append(bench.setup)
        if self._train.dataset.action == "train":
            view.train(bench)
        bench.root.scrollIntoView()
        self._train.focus()

    def settings_changed(self) -> None:
        # The banner goes with its experiment. Only Undo and Redo bring it back without a link.
        if self.view.history.is_restoring or not self._banner.hidden:
            self._banner.hidden = self.view.bench.setup not in self._tried

    @action("return")
    def return_to_own(self) -> None:
        if own := self.view.bookmark:
            self.view.adopt(own.values, "Went back to your own experiment")
        self._train.focus()

    @action("read")
    def read_on(self) -> None:
        dom.scroll_to(self._link, "center")
        self._link.focus()
