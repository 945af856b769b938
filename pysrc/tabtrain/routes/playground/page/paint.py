"""The playground's picture: painting classes with a brush, or placing the points of a curve."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

from tabtrain.page.view import View
from tabtrain.page.widgets.pen import Point
from tabtrain.page.widgets.points import PointEditor
from tabtrain.protocol.panels import Chart, Dots, Mark, Raster
from tabtrain.resources import REACH
from tabtrain.routes.playground.messages import CLASSES, TASKS

_SPACING = 0.17  # between the points of one stroke
_ERASER = 0.3  # its radius


@cache
def _solid(colours: int) -> bytes:
    """A table that takes each cell of a raster to its colour's full strength."""
    share = 256 // colours
    return bytes(min(cell // share * share + share - 1, 255) for cell in range(256))


class Brush(PointEditor):
    panel = "plane"
    low, high, decimals = -REACH, REACH, 2
    enter_does = "uses the brush"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._last_dab: Point = ()
        self._looks: tuple[bool, ...] = ()

    @property
    def _task(self) -> str:
        return TASKS[self.view.values.get("data", "circle")]

    @property
    def enabled(self) -> bool:
        return self._task != "surface"

    def point_at(self, position: Point) -> Point:
        brush = self.view.values["brush"]
        return (*position, CLASSES.index(brush) if self._task == "classes" else 0)

    def show_selected(self, point: Point | None) -> None:
        values = self.view.values
        self.slot.root.classList.toggle("fixed", not self.enabled)
        # Changed points are drawn by the next snapshot, which knows which are for testing.
        looks = values["tested"], values["crisp"]
        if looks != self._looks or self.slot.panel is None:
            self._looks = looks
            self.slot.redraw()

    def marks(self, chart: Chart) -> list[Mark]:
        values = self.view.values
        if self.slot.panel is None:
            return super().marks(chart)
        marks = [
            replace(mark, cells=mark.cells.translate(_solid(len(mark.colours))), smooth=False)
            if isinstance(mark, Raster) and values["crisp"]
            else mark
            for mark in chart.marks
            if values["tested"] or not (isinstance(mark, Dots) and mark.hollow)
        ]
        return [*marks, *self.ring()] if self._task == "curve" or self.cursor else marks

    def _dab(self, at: Point) -> None:
        self._last_dab = at
        if self.view.values["brush"] == "eraser":
            kept = tuple(point for point in self.points if math.dist(point[:2], at) > _ERASER)
            self.commit("Erased points", kept)
        else:
            self.commit("Painted points", (*self.points, self.point_at(at)))

    def enter(self, at: Point) -> None:
        if self._task == "curve":
            super().enter(at)
        else:
            self._dab(at)

    def claims(self, touch: Any) -> bool:
        is_painting = bool(self.view.values["data"] == "paint")
        return super().claims(touch) if self._task == "curve" else is_painting

    def press(self, event: Any) -> None:
        if self._task == "curve":
            super().press(event)
        else:
            self._dab(self.position(event))

    def drag(self, event: Any) -> None:
        if self._task == "curve":
            super().drag(event)
        elif math.dist(at := self.position(event), self._last_dab) >= _SPACING:
            self._dab(at)

    def release(self, event: Any) -> None:
        if self._task == "curve":
            super().release(event)
        else:
            self.view.change({})
