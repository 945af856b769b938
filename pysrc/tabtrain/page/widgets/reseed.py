"""A button that draws a new seed."""

import random

from tabtrain.page.widget import Widget, action


class Reseeder(Widget):
    @action("reseed")
    def reseed(self) -> None:
        self.view.change({"seed": random.randrange(1, 10_000)})
