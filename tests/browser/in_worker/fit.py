"""Tabtrain's side of a benchmark job. Runs inside the engine's worker."""

import json
import time

import numpy as np

import tabtrain as tt


class Block(tt.Layer):
    """Of a transformer."""

    def __init__(self, width, heads):
        super().__init__()
        self.attention = tt.layers.MultiHeadAttention(heads, width // heads)
        self.first_norm = tt.layers.LayerNormalization()
        self.widen, self.narrow = tt.Dense(2 * width, "relu"), tt.Dense(width)
        self.second_norm = tt.layers.LayerNormalization()

    def call(self, inputs):
        mixed = self.first_norm(inputs + self.attention(inputs, inputs))
        return self.second_norm(mixed + self.narrow(self.widen(mixed)))


def network(job, seed=0):
    layers = [tt.Input(job.picture or job.sequence or job.widths[0])]
    for filters in job.filters:
        layers.append(tt.Conv2D(filters, job.kernel, 1, job.padding, activation=job.activation))
        layers.append(tt.MaxPooling2D())
    if job.picture:
        layers.append(tt.Flatten())
    if hasattr(job, "attention"):
        width, heads, blocks = job.attention
        layers += [tt.Dense(width), *(Block(width, heads) for _ in range(blocks))]
        layers.append(tt.layers.GlobalAveragePooling1D())
    for place, units in enumerate(job.lstms, 1):
        layers.append(tt.layers.LSTM(units, return_sequences=place < len(job.lstms)))
    layers += [tt.Dense(units, job.activation) for units in job.widths[1:-1]]
    return tt.Sequential(
        [*layers, tt.Dense(job.widths[-1], "softmax" if job.classes else None)], seed=seed
    )


class Job:
    def __init__(self, description, content):
        vars(self).update(json.loads(description))
        values = np.frombuffer(content.to_bytes(), "<f4")
        count = network(self).count_params()
        cuts = [count, count + self.rows * np.prod(self.inputShape)]
        self.weights, inputs, targets = np.split(values, cuts)
        self.inputs = inputs.reshape(self.rows, *self.inputShape)
        self.targets = targets.reshape(self.rows, -1)

    def model(self):
        model = network(self)
        model.parameters.assign(self.weights)
        model.compile(self.optimizer, "cross_entropy" if self.classes else "mse")
        return model

    def fit(self, with_weights=False, rows=None, device="cpu"):
        model = self.model()
        start = time.perf_counter()
        history = model.fit(
            self.inputs[:rows],
            self.targets[:rows],
            epochs=self.epochs,
            batch_size=self.batch,
            validation_split=self.validation,
            shuffle=self.shuffle,
            verbose=False,
            device=device,
        )
        result = {"ms": (time.perf_counter() - start) * 1000, "losses": history["loss"]}
        result["device"] = history.device
        return result | ({"weights": model.parameters.tolist()} if with_weights else {})

    def predict(self, calls):
        model = self.model()
        start = time.perf_counter()
        for _ in range(calls):
            outputs = model.predict(self.inputs)
        return {"ms": (time.perf_counter() - start) * 1000 / calls, "losses": [outputs.item(0)]}


def time_product(product, calls):
    a, b = np.ones((256, 512), np.float32), np.ones((512, 512), np.float32)
    start = time.perf_counter()
    for _ in range(calls):
        product(a, b)
    return (time.perf_counter() - start) * 1000 / calls
