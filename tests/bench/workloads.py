"""The jobs that both libraries are given."""

import random
from dataclasses import asdict, dataclass

import numpy as np

import tabtrain as tt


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

    def __str__(self):
        shape = "-".join(map(str, self.widths))
        return f"{self.rows} x {shape} {self.activation}, {self.optimizer}, batch {self.batch}"

    def save(self, folder, seed=0):
        """Write learnable data and starting weights as float32, and return the job as JSON."""
        draw = np.random.default_rng(seed)
        inputs = draw.normal(size=(self.rows, self.widths[0]))
        signal = inputs @ draw.normal(size=(self.widths[0], self.widths[-1]))
        signal = signal / (signal.std() or 1) + 0.3 * draw.normal(size=signal.shape)
        targets = signal.argmax(axis=1) if self.classes else signal
        model = tt.Sequential([tt.Dense(units) for units in self.widths[1:]], seed=seed)
        model.build(self.widths[0])
        values = np.concatenate([model.parameters.data, inputs, targets], axis=None)
        file = f"bench/{self.name.replace(' ', '-')}.bin"
        values.astype("<f4").tofile(folder / file)
        return asdict(self) | {"file": file}


TABLE = [
    Workload("one neuron", 6, [1, 1], "sgd", 32, 500),
    Workload("fire", 413, [12, 20, 10, 1], "sgd", 32, 100, validation=0.2),
    Workload("table", 20_000, [13, 64, 64, 1], "adam", 128, 2),
    Workload("digits", 5120, [784, 128, 10], "adam", 128, 2, classes=True),
    Workload("wide", 5120, [100, 512, 512, 10], "adam", 256, 1, classes=True),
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
