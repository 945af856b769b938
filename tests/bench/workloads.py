"""The jobs that both libraries are given."""

import random
from dataclasses import asdict, dataclass, field

import numpy as np

from tests.browser.in_worker.fit import network


@dataclass
class Workload:
    name: str
    rows: int
    widths: list[int]
    optimizer: str
    batch: int
    epochs: int
    activation: str = "relu"
    classes: bool = False
    validation: float = 0.0
    shuffle: bool = True
    # With a picture's shape, each convolution is followed by the activation and 2x2 pooling. Then
    # come dense layers of `widths`, whose first entry stands for the flattened maps.
    picture: tuple[int, ...] = ()
    filters: list[int] = field(default_factory=list)
    kernel: tuple[int, int] = (3, 3)
    padding: str = "valid"
    # With a sequence's (steps, features), LSTM layers of these widths come before the dense ones.
    sequence: tuple[int, ...] = ()
    lstms: list[int] = field(default_factory=list)

    def __str__(self):
        shape = "-".join(map(str, self.widths))
        if self.picture:
            picture, kernel = ("x".join(map(str, each)) for each in (self.picture, self.kernel))
            shape = f"{picture}, {kernel} {self.padding} filters {self.filters}, {self.widths[1:]}"
        if self.sequence:
            shape = f"{'x'.join(map(str, self.sequence))}, LSTM {self.lstms}, {self.widths[1:]}"
        return f"{self.rows} x {shape} {self.activation}, {self.optimizer}, batch {self.batch}"

    def save(self, folder, seed=0):
        """Write learnable data and starting weights as float32, and return the job as JSON."""
        draw = np.random.default_rng(seed)
        model = network(self, seed)
        inputs = draw.normal(size=(self.rows, np.prod(model.input_shape[1:])))
        signal = inputs @ draw.normal(size=(inputs.shape[1], self.widths[-1]))
        signal = signal / (signal.std() or 1) + 0.3 * draw.normal(size=signal.shape)
        targets = signal.argmax(axis=1) if self.classes else signal
        values = np.concatenate([model.parameters.data, inputs, targets], axis=None)
        file = f"bench/{self.name.replace(' ', '-')}.bin"
        values.astype("<f4").tofile(folder / file)
        return asdict(self) | {"file": file, "inputShape": model.input_shape[1:]}


TABLE = [
    Workload("one neuron", 6, [1, 1], "sgd", 32, 500),
    Workload("fire", 413, [12, 20, 10, 1], "sgd", 32, 100, validation=0.2),
    Workload("table", 20_000, [13, 64, 64, 1], "adam", 128, 2),
    Workload("digits", 5120, [784, 128, 10], "adam", 128, 2, classes=True),
    Workload("wide", 5120, [100, 512, 512, 10], "adam", 256, 1, classes=True),
]


def _convolution(name, rows, picture, filters, batch=64, dense=(10,), **options):
    options |= {"classes": True, "picture": picture, "filters": filters}
    return Workload(name, rows, [0, *dense], "adam", batch, 1, **options)


CONVOLUTIONS = [
    _convolution("small", 2560, (28, 28, 1), [8, 16]),
    _convolution("large", 2560, (28, 28, 1), [32, 64]),
    _convolution("colour", 1280, (32, 32, 3), [32, 64, 64]),
]
# Two steps each, so that setting up the run counts. The last is the least work for TensorFlow.js.
SHORT_CONVOLUTIONS = [
    _convolution("digits", 96, (28, 28, 1), [8, 16], 48),
    _convolution("one layer", 96, (28, 28, 1), [8], 48),
    _convolution("colour", 96, (16, 16, 3), [6, 10], 48),
    _convolution("tiny", 96, (16, 16, 1), [4, 8], 48),
]


def _recurrent(name, rows, sequence, lstms, batch=32, outputs=1):
    options = {"classes": outputs > 1, "sequence": sequence, "lstms": lstms}
    return Workload(name, rows, [0, outputs], "adam", batch, 1, **options)


# The first three differ only in length, to show how the cost grows with it.
RECURRENT = [
    *(_recurrent(f"{steps} steps", 256, (steps, 8), [32]) for steps in (25, 100, 400)),
    _recurrent("text", 256, (50, 64), [128], batch=64, outputs=10),
]
PREDICTION = [
    Workload(f"{name} {rows}", rows, widths, "sgd", rows, 0, classes=widths[-1] > 1)
    for name, widths in (("table", [13, 64, 64, 1]), ("digits", [784, 128, 10]))
    for rows in (1, 10_000)
]


def odd_shapes(seed):
    draw = random.Random(seed)

    def width(most):
        return 4 * draw.randrange(most // 4) + draw.randint(1, 3)

    workloads = []
    for index, batch in enumerate([1, 1, 1000, 1000, width(60) + 4, width(300) + 4]):
        classes = draw.random() < 0.5
        hidden = [width(150) + 4 for _ in range(draw.randint(1, 3))]
        widths = [width(120), *hidden, width(12) + 4 if classes else 1]
        rows = 500 if batch == 1 else draw.randrange(4000, 9000)
        optimizer, activation = draw.choice(["sgd", "adam"]), ("tanh", "sigmoid")[index % 2]
        workloads.append(
            Workload(f"odd {index + 1}", rows, widths, optimizer, batch, 2, activation, classes)
        )
    return workloads


def odd_recurrent(seed):
    draw = random.Random(f"recurrent {seed}")
    workloads = []
    for index, batch in enumerate([draw.randint(1, 7), 2 * draw.randint(5, 30) + 1]):
        sequence = draw.randint(9, 70), draw.randint(1, 23)
        lstms = [2 * draw.randint(5, 40) + 1 for _ in range(index + 1)]
        rows, outputs = 6 * batch + 1, draw.choice([1, 3, 7])
        workloads.append(_recurrent(f"odd lstm {index + 1}", rows, sequence, lstms, batch, outputs))
    return workloads


def odd_short_convolutions(seed):
    draw = random.Random(f"short convolutions {seed}")
    workloads = []
    for index in range(3):
        picture = draw.randint(14, 28), draw.randint(14, 28), draw.randint(1, 3)
        filters = [draw.randint(4, 12), draw.randint(6, 16)][: draw.randint(1, 2)]
        padding = draw.choice(["valid", "same"])
        workloads.append(
            _convolution(f"odd {index + 1}", 96, picture, filters, 48, padding=padding)
        )
    return workloads


def odd_convolutions(seed):
    draw = random.Random(f"convolutions {seed}")
    workloads = []
    for index, batch in enumerate([draw.randint(2, 7), draw.randint(9, 31), draw.randint(33, 99)]):
        picture = draw.randint(22, 40), draw.randint(22, 40), draw.randint(1, 4)
        filters = [draw.randint(5, 23), draw.randint(9, 39)]
        dense = [draw.randint(9, 70), draw.randint(3, 12)][draw.randint(0, 1) :]
        kernel = draw.randint(2, 5), draw.randint(2, 5)
        options = {"kernel": kernel, "padding": draw.choice(["valid", "same"])}
        name = f"odd {index + 1}"
        workloads.append(_convolution(name, 1000, picture, filters, batch, dense, **options))
    return workloads
