"""Click to fit: a line follows the points on a canvas."""

import math
import random

from tabtrain.experiments.line.messages import LineSetup
from tabtrain.page.route import Route
from tabtrain.protocol.settings import PACE, SEED, Flag, Points, Values, learning_rate


def setup(values: Values) -> LineSetup:
    draw = random.Random(values["seed"])
    right, left = draw.uniform(0.1, 0.9), draw.uniform(0.1, 0.9)
    # On standardised x, every step multiplies the distance to the best line by this much.
    shrink = min(max(abs(1 - 2 * values["rate"]), 0.01), 0.995)
    return LineSetup(
        start=(round(right - left, 4), round(left, 4)),
        rate=values["rate"],
        epochs=math.ceil(math.log(1e-12) / math.log(shrink)),  # until only rounding is left
        points=values["points"],
        scaling="standardise",
        drawn=True,
        residuals=values["residuals"],
        exact=values["exact"],
        pace=25,
    )


ROUTE = Route(
    name="home",
    position=0,
    title="Fit a line",
    manual="lessons.html#the-lines",
    settings=(
        Points("points", "Points", [(0, 1), (0, 1)], most=500),
        Flag("residuals", "Residuals", True),
        Flag("exact", "Exact least-squares line", False),
        learning_rate(0.1, low=0.003, high=1.5),
        SEED,
        PACE,
    ),
    setups={"main": setup},
    always_training=True,
)
