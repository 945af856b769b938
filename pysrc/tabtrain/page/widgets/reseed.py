"""A button that draws a new seed."""

import random
from typing import Any

from tabtrain.page.widget import Widget


class Reseeder(Widget):
    def do_reseed(self, button: Any) -> None:
        self.view.change({"seed": random.randrange(1, 10_000)})


WIDGET = Reseeder
