"""A class's button that takes what is in the viewer: held for the camera, pressed for the rest."""

import time
from functools import partial
from typing import Any

from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.routes.pictures.page.camera import Camera
from tabtrain.routes.pictures.page.cards import Cards
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.project import PictureClass, numbers
from tabtrain.routes.pictures.page.sketch import Sketch
from tabtrain.routes.pictures.page.squares import Square
from tabtrain.routes.pictures.page.viewer import Viewer

_SECONDS_APART = 0.12  # frames that are closer are nearly the same picture
_MOST_FRAMES = 500  # in case a button is left on
# Frames that the network has yet to see. A slow device records fewer, rather than falling behind
# with frames that are neither shown nor kept.
_MOST_WAITING = 8


class Recorder(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._viewer, self._classes = view.widget(Viewer), view.widget(Classes)
        self._button: dom.Element | None = None  # of the class that is being recorded
        self._owner: PictureClass | None = None
        self._recording = self._frames = 0
        self._last_frame = 0.0
        self._waiting: set[int] = set()  # this recording's frames, by number
        self._viewer.entered.connect(self._end)
        view.widget(Camera).frame_arrived.connect(self._add_frame)

    def _begin(self, button: dom.Element) -> None:
        self._end()
        self._button, self._owner = button, self.view.widget(Cards).class_at(button)
        self._recording, self._frames, self._last_frame = next(numbers), 0, 0.0
        self._waiting = set()
        button.toggleAttribute("data-recording", True)
        if self._viewer.square is not None:
            self._add_frame(self._viewer.square)

    def _end(self, event: Any = None) -> None:
        if self._button is not None:
            self._button.toggleAttribute("data-recording", False)
        self._button = self._owner = None

    on_pointerup = on_pointercancel = _end

    def _add_frame(self, square: Square) -> None:
        is_due = time.monotonic() - self._last_frame >= _SECONDS_APART
        if not (self._owner and is_due and len(self._waiting) < _MOST_WAITING):
            return
        self._last_frame, self._frames = time.monotonic(), self._frames + 1
        owner, recording, waiting, frame = self._owner, self._recording, self._waiting, self._frames

        async def add() -> None:
            label = "Made a recording" if frame == 1 else ""
            await self._classes.add(owner, square, f"frame {frame}", recording, label)
            waiting.remove(frame)

        waiting.add(frame)
        self._classes.enqueue(add)
        if frame == _MOST_FRAMES:
            self._end()

    def on_pointerdown(self, event: Any) -> None:
        button = event.target.closest(".take")
        if button and self._viewer.mode == "camera" and not event.button:
            self._begin(button)

    def on_contextmenu(self, event: Any) -> None:
        if self._button is not None:  # a long touch
            event.preventDefault()

    def on_click(self, event: Any) -> None:
        viewer, button = self._viewer, event.target.closest(".take")
        if not button:
            return
        if viewer.mode in ("", "example"):
            viewer.enter("camera")
        elif viewer.mode == "camera":
            if self._button == button:
                self._end()
            elif not event.detail:  # a key cannot be held as a pointer can, so it starts and stops
                self._begin(button)
        elif viewer.square is None:
            self._classes.say(problem="Draw something on the pad first.")
        elif owner := self.view.widget(Cards).class_at(button):
            add = partial(self._classes.add, owner, viewer.square, viewer.name)
            self._classes.enqueue(partial(add, label="Added a picture"))
            if viewer.mode == "sketch":
                self.view.widget(Sketch).clear()
