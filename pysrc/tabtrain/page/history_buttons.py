"""A route's Undo and Redo: the buttons of kit.history(), and their keys."""

from typing import Any

from tabtrain.page import dom, notices
from tabtrain.page.view import View
from tabtrain.page.widget import Widget


class HistoryButtons(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._buttons = dom.find_all(view.root, "[data-history]")
        self._groups = dom.find_all(view.root, ".history")
        view.history.changed.connect(self._show)

    def _show(self, news: str) -> None:
        history = self.view.history
        for button in self._buttons:
            entries = history.past if button.dataset.history == "undo" else history.future
            dom.set_disabled(button, not entries)
            button.title = f"{button.textContent}: {entries[-1].label}" if entries else ""
        notices.point_to(self._groups, news)

    def on_click(self, event: Any) -> None:
        if direction := dom.attribute(event.target, "data-history"):
            (self.view.history.undo if direction == "undo" else self.view.history.redo)()

    def on_keydown(self, event: Any) -> None:
        if not (self._buttons and (event.ctrlKey or event.metaKey)) or dom.takes_text(event.target):
            return
        if (key := event.key.lower()) in ("z", "y"):
            event.preventDefault()
            is_undo = key == "z" and not event.shiftKey
            (self.view.history.undo if is_undo else self.view.history.redo)()
