"""Adding, dragging and removing points on a canvas, by pointer or keyboard."""

import math
from dataclasses import replace
from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.page.widgets.pen import ARROWS, Pen, Point
from tabtrain.protocol.panels import Axis, Chart, Dots, Mark, Panel
from tabtrain.protocol.settings import Points

_MOUSE_REACH = 10  # pixels within which a press takes hold of a point
_REACH = {"pen": 12, "touch": 22}
_RADIUS = 5  # of a point, in pixels
_DRAG = 4  # pixels that a press must move before it counts as a drag


class PointEditor(Pen):
    """Edits the setting named points."""

    panel = "fit"
    enter_does = "adds a point"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        setting = view.route.setting("points")
        assert isinstance(setting, Points)
        self._most = setting.most
        self._selected = -1
        self._pressed_at = (0.0, 0.0)
        self._held: int | None = None
        self._just_added = self._dragging = False

    @property
    def points(self) -> tuple[Point, ...]:
        return tuple(self.view.values.get("points", ()))

    def point_at(self, position: Point) -> Point:
        """The point that is added at a position."""
        return position

    def settings_changed(self) -> None:
        points = self.points
        if len(points) < self._most and not self.cursor:
            self.hint()
        if not 0 <= self._selected < len(points):
            self._selected = len(points) - 1
        self.show_selected(points[self._selected] if points else None)

    def show_selected(self, point: Point | None) -> None:
        x, y = point or (None, None)
        self.view.bench.show_readouts({"x": x, "y": y})
        self.slot.redraw()

    def decorate(self, name: str, panel: Panel | None) -> Panel | None:
        if name != self.panel:
            return panel
        if not isinstance(panel, Chart):
            x, y = (Axis(label, self.low, self.high) for label in "xy")
            panel = Chart(x, y, (), f"{len(self.points)} points.", "inset")
        return replace(panel, marks=[*self.marks(panel), *self.cursor_marks()])

    def marks(self, chart: Chart) -> list[Mark]:
        points = self.points
        dots = Dots([p[0] for p in points], [p[1] for p in points], radius=_RADIUS)
        return [*chart.marks, dots, *self.ring()]

    def ring(self) -> list[Dots]:
        ringed = self.points[: self._selected + 1 or None][-1:]
        return [Dots([point[0]], [point[1]], radius=9, hollow=True) for point in ringed]

    def commit(self, label: str, points: tuple[Point, ...], selected: int = -1) -> None:
        """While the pointer is pressed, all that it does is one change."""
        if len(points) > self._most:
            self.hint(f"The picture holds at most {self._most} points. Remove some to add more.")
        elif points != self.points:
            self._selected = selected
            self.view.change({"points": points}, final=not self.pressed, label=label)

    def enter(self, at: Point) -> None:
        point = self.point_at(at)
        if point in self.points:
            self._choose(self.points.index(point))
        else:
            self.commit("Added a point", (*self.points, point))

    def _choose(self, index: int) -> None:
        self._selected = index
        self.settings_changed()
        self.slot.redraw()

    def _moved(self, index: int, to: Point) -> tuple[Point, ...]:
        points = self.points
        return (*points[:index], (*to, *points[index][2:]), *points[index + 1 :])

    def _nearest(self, event: Any, mouse_reach: float = _MOUSE_REACH) -> int | None:
        (x, y), box = self.position(event), self.canvas.getBoundingClientRect()
        across, up = (side / (self.high - self.low) for side in (box.width, box.height))
        distances = [math.hypot((p[0] - x) * across, (p[1] - y) * up) for p in self.points]
        reach = _REACH.get(getattr(event, "pointerType", ""), mouse_reach)
        return distances.index(min(distances)) if distances and min(distances) <= reach else None

    def claims(self, touch: Any) -> bool:
        return self._nearest(touch) is not None

    def press(self, event: Any) -> None:
        self._dragging, self._pressed_at = False, (event.clientX, event.clientY)
        self._held = self._nearest(event)
        self._just_added = self._held is None
        if self._just_added:
            count = len(self.points)
            self.enter(self.position(event))
            self._held = count if len(self.points) > count else None

    def drag(self, event: Any) -> None:
        if self._held is None or self._held >= len(self.points):
            return
        if not self._dragging:
            if math.dist(self._pressed_at, (event.clientX, event.clientY)) < _DRAG:
                return
            self._dragging = True
        self.commit("Moved a point", self._moved(self._held, self.position(event)), self._held)

    def release(self, event: Any) -> None:
        if self._dragging or self._just_added:
            self.view.change({})
        elif event.type == "pointerup":
            # A mouse is exact enough to add a point just beside another, for a tight cluster.
            if (index := self._nearest(event, mouse_reach=_RADIUS)) is not None:
                self._choose(index)
            else:
                self.enter(self.position(event))

    def on_contextmenu(self, event: Any) -> None:
        if event.target == self.canvas and (index := self._nearest(event)) is not None:
            event.preventDefault()
            self.pressed, self._selected = False, index
            self.remove()

    def key(self, event: Any) -> bool:
        key, points = event.key, self.points
        if key in ARROWS and event.shiftKey and points:
            to = self.shifted(points[self._selected], key, 1 / 50)
            self.commit("Moved a point", self._moved(self._selected, to), self._selected)
        elif key in ("Delete", "Backspace"):
            self.remove()
        elif key.lower() == "n" and points:
            self._choose((self._selected + 1) % len(points))
        else:
            return super().key(event)
        return True

    @action("remove")
    def remove(self) -> None:
        kept = tuple(point for index, point in enumerate(self.points) if index != self._selected)
        self.commit("Removed a point", kept)

    @action("clear")
    def clear(self) -> None:
        self.commit("Cleared the points", ())
