"""Choosing where descent starts."""

from typing import Any

from tabtrain.page.widget import Widget
from tabtrain.page.widgets.lesson_links import LessonLinks


class StartPicker(Widget):
    """A click on the loss surface sets the settings m and b."""

    def on_click(self, event: Any) -> None:
        surface = self.view.bench.slots["surface"]
        if surface.root.contains(event.target) and (start := surface.locate(event)):
            self.view.change({"m": round(start[0], 3), "b": round(start[1], 3)})


WIDGETS = (StartPicker, LessonLinks)
