"""Adding, dragging and removing points on the home page's canvas, by pointer or keyboard."""

import math
from dataclasses import replace
from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widget import Widget
from tabtrain.protocol.panels import Axis, Chart, Dots, Panel
from tabtrain.protocol.settings import Points

Point = tuple[float, ...]

_REACH = {"mouse": 10, "pen": 12, "touch": 22}  # pixels within which a press takes hold of a point
_DRAG = 4  # pixels that a press must move before it counts as a drag
_ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}
_MOST_UNDOS = 200


def _on_square(x: float, y: float) -> Point:
    return tuple(round(min(max(float(value), 0.0), 1.0), 4) for value in (x, y))


class PointEditor(Widget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._canvas = view.root.querySelector("#fit-canvas")
        self._slot = view.bench.slots["fit"]
        self._undo: list[tuple[Point, ...]] = []
        self._selected = -1
        self._cursor: Point | None = None  # the keyboard's
        self._pressed_at: tuple[float, float] | None = None
        self._held: int | None = None
        self._just_added = self._dragging = False

    @property
    def _points(self) -> tuple[Point, ...]:
        return tuple(self.view.values.get("points", ()))

    def settings_changed(self) -> None:
        points = self._points
        if not 0 <= self._selected < len(points):
            self._selected = len(points) - 1
        x, y = points[self._selected] if points else (None, None)
        self.view.bench.show_readouts({"x": x, "y": y})
        self._slot.redraw()

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        if name != "fit":
            return panel
        points = self._points
        if not isinstance(panel, Chart):
            panel = Chart(Axis("x"), Axis("y"), (), f"{len(points)} points.", "inset")
        marks = [*panel.marks, Dots([p[0] for p in points], [p[1] for p in points], radius=5)]
        if points:
            x, y = points[min(self._selected, len(points) - 1)]
            marks.append(Dots([x], [y], radius=9, hollow=True))
        if self._cursor:
            x, y = self._cursor
            marks.append(Dots([x], [y], "accent", radius=10, symbol="diamond", hollow=True))
        return replace(panel, marks=marks)

    def _commit(self, points: tuple[Point, ...], selected: int = -1) -> None:
        setting = self.view.lesson.setting("points")
        assert isinstance(setting, Points)
        if len(points) > setting.most:
            self.view.bench.say(f"The canvas holds at most {setting.most} points.")
        elif points != self._points:
            self._remember()
            self._selected = selected
            self.view.change({"points": points})

    def _remember(self) -> None:
        self._undo = [*self._undo[-_MOST_UNDOS:], self._points]

    def _moved(self, index: int, to: Point) -> tuple[Point, ...]:
        return (*self._points[:index], to, *self._points[index + 1 :])

    def _position(self, event: Any) -> Point:
        box = self._canvas.getBoundingClientRect()
        return _on_square(
            (event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height
        )

    def _nearest(self, event: Any) -> int | None:
        (x, y), box = self._position(event), self._canvas.getBoundingClientRect()
        width, height = box.width, box.height
        distances = [math.hypot((a - x) * width, (b - y) * height) for a, b in self._points]
        reach = _REACH.get(getattr(event, "pointerType", "mouse"), 10)
        return distances.index(min(distances)) if distances and min(distances) <= reach else None

    def on_pointerdown(self, event: Any) -> None:
        if event.target != self._canvas or event.button or not event.isPrimary:
            return
        self._cursor, self._dragging = None, False
        self._pressed_at = event.clientX, event.clientY
        self._held = self._nearest(event)
        self._just_added = self._held is None
        if self._just_added:
            count = len(self._points)
            self._commit((*self._points, self._position(event)))
            self._held = count if len(self._points) > count else None
        if event.isTrusted:
            self._canvas.setPointerCapture(event.pointerId)

    def on_pointermove(self, event: Any) -> None:
        if self._pressed_at is None or self._held is None or not event.isPrimary:
            return
        if not self._dragging:
            if math.dist(self._pressed_at, (event.clientX, event.clientY)) < _DRAG:
                return
            self._dragging, self._selected = True, self._held
            if not self._just_added:
                self._remember()
        self.view.change({"points": self._moved(self._held, self._position(event))}, final=False)

    def on_pointerup(self, event: Any) -> None:
        # A plain click beside a point adds another, or no one could draw a tight cluster.
        if self._pressed_at and not (self._dragging or self._just_added):
            self._commit((*self._points, self._position(event)))
        self.on_pointercancel(event)

    def on_pointercancel(self, event: Any) -> None:
        if self._pressed_at and self._dragging:
            self.view.change({})
        self._pressed_at = None

    def on_contextmenu(self, event: Any) -> None:
        if event.target == self._canvas and (index := self._nearest(event)) is not None:
            event.preventDefault()
            self._pressed_at, self._selected = None, index
            self.do_remove(None)

    def on_keydown(self, event: Any) -> None:
        key, typing = event.key, event.target.matches("input[type=text], textarea")
        if key.lower() == "z" and (event.ctrlKey or event.metaKey) and not typing:
            self.do_undo(None)
        elif event.target != self._canvas or event.ctrlKey or event.metaKey or event.altKey:
            return
        elif key in _ARROWS:
            self._nudge(*_ARROWS[key], point=event.shiftKey)
        elif key in ("Enter", " "):
            self._cursor = self._cursor or (0.5, 0.5)
            self._commit((*self._points, self._cursor))
        elif key in ("Delete", "Backspace"):
            self.do_remove(None)
        elif key.lower() == "n" and self._points:
            self._selected = (self._selected + 1) % len(self._points)
            self.settings_changed()
        else:
            return
        event.preventDefault()

    def _nudge(self, right: int, up: int, point: bool) -> None:
        if point and self._points:
            x, y = self._points[self._selected]
            to = _on_square(x + right / 50, y + up / 50)
            self._commit(self._moved(self._selected, to), self._selected)
        else:
            x, y = self._cursor or (0.5, 0.5)
            self._cursor = _on_square(x + right / 20, y + up / 20)
            self.view.bench.say(
                "Cursor at x = {:.2f}, y = {:.2f}. Enter adds a point.".format(*self._cursor)
            )
            self._slot.redraw()

    def do_remove(self, button: Any) -> None:
        self._commit(tuple(p for index, p in enumerate(self._points) if index != self._selected))

    def do_clear(self, button: Any) -> None:
        self._commit(())

    def do_undo(self, button: Any) -> None:
        # Points from a link, or from before Python had loaded, are undone one by one.
        self._selected = -1
        self.view.change({"points": self._undo.pop() if self._undo else self._points[:-1]})


WIDGET = PointEditor
