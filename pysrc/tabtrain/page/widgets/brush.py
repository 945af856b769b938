"""Painting points of several classes on a plane."""

import math
from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widgets.pen import Point
from tabtrain.page.widgets.points import PointEditor
from tabtrain.protocol.panels import Chart, Mark
from tabtrain.resources import CLASSES, REACH

_SPACING = 0.17  # between the points of one stroke
_ERASER = 0.3  # its radius


class Brush(PointEditor):
    """It needs the settings named brush and data. The engine draws the points."""

    panel = "plane"
    low, high, decimals = -REACH, REACH, 2
    enter_does = "uses the brush"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._last_dab: Point = ()

    @property
    def paints(self) -> bool:
        """If not, points are placed and dragged one at a time."""
        return True

    def point_at(self, position: Point) -> Point:
        return (*position, CLASSES.index(self.view.values["brush"]) if self.paints else 0)

    def show_selected(self, point: Point | None) -> None:
        # Changed points are drawn by the next snapshot, which knows which are for testing.
        if self.slot.panel is None:
            self.slot.redraw()

    def marks(self, chart: Chart) -> list[Mark]:
        if self.slot.panel is None:
            return super().marks(chart)
        return [*chart.marks, *(self.ring() if self.cursor or not self.paints else ())]

    def _dab(self, at: Point) -> None:
        self._last_dab = at
        if self.view.values["brush"] == "eraser":
            kept = tuple(point for point in self.points if math.dist(point[:2], at) > _ERASER)
            self.commit("Erased points", kept)
        else:
            self.commit("Painted points", (*self.points, self.point_at(at)))

    def enter(self, at: Point) -> None:
        if self.paints:
            self._dab(at)
        else:
            super().enter(at)

    def claims(self, touch: Any) -> bool:
        return bool(self.view.values["data"] == "paint") if self.paints else super().claims(touch)

    def press(self, event: Any) -> None:
        if self.paints:
            self._dab(self.position(event))
        else:
            super().press(event)

    def drag(self, event: Any) -> None:
        if not self.paints:
            super().drag(event)
        elif math.dist(at := self.position(event), self._last_dab) >= _SPACING:
            self._dab(at)

    def release(self, event: Any) -> None:
        if self.paints:
            self.view.change({})
        else:
            super().release(event)
