"""The playground's picture: painting classes with a brush, or placing the points of a curve."""

from dataclasses import replace
from functools import cache

from tabtrain.page.widgets.brush import Brush
from tabtrain.page.widgets.pen import Point
from tabtrain.protocol.panels import Chart, Dots, Mark, Raster
from tabtrain.routes.playground.messages import TASKS


@cache
def _solid(colours: int) -> bytes:
    """A table that takes each cell of a raster to its colour's full strength."""
    share = 256 // colours
    return bytes(min(cell // share * share + share - 1, 255) for cell in range(256))


class Picture(Brush):
    _looks: tuple[bool, ...] = ()

    @property
    def _task(self) -> str:
        return TASKS[self.view.values.get("data", "circle")]

    @property
    def enabled(self) -> bool:
        return self._task != "surface"

    @property
    def paints(self) -> bool:
        return self._task != "curve"

    def show_selected(self, point: Point | None) -> None:
        values = self.view.values
        self.slot.root.classList.toggle("fixed", not self.enabled)
        looks = values["tested"], values["crisp"]
        if looks != self._looks or self.slot.panel is None:
            self._looks = looks
            self.slot.redraw()

    def marks(self, chart: Chart) -> list[Mark]:
        values = self.view.values
        marks = [
            replace(mark, cells=mark.cells.translate(_solid(len(mark.colours))), smooth=False)
            if isinstance(mark, Raster) and values["crisp"]
            else mark
            for mark in chart.marks
            if values["tested"] or not (isinstance(mark, Dots) and mark.hollow)
        ]
        return super().marks(replace(chart, marks=marks))
