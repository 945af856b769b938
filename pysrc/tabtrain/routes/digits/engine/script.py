"""The code that reproduces the digits page."""

from tabtrain.engine.scripts import PRINT_ACCURACY, optimizer_source, sequential_source
from tabtrain.routes.digits.messages import DigitsSetup


def digits_script(setup: DigitsSetup, steps: int, warmup: int) -> str:
    layers = ["Distort()"] if setup.distort else []
    layers += [f"tt.Dense({units}, 'relu')" for units in setup.layers]
    optimizer = optimizer_source(setup.optimizer, setup.rate)
    lines = [
        "import tabtrain as tt",
        *(["from tabtrain.drawn.distort import Distort"] if setup.distort else []),
        "",
        "(x, y), (x_test, y_test) = tt.datasets.digits()",
        "",
        *sequential_source([*layers, "tt.Dense(10, 'softmax')"], setup.seed),
        f"rate = tt.CosineDecay({setup.rate}, decay_steps={steps}, warmup_steps={warmup})",
        f"model.compile({optimizer.replace(f'={setup.rate}', '=rate', 1)}, loss='cross_entropy')",
        f"history = model.fit(x, y, epochs={setup.epochs}, batch_size={setup.batch})",
        "",
        "print(f\"loss {history['loss'][-1]:.4g}\")",
        "print(f'test loss {model.evaluate(x_test, y_test):.4g}')",
        PRINT_ACCURACY,
    ]
    return "\n".join(lines)
