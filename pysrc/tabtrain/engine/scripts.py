"""Pieces of the Python that reproduces a page, for "Show the code"."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

PRINT_ACCURACY = "print(f'accuracy {(model.predict(x_test).argmax(axis=1) == y_test).mean():.1%}')"
_OPTIMIZERS = {"sgd": "SGD", "momentum": "SGD", "rmsprop": "RMSprop", "adam": "Adam"}


class ToySetup(Protocol):
    data: str
    count: int
    noise: float
    train_share: float
    seed: int
    points: Sequence[Sequence[float]]


def toy_source(setup: ToySetup) -> list[str]:
    options = f"count={setup.count}, noise={setup.noise}, train_share={setup.train_share}"
    options += f", seed={setup.seed}"
    lines = []
    if setup.points:
        spelled = [f"({x}, {y}, {kind:g})," for x, y, kind in setup.points]
        rows = ("    " + " ".join(spelled[at : at + 5]) for at in range(0, len(spelled), 5))
        lines += ["painted = [", *rows, "]"]
        options += ", painted=painted"
    call = "(points, y), (test_points, y_test) = tt.datasets.toy("
    return [*lines, call, f"    {setup.data!r}, {options}", ")"]


def optimizer_source(name: str, rate: float | str, weight_decay: float = 0.0) -> str:
    """The rate is a number, or the name of a variable."""
    momentum = ", momentum=0.9" if name == "momentum" else ""
    decay = f", weight_decay={weight_decay}" if weight_decay else ""
    return f"tt.{_OPTIMIZERS[name]}(learning_rate={rate}{momentum}{decay})"


def call_source(opening: str, options: Mapping[str, object]) -> list[str]:
    """A call with one keyword argument to a line. repr spells values, so text stays text."""
    return [opening, *(f"    {name}={value!r}," for name, value in options.items()), ")"]


def sequential_source(layers: Iterable[str], seed: int) -> list[str]:
    return ["model = tt.Sequential([", *(f"    {layer}," for layer in layers), f"], seed={seed})"]
