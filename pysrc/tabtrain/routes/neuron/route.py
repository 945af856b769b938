"""One Dense unit learns y = 2x + 3."""

from tabtrain.experiments.line.messages import LineSetup, PredictAt
from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import PACE, Flag, TypedPoints, Values

_SCALE = Flag("scale", "Standardise x first", False)


def setup(values: Values) -> LineSetup:
    return LineSetup(
        start=(0.0, 0.0),
        rate=values["rate"],
        epochs=values["epochs"],
        points=values["table"],
        batch=32,
        scaling="standardise" if values["scale"] else "none",
        scaling_switch=_SCALE.label,
    )


ROUTE = Route(
    name="neuron",
    position=2,
    title="One neuron",
    manual="lessons.html#the-lines",
    teaser="One neuron works out a rule from six examples.",
    settings=(
        TypedPoints(
            "table", "Examples: x and y, a pair to a line", [(x, 2 * x + 3) for x in range(1, 7)]
        ),
        settings.epochs(500),
        settings.learning_rate(0.01, low=0.000001, high=1.0),
        _SCALE,
        PACE,
    ),
    setups={"main": setup},
    forms={"predict": lambda fields: PredictAt(fields["x"])},
)
