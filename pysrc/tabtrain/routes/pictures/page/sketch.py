"""The pad in the viewer. The network sees its strokes as black on white, whatever the theme."""

from tabtrain.page.widget import action
from tabtrain.page.widgets.stroke_pad import StrokePad
from tabtrain.picture_limits import SIDE
from tabtrain.routes.pictures.page.squares import blank_square, context_of
from tabtrain.routes.pictures.page.viewer import Viewer

_WIDTH = 8  # of a stroke, in the network's pixels


class Sketch(StrokePad):
    panel = "sketch"
    stroke_width = 1.4 * _WIDTH  # the pad is about that much larger

    @action("sketch")
    def strokes_changed(self) -> None:
        viewer = self.view.widget(Viewer)
        if viewer.mode != "sketch" or not self.strokes:
            viewer.enter("sketch")
            self.slot.redraw()
        if self.strokes and not self.pressed:
            square = blank_square()
            context = context_of(square)
            context.lineWidth, context.lineCap, context.lineJoin = _WIDTH, "round", "round"
            for stroke in self.strokes:
                context.beginPath()
                for x, y in stroke:
                    context.lineTo(x * SIDE, (1 - y) * SIDE)
                context.lineTo(x * SIDE + 0.01, (1 - y) * SIDE)  # or one point would leave no dot
                context.stroke()
            viewer.look_at(square, "drawing")
