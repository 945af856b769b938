"""The pad on the stage. The network sees its strokes as black on white, whatever the theme."""

from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widgets.pen import ARROWS, Pen, Point
from tabtrain.picture_limits import SIDE
from tabtrain.protocol.panels import Axis, Chart, Label, Line, Mark, Panel
from tabtrain.routes.pictures.page.squares import Square, blank_square, pen_of
from tabtrain.routes.pictures.page.stage import Stage

_WIDTH = 8  # of a stroke, in pixels


class Sketch(Pen):
    panel = "sketch"
    enter_does = "lowers or lifts the pen"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._stage = view.widget(Stage)
        self._strokes: list[list[Point]] = []
        self._is_down = False

    @property
    def enabled(self) -> bool:
        return self._stage.mode == "sketch"

    def do_sketch(self, button: Any) -> None:
        self._stage.enter("sketch")
        self._changed()

    def stage_changed(self, mode: str) -> None:
        button = self.view.root.querySelector("[data-action=sketch]")
        button.ariaPressed = str(mode == "sketch").lower()

    def _square(self) -> Square:
        square = blank_square()
        pen = pen_of(square)
        pen.lineWidth, pen.lineCap, pen.lineJoin = _WIDTH, "round", "round"
        for stroke in self._strokes:
            pen.beginPath()
            for x, y in (stroke[0], *stroke):
                pen.lineTo(x * SIDE, (1 - y) * SIDE)
            pen.stroke()
        return square

    def _changed(self) -> None:
        self.slot.redraw()
        if self._strokes:
            self._stage.look_at(self._square(), "drawing")
        else:
            self._stage.enter("sketch")

    def press(self, event: Any) -> None:
        self._strokes.append([self.position(event)])

    def drag(self, event: Any) -> None:
        self._strokes[-1].append(self.position(event))
        self.slot.redraw()

    def release(self, event: Any) -> None:
        self._changed()

    def enter(self, at: Point) -> None:
        self._is_down = not self._is_down
        if self._is_down:
            self._strokes.append([at])
        self._changed()

    def key(self, event: Any) -> bool:
        handled = super().key(event)
        if event.key in ARROWS and self._is_down and self.cursor:
            self._strokes[-1].append(self.cursor)
            self._changed()
        return handled

    def do_unstroke(self, button: Any) -> None:
        self._strokes, self._is_down, self.pressed = self._strokes[:-1], False, False
        self._changed()

    def do_undo(self, button: Any) -> None:
        if button is None:  # the keys; the button of that name brings back a model
            self.do_unstroke(button)

    def do_clear(self, button: Any) -> None:
        self._strokes = []
        self.do_unstroke(button)

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        if name != self.panel:
            return panel
        marks: list[Mark] = [
            Line([x for x, _ in each], [y for _, y in each], "ink", width=1.4 * _WIDTH)
            for each in self._strokes
        ]
        marks = [*(marks or [Label(0.5, 0.5, "Draw here")]), *self.cursor_marks()]
        return Chart(Axis(), Axis(), marks, f"Strokes on the pad: {len(self._strokes)}.", "none")


WIDGET = Sketch
