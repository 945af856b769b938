"""Learning to read handwritten digits."""

import json

from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import PACE, SEED, Flag, Number, Switch, Values, Widths
from tabtrain.routes.digits.messages import DigitsSetup, ReadDigit


def setup(values: Values) -> DigitsSetup:
    fields = {name: value for name, value in values.items() if name not in ("network", "pace")}
    if values["network"] == "dense":
        fields["filters"] = ()
    return DigitsSetup(**fields, wants_gpu=values["network"] == "large")


ROUTE = Route(
    name="digits",
    position=7,
    label="Digits",
    title="Read handwriting",
    teaser="Train on 20,000 real digits in a few seconds, then write your own.",
    settings=(
        Switch(
            "network",
            "Network",
            {"dense": "Dense", "conv": "Convolutional", "large": "Large (GPU)"},
        ),
        Widths("filters", "Filters in each convolution", (8, 24), layers=2, units=64),
        Widths("layers", "Units in each layer", (128, 64), layers=3, units=256),
        settings.optimizer("momentum"),
        settings.learning_rate(0.12),
        settings.epochs(12, most=100),
        Number("batch", "Batch size", 128, 8, 500),
        Flag("distort", "Distort the training images", True),
        SEED,
        PACE,
    ),
    setups={"main": setup},
    forms={"read": lambda fields: ReadDigit(json.loads(fields["strokes"]), fields["image"])},
    presets={
        "network": {
            "conv": {"layers": (128,), "rate": 0.06, "epochs": 8, "batch": 64},
            "large": {"filters": (32, 64), "layers": (256,), "rate": 0.06},
        },
        "optimizer": {"sgd": {"rate": 0.3}, "adam": {"rate": 0.005}, "rmsprop": {"rate": 0.003}},
    },
)
