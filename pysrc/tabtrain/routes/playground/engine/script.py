"""The code that reproduces the playground."""

from typing import Any

from tabtrain.engine.scripts import PRINT_ACCURACY, call_source, optimizer_source, sequential_source
from tabtrain.routes.playground.messages import PlaygroundRecipe

SETTLED: dict[str, Any] = {
    "monitor": "loss",
    "patience": 30,
    "min_delta": 0.001,
    "restore_best_weights": False,
}


def _playground_data(recipe: PlaygroundRecipe, tested: bool) -> list[str]:
    function, argument = "features", repr(list(recipe.features))
    if recipe.degree:
        function, argument = "polynomials", f"degree={recipe.degree}"
    lines = ["import tabtrain as tt", f"from tabtrain.drawn.features import {function}", ""]
    options = f"count={recipe.count}, noise={recipe.noise}, train_share={recipe.train_share}"
    options += f", seed={recipe.seed}"
    if recipe.points:
        spelled = [f"({x}, {y}, {kind:g})," for x, y, kind in recipe.points]
        rows = ("    " + " ".join(spelled[at : at + 5]) for at in range(0, len(spelled), 5))
        lines += ["painted = [", *rows, "]"]
        options += ", painted=painted"
    lines += [
        "(points, y), (test_points, y_test) = tt.datasets.toy(",
        f"    {recipe.data!r}, {options}",
        ")",
        f"x = {function}(points, {argument})",
    ]
    return lines + [f"x_test = {function}(test_points, {argument})"] * tested


def playground_script(recipe: PlaygroundRecipe, outputs: int, tested: bool, revised: bool) -> str:
    classifies = recipe.task == "classes"
    penalties = "".join(f", {k}={v}" for k, v in (("l1", recipe.l1), ("l2", recipe.l2)) if v)
    layers = [f"tt.Dense({units}, {recipe.activation!r}{penalties})" for units in recipe.layers]
    layers.append(f"tt.Dense({outputs}{', ' + repr('softmax') if classifies else ''}{penalties})")
    loss = "'cross_entropy'" if classifies else "'mse'"
    lines = [
        *["# The page's run was changed on the way. This is what it gives after Reset."] * revised,
        *_playground_data(recipe, tested),
        "",
        *sequential_source(layers, recipe.seed),
        f"model.compile({optimizer_source(recipe.optimizer, recipe.rate)}, loss={loss})",
    ]
    options = f"epochs={recipe.epochs}, batch_size={recipe.batch}"
    if recipe.settle:
        lines += call_source("settled = tt.EarlyStopping(", SETTLED)
        options += ", callbacks=[settled]"
    lines += [
        f"history = model.fit(x, y, {options}, verbose=False)",
        "",
        "print(f'epoch {len(history)}')",
        "print(f'loss {model.evaluate(x, y):.4f}')",
    ]
    if tested:
        lines.append("print(f'test loss {model.evaluate(x_test, y_test):.4f}')")
    if tested and classifies:
        lines.append(PRINT_ACCURACY)
    return "\n".join(lines)
