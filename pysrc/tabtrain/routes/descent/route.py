"""One step at a time: gradient descent on a line, with its arithmetic and its loss surface."""

import random

from tabtrain.experiments.line.messages import LineSetup
from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import PACE, SEED, Choice, Number, Values


def _points(xs: str, ys: str) -> list[tuple[float, float]]:
    return list(zip(map(float, xs.split()), map(float, ys.split()), strict=True))


_X = "10 8 13 9 11 14 6 4 12 7 5"
DATA = {
    # From Aymeric Damien's TensorFlow-Examples.
    "tutorial": _points(
        "3.3 4.4 5.5 6.71 6.93 4.168 9.779 6.182 7.59 2.167 7.042 10.791 5.313 7.997 5.654 9.27 "
        "3.1",
        "1.7 2.76 2.09 3.19 1.694 1.573 3.366 2.596 2.53 1.221 2.827 3.465 1.65 2.904 2.42 2.94 "
        "1.3",
    ),
    # F. J. Anscombe (1973), "Graphs in Statistical Analysis".
    "anscombe1": _points(_X, "8.04 6.95 7.58 8.81 8.33 9.96 7.24 4.26 10.84 4.82 5.68"),
    "anscombe2": _points(_X, "9.14 8.14 8.74 8.77 9.26 8.1 6.13 3.1 9.13 7.26 4.74"),
    "anscombe3": _points(_X, "7.46 6.77 12.74 7.11 7.81 8.84 6.08 5.39 8.15 6.42 5.73"),
    "anscombe4": _points(
        "8 8 8 8 8 8 8 19 8 8 8", "6.58 5.76 7.71 8.84 8.47 7.04 5.25 12.5 5.56 7.91 6.89"
    ),
}
_NAMES = ("17 points", "Anscombe I", "Anscombe II", "Anscombe III", "Anscombe IV")


def setup(values: Values) -> LineSetup:
    draw = random.Random(values["seed"])
    drawn = {"m": round(draw.random(), 3), "b": round(1 - draw.random(), 3)}
    return LineSetup(
        start=[drawn[name] if values[name] is None else values[name] for name in "mb"],
        rate=values["rate"],
        epochs=values["steps"],
        points=DATA[values["data"]],
        optimizer=values["optimizer"],
        residuals=True,
        pace=4,
    )


ROUTE = Route(
    name="descent",
    position=1,
    title="Gradient descent",
    manual="lessons.html#the-lines",
    teaser="See the arithmetic of one update, and why a big step explodes.",
    settings=(
        Choice("data", "Data", dict(zip(DATA, _NAMES, strict=True))),
        settings.optimizer("sgd"),
        settings.learning_rate(0.01, high=1.0),
        Number("steps", "Number of updates", 6000, 1, 50_000),
        Number("m", "Starting m (empty for random)", None, -100.0, 100.0),
        Number("b", "Starting b (empty for random)", None, -100.0, 100.0),
        SEED,
        PACE,
    ),
    setups={"main": setup},
)
