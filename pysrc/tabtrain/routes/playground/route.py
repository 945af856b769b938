"""A playground: small networks on points that one can see and paint."""

from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import (
    PACE,
    SEED,
    Choice,
    Flag,
    Number,
    Points,
    Subset,
    Switch,
    Values,
    Widths,
)
from tabtrain.resources import CLASSES, REACH
from tabtrain.routes.playground.messages import FEATURES, TASKS, PlaygroundSetup

_DATA = {
    "circle": "Circle",
    "xor": "XOR",
    "blobs": "Two blobs",
    "spiral": "Spiral",
    "paint": "Paint your own",
    "plane": "Plane (regression)",
    "bumps": "Bumps (regression)",
    "wave": "Noisy wave (curve)",
    "curve": "Click your own curve",
}
_ACTIVATIONS = {"tanh": "Tanh", "relu": "ReLU", "sigmoid": "Sigmoid", "linear": "Linear"}
_ADAM: Values = {"optimizer": "adam", "batch": 50}
_CURVE = _ADAM | {"layers": (16, 16), "epochs": 2000, "rate": 0.02}
_PRESETS: dict[str, Values] = {
    "xor": {"layers": (6, 3)},
    "blobs": {"layers": (2,), "rate": 0.003},
    "spiral": _ADAM | {"layers": (16, 16, 16), "activation": "relu", "rate": 0.003, "noise": 0.03},
    "paint": _ADAM | {"layers": (16, 16), "activation": "relu", "rate": 0.01, "epochs": 10_000},
    "plane": {"layers": (), "rate": 0.001},
    "bumps": _ADAM | {"layers": (16, 8), "rate": 0.01},
    "wave": _CURVE | {"count": 25, "noise": 0.35, "share": 50, "degree": 10},
    "curve": _CURVE | {"share": 100, "epochs": 10_000},
}


def setup(values: Values) -> PlaygroundSetup:
    task = TASKS[values["data"]]
    polynomial = task == "curve" and values["fit"] == "polynomial"
    plain = "data count noise activation optimizer rate batch l1 l2 epochs settle seed"
    return PlaygroundSetup(
        train_share=values["share"] / 100,
        points=() if task == "surface" else values["points"],
        features=("x",) if task == "curve" else values["features"],
        degree=values["degree"] if polynomial else 0,
        layers=() if polynomial else values["layers"],
        **{name: values[name] for name in plain.split()},
    )


ROUTE = Route(
    name="playground",
    position=6,
    title="Playground",
    manual="lessons.html#playground",
    teaser="Paint some points, add layers and units, and watch each one learn.",
    settings=(
        Choice("data", "Data", _DATA),
        Number("count", "Generated points", 500, 10, 1000),
        Number("noise", "Noise", 0.05, 0.0, 1.0),
        Number("share", "Training share (%)", 70, 10, 100),
        Subset("features", "Inputs", FEATURES, ("x", "y")),
        Choice("fit", "Fit with", {"polynomial": "A polynomial", "network": "A network"}),
        Number("degree", "Degree", 5, 1, 20),
        Widths("layers", "Units in each layer", (4, 2), layers=6, units=64),
        Choice("activation", "Activation", _ACTIVATIONS),
        settings.optimizer("sgd"),
        settings.learning_rate(0.05),
        settings.batch_size(20),
        Number("l1", "L1 penalty", 0.0, 0.0, 1.0),
        Number("l2", "L2 penalty", 0.0, 0.0, 1.0),
        Number("epochs", "Stop at epoch", 1000, 1, 20_000),
        Flag("settle", "Stop when the loss settles", False),
        Flag("tested", "Show the test points", True),
        Flag("crisp", "Hard edges", False),
        Switch("brush", "Brush", {name: name for name in CLASSES} | {"eraser": "Eraser"}),
        SEED,
        PACE,
        Points("points", "Points", [(-REACH, REACH), (-REACH, REACH), (0, 3)], most=600),
    ),
    setups={"main": setup},
    presets={"data": _PRESETS},
    tools=("brush", "tested", "crisp"),
    facts={
        "when": {
            task: "|".join(name for name in TASKS if TASKS[name] == task) for task in TASKS.values()
        },
        "generated": "|".join(name for name in _DATA if name not in ("paint", "curve")),
    },
)
