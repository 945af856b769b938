"""The pad on which one writes a digit. Its strokes reach the engine through a hidden field."""

import json
from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.page.widgets.stroke_pad import StrokePad
from tabtrain.resources import TEST_IMAGES


class DigitPad(StrokePad):
    """It shows strokes or a test image, whichever was chosen last."""

    panel = "pad"
    invitation = "Write one digit here"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._form = view.bench.forms["read"]
        self._ink, self._image = (
            self._form.querySelector(f"[name={name}]") for name in ("strokes", "image")
        )

    def strokes_changed(self) -> None:
        self._ink.value, self._image.value = json.dumps(self.strokes), ""
        self.view.bench.ask_form(self._form)

    def _show_image(self, number: str) -> None:
        if self.strokes:
            self.clear()
        self._image.value = number
        self.view.bench.ask_form(self._form)

    @action("next")
    def show_next_image(self) -> None:
        shown = self._image.value.strip()
        self._show_image(str(int(shown[:9]) % TEST_IMAGES + 1 if shown.isdecimal() else 1))

    def on_input(self, event: Any) -> None:
        if event.target == self._image and self.strokes:
            self._show_image(self._image.value)
