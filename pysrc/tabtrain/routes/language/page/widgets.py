"""Keeps the visitor's text out of the address, and asks the model to write."""

from tabtrain.page.widget import Widget
from tabtrain.page.widgets.lesson_links import LessonLinks
from tabtrain.page.widgets.reseed import Reseeder
from tabtrain.routes.language.messages import Write


class Writer(Widget):
    """The prompt and the temperature are no part of the setup, so that they never end a run."""

    def settings_changed(self) -> None:
        values = self.view.values
        self.view.unlinked |= {"text", "opening"}
        prompt = values["opening" if values["source"] == "own" else "prompt"]
        self.view.bench.ask(Write(prompt, values["temperature"]))

    engine_started = settings_changed


WIDGETS = (Writer, LessonLinks, Reseeder)
