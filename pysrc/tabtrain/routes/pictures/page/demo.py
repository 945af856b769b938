"""Shortcut learning: made-up pictures that teach the background, and one that shows it up."""

import math
from functools import partial
from random import Random

from tabtrain.page.widget import Widget, action
from tabtrain.picture_limits import SIDE
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.squares import Square, blank_square, context_of
from tabtrain.routes.pictures.page.viewer import Viewer

_PICTURES_PER_CLASS = 12
_GRASS, _WATER = 105, 210  # hues


def _picture(is_round: bool, hue: int, random: Random) -> Square:
    square = blank_square()
    context, between = context_of(square), random.uniform
    own_hue, size, lightness = hue + between(-25, 25), between(2, 12), between(25, 60)
    for stroke in range(260):
        hsl = own_hue + between(-12, 12), lightness + between(-16, 16)
        context.fillStyle = "hsl({:.0f} 60% {:.0f}%)".format(*hsl)
        long = between(3, 7) * size
        sides = (size, long) if hue == _GRASS else (long, size)
        box = between(-20, SIDE), between(-20, SIDE), *sides
        context.fillRect(*(box if stroke else (0, 0, SIDE, SIDE)))  # the first is the ground
    x, y, half = between(60, SIDE - 60), between(60, SIDE - 60), between(8, 13)
    context.fillStyle = f"hsl({between(0, 60):.0f} 90% {between(50, 90):.0f}%)"
    context.beginPath()
    if is_round:
        context.arc(x, y, half, 0, math.tau)
    else:
        context.rect(x - half, y - half, 2 * half, 2 * half)
    context.fill()
    return square


class BackgroundDemo(Widget):
    @action("demo")
    def start(self) -> None:
        classes = self.view.widget(Classes)
        classes.enqueue(partial(self._fill, classes))
        classes.trains_next = True
        self.view.bench.root.scrollIntoView()

    async def _fill(self, classes: Classes) -> None:
        project, random = classes.project, Random(0)
        classes.record("Replaced the classes with made-up ones", quiet=not project.examples())
        project.start_anew()
        for name, is_round, hue in (("Ball", True, _GRASS), ("Box", False, _WATER)):
            owner = project.add_class(name)
            for number in range(1, _PICTURES_PER_CLASS + 1):
                await classes.add(owner, _picture(is_round, hue, random), f"{name} {number}")
        odd_one = await _picture(True, _WATER, random).convertToBlob()
        self.view.widget(Viewer).show_file(odd_one, "A ball on water")
        classes.say(
            "Every ball is on grass, and every box on water. The stage has a ball on water."
        )
