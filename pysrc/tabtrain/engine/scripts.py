"""Pieces of the Python that reproduces a page, for "Show the code"."""

from collections.abc import Iterable, Mapping

PRINT_ACCURACY = "print(f'accuracy {(model.predict(x_test).argmax(axis=1) == y_test).mean():.1%}')"
_OPTIMIZERS = {
    "sgd": "tt.SGD(learning_rate={})",
    "momentum": "tt.SGD(learning_rate={}, momentum=0.9)",
    "rmsprop": "tt.RMSprop(learning_rate={})",
    "adam": "tt.Adam(learning_rate={})",
}


def optimizer_source(name: str, rate: float) -> str:
    return _OPTIMIZERS[name].format(rate)


def call_source(opening: str, options: Mapping[str, object]) -> list[str]:
    """A call with one keyword argument to a line. repr spells values, so text stays text."""
    return [opening, *(f"    {name}={value!r}," for name, value in options.items()), ")"]


def sequential_source(layers: Iterable[str], seed: int) -> list[str]:
    return ["model = tt.Sequential([", *(f"    {layer}," for layer in layers), f"], seed={seed})"]
