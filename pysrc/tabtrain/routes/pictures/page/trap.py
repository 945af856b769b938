"""Made-up pictures from which a model learns the background, and one that shows it up."""

import math
from functools import partial
from random import Random

from tabtrain.page import dom
from tabtrain.page.widget import Widget
from tabtrain.picture_limits import SIDE
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.squares import Square, blank_square, pen_of
from tabtrain.routes.pictures.page.stage import Stage

_EACH = 12
_GRASS, _WATER = 105, 210  # hues


def _picture(is_round: bool, hue: int, random: Random) -> Square:
    square = blank_square()
    pen, between = pen_of(square), random.uniform
    own_hue, size, lightness = hue + between(-25, 25), between(2, 12), between(25, 60)
    for stroke in range(260):
        pen.fillStyle = (
            f"hsl({own_hue + between(-12, 12):.0f} 60% {lightness + between(-16, 16):.0f}%)"
        )
        long, short = between(3, 7) * size, size
        box = (
            between(-20, SIDE),
            between(-20, SIDE),
            *((short, long) if hue == _GRASS else (long, short)),
        )
        pen.fillRect(*(box if stroke else (0, 0, SIDE, SIDE)))
    x, y, half = between(60, SIDE - 60), between(60, SIDE - 60), between(8, 13)
    pen.fillStyle = f"hsl({between(0, 60):.0f} 90% {between(50, 90):.0f}%)"
    pen.beginPath()
    if is_round:
        pen.arc(x, y, half, 0, math.tau)
    else:
        pen.rect(x - half, y - half, 2 * half, 2 * half)
    pen.fill()
    return square


class Trap(Widget):
    def do_trap(self, button: dom.Element) -> None:
        classes = self.view.widget(Classes)
        project = classes.project
        present, project.classes = project.classes, []
        classes.remove([(each, each.examples) for each in present if each.examples])
        classes.enqueue(partial(self._fill, classes))
        classes.trains_next = True
        self.view.bench.root.scrollIntoView()

    async def _fill(self, classes: Classes) -> None:
        random = Random(0)
        for name, is_round, hue in (("Ball", True, _GRASS), ("Box", False, _WATER)):
            owner = classes.project.add_class(name)
            for number in range(1, _EACH + 1):
                await classes.add(owner, _picture(is_round, hue, random), f"{name} {number}")
        self.view.widget(Stage).show_square(_picture(True, _WATER, random), "A ball on water")
        classes.say(
            "Every ball is on grass, and every box on water. The stage has a ball on water."
        )


WIDGET = Trap
