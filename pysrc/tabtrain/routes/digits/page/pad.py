"""The pad on which one writes a digit. Its strokes reach the engine through a hidden field."""

import json
from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widgets.pen import ARROWS, Pen, Point
from tabtrain.protocol.panels import Axis, Chart, Label, Line, Mark, Panel
from tabtrain.resources import TEST_IMAGES

_MOST_POINTS = 1500


class Pad(Pen):
    panel = "pad"
    decimals = 3
    enter_does = "lowers or lifts the pen"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._form = view.bench.forms["read"]
        self._ink, self._image = (
            self._form.querySelector(f"[name={name}]") for name in ("strokes", "image")
        )
        self._strokes: list[list[Point]] = []
        self._pen_is_down = False  # the keyboard's

    def _send(self, image: str = "") -> None:
        self._ink.value, self._image.value = json.dumps(self._strokes), image
        self.view.bench.ask_form(self._form)
        self.slot.redraw()

    def _add(self, point: Point, new_stroke: bool = False) -> None:
        if sum(map(len, self._strokes)) >= _MOST_POINTS:
            self.hint("The pad is full. Clear it to draw again.")
        elif new_stroke or not self._strokes:
            self._strokes.append([point])
            self._send()
        elif point != self._strokes[-1][-1]:
            self._strokes[-1].append(point)
            self._send()

    def press(self, event: Any) -> None:
        self._pen_is_down = False
        self._add(self.position(event), new_stroke=True)

    def drag(self, event: Any) -> None:
        self._add(self.position(event))

    def enter(self, at: Point) -> None:
        self._pen_is_down = not self._pen_is_down
        if self._pen_is_down:
            self._add(at, new_stroke=True)

    def key(self, event: Any) -> bool:
        if event.key in ("Delete", "Backspace"):
            self.do_clear(None)
            return True
        handled = super().key(event)
        if event.key in ARROWS and self._pen_is_down and self.cursor:
            self._add(self.cursor)
        return handled

    def do_undo(self, button: Any) -> None:
        self._strokes, self._pen_is_down = self._strokes[:-1], False
        self.hint()
        self._send()

    def _replace_with(self, image: str) -> None:
        self._strokes, self._pen_is_down = [], False
        self.hint()
        self._send(image)

    def do_clear(self, button: Any) -> None:
        self._replace_with("")

    def do_next(self, button: Any) -> None:
        shown = self._image.value.strip()
        self._replace_with(str(int(shown[:9]) % TEST_IMAGES + 1 if shown.isdecimal() else 1))

    def on_input(self, event: Any) -> None:
        if event.target == self._image and self._strokes:
            self._replace_with(self._image.value)

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        if name != self.panel:
            return panel
        marks: list[Mark] = [Label(0.5, 0.5, "Write one digit here")]
        summary = "The pad is empty."
        if self._strokes:
            marks = [
                Line([p[0] for p in stroke], [p[1] for p in stroke], "ink", width=9)
                for stroke in self._strokes
            ]
            summary = f"Strokes on the pad: {len(self._strokes)}."
        elif isinstance(panel, Chart):
            marks, summary = [*panel.marks], panel.summary
        return Chart(Axis(), Axis(), [*marks, *self.cursor_marks()], summary, "none")


WIDGET = Pad
