"""Runs a program written for Keras under either library, and records the numbers that it gets.

The libraries draw different random numbers. So on both sides, kernels start from the same seeded
values, rows keep their order, and Dropout drops nothing. Tabtrain's Adam places its epsilon as
TensorFlow.js does unless it is told epsilon_hat=True, so a run can tell it that.
"""

import io
import json
import re
import sys
import time
from contextlib import ExitStack, redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).parent.glob("keras_programs/*.py"))}
KERAS_LOSSES = Path(__file__).with_name("keras_programs") / "losses.json"
MODULES = {"keras": "keras", "tabtrain": "tabtrain.keras"}


def with_tabtrain_imported(source):
    source = re.sub(r"(?m)^import keras$", "from tabtrain import keras", source)
    return re.sub(r"(?m)^from keras\b", "from tabtrain.keras", source)


def _first_row(inputs):
    if isinstance(inputs, dict):
        return {name: each[:1] for name, each in inputs.items()}
    return [each[:1] for each in inputs] if isinstance(inputs, list) else inputs[:1]


def _leaves(name, value):
    if isinstance(value, dict | list | tuple):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{name} {key}", each)
    else:
        yield name, np.asarray(value, float).tolist()


class Recorder:
    """Stands between a program and its models' methods."""

    def __init__(self, keras, epsilon_hat):
        self._epsilon_hat = epsilon_hat
        self.numbers, self._calls, self._is_fitting = {}, 0, False
        self._started, self._random = {}, np.random.default_rng(0)
        self._real = {name: getattr(keras.Model, name) for name in ("fit", "predict", "evaluate")}

    def _record(self, kind, value):
        self._calls += 1
        self.numbers.update(_leaves(f"{kind} {self._calls}", value))

    def _start(self, model):
        """Biases and scales start alike of their own accord."""
        for variable in model.trainable_weights:
            if len(variable.shape) > 1 and id(variable) not in self._started:
                self._started[id(variable)] = variable
                width = np.sqrt(3 / np.prod(variable.shape[:-1]))
                values = self._random.uniform(-width, width, tuple(variable.shape))
                variable.assign(values.astype("float32"))

    def call(self, method, model, x, *arguments, **options):
        if self._is_fitting:  # Keras validates by calling evaluate
            return self._real[method](model, x, *arguments, **options)
        if method != "fit":
            self._record(method, result := self._real[method](model, x, *arguments, **options))
            return result
        if not model.built:
            model(_first_row(x))
        self._start(model)
        if self._epsilon_hat and hasattr(model.optimizer, "epsilon_hat"):
            model.optimizer.epsilon_hat = True
        self._is_fitting = True
        history = self._real["fit"](model, x, *arguments, **options | {"shuffle": False})
        self._is_fitting = False
        self._record("history", {key: np.array(each) for key, each in history.history.items()})
        self._record("weights", [each.numpy() for each in model.trainable_weights])
        return history


def run(name, library, epsilon_hat=True):
    """The histories, weights, scores and predictions by name, and the seconds that it all took."""
    keras, source = import_module(MODULES[library]), PROGRAMS[name].read_text(encoding="utf-8")
    source = with_tabtrain_imported(source) if library == "tabtrain" else source
    recorder, make_dropout = Recorder(keras, epsilon_hat), keras.layers.Dropout.__init__

    def recording(method):
        return lambda *arguments, **options: recorder.call(method, *arguments, **options)

    def keep_everything(layer, rate, **options):
        make_dropout(layer, 0.0, **options)

    with ExitStack() as stack:
        for method in ("fit", "predict", "evaluate"):
            stack.enter_context(patch.object(keras.Model, method, recording(method)))
        stack.enter_context(patch.object(keras.layers.Dropout, "__init__", keep_everything))
        stack.enter_context(redirect_stdout(io.StringIO()))
        start = time.perf_counter()
        exec(compile(source, PROGRAMS[name], "exec"), {"__name__": "__main__"})
        return recorder.numbers, time.perf_counter() - start


def losses(numbers):
    keys = [key for key in numbers if re.fullmatch("history.*loss", key)]
    return {key: np.round(numbers[key], 6).tolist() for key in keys}


if __name__ == "__main__":
    library, name = sys.argv[1:]
    json.dump(run(name, library), sys.stdout)
