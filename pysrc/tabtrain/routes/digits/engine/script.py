"""The code that reproduces the digits page."""

from tabtrain.engine.scripts import PRINT_ACCURACY, optimizer_source, sequential_source
from tabtrain.routes.digits.messages import DigitsRecipe


def digits_script(recipe: DigitsRecipe, steps: int, warmup: int) -> str:
    layers = ["Distort()"] * recipe.distort
    layers += [f"tt.Dense({units}, 'relu')" for units in recipe.layers]
    optimizer = optimizer_source(recipe.optimizer, recipe.rate)
    lines = [
        "import tabtrain as tt",
        *["from tabtrain.drawn.distort import Distort"] * recipe.distort,
        "",
        "(x, y), (x_test, y_test) = tt.datasets.digits()",
        "",
        *sequential_source([*layers, "tt.Dense(10, 'softmax')"], recipe.seed),
        f"rate = tt.CosineDecay({recipe.rate}, decay_steps={steps}, warmup_steps={warmup})",
        f"model.compile({optimizer.replace(f'={recipe.rate}', '=rate', 1)}, loss='cross_entropy')",
        f"history = model.fit(x, y, epochs={recipe.epochs}, batch_size={recipe.batch})",
        "",
        "print(f\"loss {history['loss'][-1]:.4f}\")",
        "print(f'test loss {model.evaluate(x_test, y_test):.4f}')",
        PRINT_ACCURACY,
    ]
    return "\n".join(lines)
