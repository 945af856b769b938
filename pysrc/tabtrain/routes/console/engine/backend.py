"""A matplotlib backend that draws with Agg, and whose show() puts figures in the output."""

import sys

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from tabtrain.routes.console.engine.display import open_figures


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        sys.displayhook(self.canvas.figure)

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        for figure in open_figures():
            sys.displayhook(figure)


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
