"""The code that reproduces the playground."""

from collections.abc import Sequence
from typing import Any

from tabtrain.engine.scripts import (
    PRINT_ACCURACY,
    call_source,
    optimizer_source,
    sequential_source,
    toy_source,
)
from tabtrain.routes.playground.messages import PlaygroundSetup

_REVISED = "# The page's run was changed on the way. This is what it gives after Reset."
SETTLED: dict[str, Any] = {
    "monitor": "loss",
    "patience": 30,
    "min_delta": 0.001,
    "restore_best_weights": False,
}


def _playground_data(setup: PlaygroundSetup, tested: bool) -> list[str]:
    function, argument = "features", repr(list(setup.features))
    if setup.degree:
        function, argument = "polynomials", f"degree={setup.degree}"
    lines = ["import tabtrain as tt", f"from tabtrain.drawn.features import {function}", ""]
    lines += [*toy_source(setup), f"x = {function}(points, {argument})"]
    if tested:
        lines.append(f"x_test = {function}(test_points, {argument})")
    return lines


def _renumbering(classes: Sequence[int]) -> list[str]:
    if list(classes) == list(range(len(classes))):
        return []
    return [
        f"classes = np.array({list(classes)})  # only these were painted, and each gets one output",
        "y, y_test = classes.searchsorted(y), classes.searchsorted(y_test)",
    ]


def playground_script(
    setup: PlaygroundSetup, classes: Sequence[int], tested: bool, revised: bool
) -> str:
    classifies, outputs = bool(classes), len(classes) or 1
    penalties = "".join(f", {k}={v}" for k, v in (("l1", setup.l1), ("l2", setup.l2)) if v)
    layers = [f"tt.Dense({units}, {setup.activation!r}{penalties})" for units in setup.layers]
    layers.append(f"tt.Dense({outputs}{', ' + repr('softmax') if classifies else ''}{penalties})")
    loss = "'cross_entropy'" if classifies else "'mse'"
    renumbering = _renumbering(classes)
    lines = [
        *([_REVISED] if revised else []),
        *(["import numpy as np"] if renumbering else []),
        *_playground_data(setup, tested),
        *renumbering,
        "",
        *sequential_source(layers, setup.seed),
        f"model.compile({optimizer_source(setup.optimizer, setup.rate)}, loss={loss})",
    ]
    options = f"epochs={setup.epochs}, batch_size={setup.batch}"
    if setup.settle:
        lines += call_source("settled = tt.EarlyStopping(", SETTLED)
        options += ", callbacks=[settled]"
    lines += [
        f"history = model.fit(x, y, {options}, verbose=False)",
        "",
        "print(f'epoch {len(history)}')",
        "print(f'loss {model.evaluate(x, y):.4g}')",
    ]
    if tested:
        lines.append("print(f'test loss {model.evaluate(x_test, y_test):.4g}')")
    if tested and classifies:
        lines.append(PRINT_ACCURACY)
    return "\n".join(lines)
