"""A language model: a transformer that learns the next character."""

from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import SEED, LogNumber, Switch, Text, Values
from tabtrain.routes.language.messages import LanguageSetup


def setup(values: Values) -> LanguageSetup:
    text = values["text"] if values["source"] == "own" else None
    return LanguageSetup(text, *(values[name] for name in ("size", "epochs", "rate", "seed")))


ROUTE = Route(
    name="language",
    position=9,
    title="A language model",
    manual="lessons.html#language",
    teaser="Train a small transformer on a story, and watch noise turn into words.",
    settings=(
        Switch("source", "Text", {"alice": "Alice", "own": "Your own"}),
        Text("text", "Your text", "", most=500_000, control="textarea"),
        Switch("size", "Model", {"small": "Small", "large": "Large (GPU)"}),
        Text("prompt", "Begin with", "Alice said to the ", most=100),
        Text("opening", "Begin yours with", "", most=100),  # as private as the text
        LogNumber("temperature", "Temperature", 0.6, 0.1, 3.0),
        settings.epochs(5, most=100),
        settings.learning_rate(0.007, high=0.1),
        SEED,
    ),
    setups={"main": setup},
    presets={"size": {"large": {"rate": 0.003, "epochs": 20}}},
    tools=("prompt", "opening", "temperature"),
)
