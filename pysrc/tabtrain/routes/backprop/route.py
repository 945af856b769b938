"""Backpropagation: each gradient is the product of two numbers."""

from tabtrain.page.route import Route
from tabtrain.protocol.settings import Choice, Number, Switch, Values
from tabtrain.routes.backprop.messages import BACKWARD, EXAMPLE, FORWARD, WEIGHTS, BackpropSetup

_GIVEN = {
    "w": ("Weight w", 0.6),
    "b": ("Bias b", -0.4),
    "v": ("Weight v", 1.5),
    "x": ("Input x", 2.0),
    "y": ("Target y", 2.0),
}


def setup(values: Values) -> BackpropSetup:
    return BackpropSetup(
        given={name: values[name] for name in (*WEIGHTS, *EXAMPLE)},
        activation=values["activation"],
        forward=len(FORWARD) if values["backward"] else values["forward"],
        backward=values["backward"],
        nudged=values["nudged"],
        nudge=values["nudge"],
    )


ROUTE = Route(
    name="backprop",
    position=5,
    title="Backpropagation",
    manual="lessons.html#backpropagation",
    teaser="Follow one example through a tiny network, and its gradient back.",
    settings=(
        *(Number(name, label, value, -10.0, 10.0) for name, (label, value) in _GIVEN.items()),
        Choice("activation", "Activation", {"tanh": "Tanh", "relu": "ReLU", "sigmoid": "Sigmoid"}),
        Number("forward", "Steps forward", 0, 0, len(FORWARD)),
        Number("backward", "Steps backward", 0, 0, len(BACKWARD)),
        Switch("nudged", "Weight to nudge", {name: name for name in WEIGHTS}),
        Number("nudge", "Nudge by", 0.01, -2.0, 2.0),
    ),
    setups={"main": setup},
)
