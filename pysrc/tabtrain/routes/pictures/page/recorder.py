"""A class's button that takes what is on the stage: held for the camera, pressed for the rest."""

import time
from functools import partial
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.routes.pictures.page.cards import Cards
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.project import PictureClass, numbers
from tabtrain.routes.pictures.page.sketch import Sketch
from tabtrain.routes.pictures.page.squares import Square
from tabtrain.routes.pictures.page.stage import Stage

_SECONDS_APART = 0.12
_LONGEST = 500  # frames, in case a button is left on


class Recorder(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._stage, self._classes = view.widget(Stage), view.widget(Classes)
        self._button: dom.Element | None = None  # of the class that is being recorded
        self._owner: PictureClass | None = None
        self._recording = self._frames = 0
        self._last_frame = 0.0

    def _begin(self, button: dom.Element) -> None:
        self._end()
        self._button, self._owner = button, self.view.widget(Cards).class_at(button)
        self._recording, self._frames, self._last_frame = next(numbers), 0, 0.0
        button.toggleAttribute("data-recording", True)
        if self._stage.square is not None:
            self.frame_arrived(self._stage.square)

    def _end(self, event: Any = None) -> None:
        if self._button is not None:
            self._button.toggleAttribute("data-recording", False)
        self._button = self._owner = None

    on_pointerup = on_pointercancel = stage_changed = _end

    def frame_arrived(self, square: Square) -> None:
        if self._owner and time.monotonic() - self._last_frame >= _SECONDS_APART:
            self._last_frame, self._frames = time.monotonic(), self._frames + 1
            name = f"frame {self._frames}"
            self._classes.enqueue(
                partial(self._classes.add, self._owner, square, name, self._recording)
            )
            if self._frames == _LONGEST:
                self._end()

    def on_pointerdown(self, event: Any) -> None:
        button = event.target.closest("[data-action=take]")
        if button and self._stage.mode == "camera" and not event.button:
            self._begin(button)

    def on_contextmenu(self, event: Any) -> None:
        if self._button is not None:  # a long touch
            event.preventDefault()

    def on_click(self, event: Any) -> None:
        """A key cannot be held as a pointer can, so it starts and stops."""
        button = event.target.closest("[data-action=take]")
        if button and self._stage.mode == "camera" and not event.detail:
            if self._button == button:
                self._end()
            else:
                self._begin(button)

    def do_take(self, button: dom.Element) -> None:
        stage, owner = self._stage, self.view.widget(Cards).class_at(button)
        if stage.mode in ("", "example"):
            stage.enter("camera")
        elif stage.mode != "camera" and stage.square is None:
            self._classes.say(problem="Draw something on the pad first.")
        elif stage.mode != "camera" and owner:
            self._classes.enqueue(partial(self._classes.add, owner, stage.square, stage.name))
            if stage.mode == "sketch":
                self.view.widget(Sketch).do_clear(button)


WIDGET = Recorder
