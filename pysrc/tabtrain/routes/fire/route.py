"""Forest fires: a real network on real data that has little to give."""

from typing import Any

from tabtrain.experiments.sample.messages import PredictRow, SampleSetup
from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import PACE, SEED, Choice, Flag, Subset, Values, Widths
from tabtrain.routes.fire.messages import DAYS, MONTHS, WEATHER, PaperSetup

# Each input's label, the form's first value, and the range that the form accepts.
INPUTS = {
    "X": ("Map square X (1 to 9)", 4, (1, 9)),
    "Y": ("Map square Y (1 to 9)", 4, (1, 9)),
    "month": ("Month", "aug", None),
    "day": ("Day", "sun", None),
    "FFMC": ("FFMC (litter dryness index)", 91.6, (0.0, 101.0)),
    "DMC": ("DMC (duff dryness index)", 108, (0.0, 10_000.0)),
    "DC": ("DC (drought index)", 664, (0.0, 10_000.0)),
    "ISI": ("ISI (spread index)", 8.4, (0.0, 1000.0)),
    "temp": ("Temperature (°C)", 19.3, (-100.0, 100.0)),
    "RH": ("Relative humidity (%)", 42, (0.0, 100.0)),
    "wind": ("Wind (km/h)", 4, (0.0, 500.0)),
    "rain": ("Rain (mm in 30 min)", 0, (0.0, 1000.0)),
}
NAMES = {name: label.partition(" (")[0] for name, (label, _, _) in INPUTS.items()}
_MONTH_NAMES = (
    "January February March April May June July August September October November December"
)
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
NAMED = {
    "month": dict(zip(MONTHS, _MONTH_NAMES.split(), strict=True)),
    "day": dict(zip(DAYS, _DAY_NAMES.split(), strict=True)),
}
BEST = {
    "layers": (16,),
    "optimizer": "adam",
    "rate": 0.02,
    "epochs": 30,
    "batch": 64,
    "loss": "mae",
    "log": True,
    "clip": True,
    "inputs": WEATHER,
}


def network(values: Values) -> dict[str, Any]:
    return {
        "layers": values["layers"],
        "activation": "relu",
        "initializer": "lecun_normal",
        "optimizer": values["optimizer"],
        "learning_rate": values["rate"],
        "epochs": values["epochs"],
        "batch_size": values["batch"],
        "loss": values["loss"],
        "clip_inputs": values["clip"],
    }


def setup(values: Values) -> SampleSetup:
    options = {
        "inputs": values["inputs"],
        "ordinal": {name: tuple(NAMED[name]) for name in NAMED if name in values["inputs"]},
        "log_target": values["log"],
        "split_as": "random",
        "seed": values["seed"],
    }
    limits = {name: limit for name, (_, _, limit) in INPUTS.items() if limit}
    return SampleSetup("fires", "area", network(values), options, "ha", dict(limits), NAMES)


ROUTE = Route(
    name="fire",
    position=4,
    title="Forest fires",
    manual="lessons.html#forest-fires",
    teaser="Train a real network on real data, and find out if it beats a guess.",
    settings=(
        Choice("preset", "Setup", {"tutorial": "The tutorial's", "best": "Our best"}),
        Widths("layers", "Hidden layers", (20, 10), layers=6, units=256),
        settings.optimizer("sgd"),
        settings.learning_rate(0.01),
        settings.epochs(100, most=5000),
        settings.batch_size(32),
        Choice(
            "loss",
            "Loss",
            {"mse": "Mean squared error", "mae": "Mean absolute error", "huber": "Huber"},
        ),
        Flag("log", "Learn ln(1 + area)", False),
        Flag("clip", "Clip inputs to the training range", False),
        Subset("inputs", "Inputs", NAMES),
        SEED,
        PACE,
    ),
    presets={"preset": {"best": BEST}},
    setups={"main": setup, "paper": lambda values: PaperSetup(network(BEST))},
    forms={"predict": PredictRow},
    facts={"inputs": INPUTS, "named": NAMED},
)
