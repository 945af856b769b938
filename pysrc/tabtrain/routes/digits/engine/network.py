"""The network that the settings describe, and the code that reproduces it."""

import tabtrain as tt
from tabtrain.core.optimizers import OPTIMIZERS
from tabtrain.drawn.distort import Distort
from tabtrain.drawn.mnist import SIDE
from tabtrain.engine.scripts import PRINT_ACCURACY, optimizer_source, sequential_source
from tabtrain.resources import TRAINING_IMAGES
from tabtrain.routes.digits.messages import DigitsSetup

_KERNEL = 5  # large enough for a filter to look like a stroke
_WARMUP_DIVISOR = 20  # the rate rises over a twentieth of the steps, while gradients are wild
_WEIGHT_DECAY = 0.002  # of a convolutional network
_BATCH_NORM_MOMENTUM = 0.9  # its running averages must keep up with a run of a few seconds
_TAUGHT = "# The page also learned from your digits, so its numbers differ."


def _layers(setup: DigitsSetup) -> list[tuple[tt.Layer, str]]:
    """Each layer, with its source."""
    found: list[tuple[tt.Layer, str]] = [(Distort(), "Distort()")] if setup.distort else []
    if setup.filters:
        found.append((tt.Reshape((SIDE, SIDE, 1)), f"tt.Reshape(({SIDE}, {SIDE}, 1))"))
        for filters in setup.filters:
            convolution = tt.Conv2D(filters, _KERNEL, activation="relu")
            normalization = tt.BatchNormalization(momentum=_BATCH_NORM_MOMENTUM)
            found.append((convolution, f"tt.Conv2D({filters}, {_KERNEL}, activation='relu')"))
            found.append((tt.MaxPooling2D(), "tt.MaxPooling2D()"))
            found.append((normalization, f"tt.BatchNormalization(momentum={_BATCH_NORM_MOMENTUM})"))
        found.append((tt.Flatten(), "tt.Flatten()"))
    found += [(tt.Dense(units, "relu"), f"tt.Dense({units}, 'relu')") for units in setup.layers]
    return [*found, (tt.Dense(10, "softmax"), "tt.Dense(10, 'softmax')")]


def rate_schedule(setup: DigitsSetup) -> tt.CosineDecay:
    steps = setup.epochs * -(-TRAINING_IMAGES // setup.batch)
    return tt.CosineDecay(setup.rate, steps, warmup_steps=steps // _WARMUP_DIVISOR)


def digits_model(setup: DigitsSetup) -> tt.Sequential:
    model = tt.Sequential([layer for layer, _ in _layers(setup)], seed=setup.seed)
    decay = _WEIGHT_DECAY if setup.filters else 0.0
    optimizer = OPTIMIZERS[setup.optimizer](rate_schedule(setup), weight_decay=decay)
    model.compile(optimizer, "cross_entropy")
    return model


def digits_script(setup: DigitsSetup, device: str, was_taught: bool) -> str:
    rate = rate_schedule(setup)
    optimizer = optimizer_source(setup.optimizer, "rate", _WEIGHT_DECAY if setup.filters else 0.0)
    schedule = f"decay_steps={rate.decay_steps}, warmup_steps={rate.warmup_steps}"
    lengths = f"epochs={setup.epochs}, batch_size={setup.batch}"
    lines = [
        "import tabtrain as tt",
        *(["from tabtrain.drawn.distort import Distort"] if setup.distort else []),
        "",
        "(x, y), (x_test, y_test) = tt.datasets.digits()",
        "",
        *sequential_source([source for _, source in _layers(setup)], setup.seed),
        f"rate = tt.CosineDecay({setup.rate}, {schedule})",
        f"model.compile({optimizer}, loss='cross_entropy')",
        f"history = model.fit(x, y, {lengths}, device={device!r})",
        "",
        *([_TAUGHT] if was_taught else []),
        "print(f\"loss {history['loss'][-1]:.4g}\")",
        "print(f'test loss {model.evaluate(x_test, y_test):.4g}')",
        PRINT_ACCURACY,
    ]
    return "\n".join(lines)
