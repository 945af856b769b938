"""Mini-batches and Adam on the irises: first a line, then a classifier."""

import random

from tabtrain.experiments.line.messages import LineSetup
from tabtrain.experiments.sample.messages import PredictRow, SampleSetup
from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import PACE, SEED, Choice, Flag, Values

MEASUREMENTS = {"sepal_length": 6.0, "sepal_width": 2.9, "petal_length": 4.8, "petal_width": 1.6}
_COLUMNS = {name: name.replace("_", " ").capitalize() for name in MEASUREMENTS}
_COLUMNS["species"] = "Species number"
_CENTRE = Flag("centre", "Centre x while training", True)


def line(values: Values) -> LineSetup:
    draw = random.Random(values["seed"])
    slope, height = round(draw.uniform(-1, 1), 3), draw.uniform(0, 2)
    return LineSetup(
        start=(slope, round(height - 5.8 * slope, 3)),  # across the middle of the first chart
        rate=values["rate"],
        epochs=values["epochs"],
        sample="iris",
        columns=(values["x"], values["y"]),
        unit="cm",
        colour_by="species",
        optimizer=values["optimizer"],
        batch=values["batch"],
        seed=values["seed"],
        scaling="centre" if values["centre"] else "none",
        scaling_switch=_CENTRE.label,
        pace=3,
    )


def classifier(values: Values) -> SampleSetup:
    network = {
        "layers": (),
        "optimizer": "adam",
        "learning_rate": 0.05,
        "epochs": 150,
        "batch_size": 50,
    }
    limits = dict.fromkeys(MEASUREMENTS, (0.0, 100.0))
    options = {"seed": values["seed"]}
    return SampleSetup("iris", "species", network, options, limits=dict(limits), names=_COLUMNS)


ROUTE = Route(
    name="iris",
    position=3,
    title="Mini-batches and Adam",
    manual="lessons.html#the-lines",
    teaser="Learn from a few flowers at a time, then tell three species apart.",
    settings=(
        Choice("x", "From (x)", _COLUMNS),
        Choice("y", "Predict (y)", _COLUMNS, "species"),
        settings.optimizer("adam"),
        settings.learning_rate(0.05, high=1.0),
        settings.epochs(200, most=5000),
        settings.batch_size(50),
        _CENTRE,
        SEED,
        PACE,
    ),
    setups={"main": line, "classifier": classifier},
    forms={"predict": PredictRow},
    facts={"measurements": MEASUREMENTS},
)
