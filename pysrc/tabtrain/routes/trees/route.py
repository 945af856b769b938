"""Decision trees and boosting, on points that one can see and paint."""

from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import PACE, SEED, Choice, Number, Points, Switch, Values
from tabtrain.resources import REACH
from tabtrain.routes.trees.messages import TreesSetup

_DATA = {
    "circle": "Circle",
    "blobs": "Two blobs",
    "xor": "XOR",
    "spiral": "Spiral",
    "paint": "Paint your own",
}


def setup(values: Values) -> TreesSetup:
    is_boosted = values["model"] == "boosted"
    plain = "data", "count", "noise", "points", "depth", "rate", "seed"
    return TreesSetup(
        train_share=values["share"] / 100,
        is_boosted=is_boosted,
        steps=values["trees" if is_boosted else "splits"],
        **{name: values[name] for name in plain},
    )


ROUTE = Route(
    name="trees",
    position=7,
    title="Trees and boosting",
    manual="lessons.html#trees",
    teaser="Grow a tree on your own points, overfit it, and let many small ones do better.",
    settings=(
        Switch("model", "Model", {"tree": "One tree", "boosted": "Boosted trees"}),
        Choice("data", "Data", _DATA),
        Number("count", "Generated points", 600, 10, 1000),
        Number("noise", "Noise", 0.6, 0.0, 1.0),
        Number("share", "Training share (%)", 50, 10, 100),
        Number("splits", "Most splits", 80, 1, 200),
        Number("trees", "Trees", 30, 1, 200),
        Number("depth", "Depth", 2, 1, 6),
        settings.learning_rate(0.15, low=0.01, high=1.0),
        Switch("brush", "Brush", {"A": "A", "B": "B", "eraser": "Eraser"}),
        SEED,
        PACE,
        Points("points", "Points", [(-REACH, REACH), (-REACH, REACH), (0, 1)], most=600),
    ),
    setups={"main": setup},
    presets={"data": {"blobs": {"noise": 1.0}, "spiral": {"noise": 0.1}}},
    tools=("brush",),
)
