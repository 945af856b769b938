"""A pad on which one draws lines, by pointer or keyboard."""

from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.page.widgets.pen import ARROWS, Pen, Point
from tabtrain.protocol.panels import Axis, Chart, Label, Line, Mark, Panel

Strokes = tuple[tuple[Point, ...], ...]  # on the unit square, with y upwards
_MOST_POINTS = 1500  # as all of them are drawn again at every move


class StrokePad(Pen):
    """While it is empty, it shows the engine's chart for its panel, or else its invitation."""

    decimals = 3
    enter_does = "lowers or lifts the pen"
    invitation = "Draw here"
    stroke_width = 9.0  # pixels

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.strokes: Strokes = ()
        self._pen_is_down = False  # the keyboard's

    def strokes_changed(self) -> None:
        """Called at every change. `pressed` says whether a pointer's stroke is still under way."""
        raise NotImplementedError

    def capture(self) -> Strokes:
        return self.strokes

    def restore(self, strokes: Strokes) -> None:
        self._pen_is_down = self.pressed = False
        self.hint()
        self._set(strokes)

    def _set(self, strokes: Strokes) -> None:
        self.strokes = strokes
        self.slot.redraw()
        self.strokes_changed()

    def _add(self, point: Point, new_stroke: bool = False) -> None:
        if sum(map(len, self.strokes)) >= _MOST_POINTS:
            self.hint("The pad is full. Clear it to draw again.")
        elif new_stroke or not self.strokes:
            self.view.history.record("Drew a stroke", self, quiet=True)
            self._set((*self.strokes, (point,)))
        elif point != self.strokes[-1][-1]:
            self._set((*self.strokes[:-1], (*self.strokes[-1], point)))

    @action("clear")
    def clear(self) -> None:
        if self.strokes:
            self.view.history.record("Cleared the pad", self, quiet=True)
        self.restore(())

    def press(self, event: Any) -> None:
        self._pen_is_down = False
        self._add(self.position(event), new_stroke=True)

    def drag(self, event: Any) -> None:
        self._add(self.position(event))

    def release(self, event: Any) -> None:
        self.strokes_changed()

    def enter(self, at: Point) -> None:
        self._pen_is_down = not self._pen_is_down
        if self._pen_is_down:
            self._add(at, new_stroke=True)

    def key(self, event: Any) -> bool:
        if event.key in ("Delete", "Backspace"):
            self.clear()
            return True
        handled = super().key(event)
        if event.key in ARROWS and self._pen_is_down and self.cursor:
            self._add(self.cursor)
        return handled

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        if name != self.panel:
            return panel
        marks: list[Mark] = [Label(0.5, 0.5, self.invitation)]
        summary = "The pad is empty."
        if self.strokes:
            marks = [
                Line([x for x, _ in stroke], [y for _, y in stroke], "ink", width=self.stroke_width)
                for stroke in self.strokes
            ]
            summary = f"Strokes on the pad: {len(self.strokes)}."
        elif isinstance(panel, Chart):
            marks, summary = [*panel.marks], panel.summary
        return Chart(Axis(), Axis(), [*marks, *self.cursor_marks()], summary, "none")
