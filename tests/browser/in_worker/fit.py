"""Tabtrain's side of a benchmark job. Runs inside the engine's worker."""

import json
import time

import numpy as np

import tabtrain as tt


class Job:
    def __init__(self, description, content):
        vars(self).update(json.loads(description))
        values = np.frombuffer(content.to_bytes(), "<f4")
        count = self.model().count_params()
        self.weights, inputs, targets = np.split(
            values, [count, count + self.rows * self.widths[0]]
        )
        self.inputs, self.targets = inputs.reshape(self.rows, -1), targets.reshape(self.rows, -1)

    def model(self):
        layers = [tt.Dense(units, self.activation) for units in self.widths[1:-1]]
        last = tt.Dense(self.widths[-1], "softmax" if self.classes else None)
        model = tt.Sequential([*layers, last], seed=0)
        model.build(self.widths[0])
        if hasattr(self, "weights"):
            model.parameters.assign(self.weights)
        model.compile(self.optimizer, "cross_entropy" if self.classes else "mse")
        return model

    def fit(self, with_weights=False):
        model = self.model()
        start = time.perf_counter()
        history = model.fit(
            self.inputs,
            self.targets,
            epochs=self.epochs,
            batch_size=self.batch,
            validation_split=self.validation,
            shuffle=self.shuffle,
            verbose=False,
        )
        result = {"ms": (time.perf_counter() - start) * 1000, "losses": history["loss"]}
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
