"""A straight line fitted by gradient descent: one Dense unit, in float64."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import tabtrain as tt
from tabtrain.core.arrays import Array
from tabtrain.core.optimizers import OPTIMIZERS
from tabtrain.engine.experiment import Experiment, by_epoch, is_far_worse, panel
from tabtrain.engine.plots import loss_chart
from tabtrain.errors import DivergedError
from tabtrain.experiments.line.engine import advice, charts
from tabtrain.experiments.line.engine.data import LineData
from tabtrain.experiments.line.engine.script import line_script
from tabtrain.experiments.line.messages import LineSetup, PredictAt
from tabtrain.numbers import show_number
from tabtrain.protocol.messages import Readouts, Request, RunState
from tabtrain.protocol.panels import Chart, Code, Grid
from tabtrain.protocol.settings import Number

_X_TO_PREDICT = Number("x", "x", 10.0, -1e9, 1e9)
_BLOWN_UP = 1e8  # times the first loss: long before float64 overflows, and past any doubt
_RUNNING_AWAY = 100  # the same, where the arithmetic proves that it will never come back


class LineFit(Experiment[LineSetup]):
    def __init__(self, setup: LineSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._x_to_predict: float | None = None
        self._begin(setup.start[0], setup.start[1])

    def _begin(self, slope: float, intercept: float) -> None:
        setup = self.setup
        data = self.data = LineData(setup)
        if setup.drawn and data.exact is None:
            # The points leave the slope open, so it is the one that a link to them starts from.
            height = slope * data.centre + intercept
            slope = setup.start[0]
            intercept = height - slope * data.centre if len(data.x) else setup.start[1]
        self.path = [(slope, intercept)]  # after each update, in the data's own units
        self.losses: list[float] = []
        self._diverged = False
        self.model = tt.Sequential([tt.Dense(1)], seed=setup.seed, dtype="float64")
        self.model.set_weights([[[slope * data.scale]], [intercept + slope * data.centre]])
        self._parameters = self.model.parameters  # read at every step
        self.model.compile(OPTIMIZERS[setup.optimizer](setup.rate), "mse")
        self.training = None
        if len(data.x):
            self.training = tt.Training(
                self.model,
                (data.x - data.centre) / data.scale,
                data.y,
                epochs=setup.epochs,
                batch_size=setup.batch,
                callbacks=[tt.LambdaCallback(on_batch_end=self._record)],
            )
        if self.memory.get("points") != setup.points:
            self.memory.update(points=setup.points, paths={})
        self._paths = self.memory["paths"]  # by optimizer
        self._paths.pop(setup.optimizer, None)

    def revise(self, setup: LineSetup) -> None:
        self.setup = setup
        self._begin(*self.path[-1])

    def _record(self, batch: int, logs: dict[str, float]) -> None:
        weight, bias = self._parameters.tolist()
        slope = weight / self.data.scale
        self.path.append((slope, bias - slope * self.data.centre))
        self.losses.append(logs["loss"])
        self._paths[self.setup.optimizer] = self.path

    def steps(self) -> Iterator[bool]:
        if self.training is None:
            return
        setup, data = self.setup, self.data
        plain = setup.optimizer == "sgd" and setup.batch >= len(data.x)
        unstable = plain and setup.rate > data.largest_stable_rate()
        first = data.loss(*self.path[0])
        ceiling = _RUNNING_AWAY * first + 1e-12 if unstable else _BLOWN_UP * (first + 1)
        for step in by_epoch(self.training):
            if self.losses[-1] > ceiling:
                break
            yield step
        last = data.loss(*self.path[-1])
        if not self.training.done or is_far_worse(first, last) or (unstable and last > first):
            self._diverged = True
            raise DivergedError(advice.after_divergence(setup, data))

    def first_and_latest_loss(self) -> tuple[float, float] | None:
        if not self.losses:
            return None
        return self.data.loss(*self.path[0]), self.data.loss(*self.path[-1])

    def steps_per_second(self) -> float:
        # It gathers speed, because the early steps are the ones worth watching.
        return self.setup.pace + 1.5 * self._epoch()

    def _epoch(self) -> int:
        return self.training.epoch if self.training else 0

    def progress(self) -> float:
        return self._epoch() / self.setup.epochs

    def status(self, state: RunState) -> str:
        data = self.data
        if not len(data.x):
            return "No points yet, so the line is a random guess. Click or tap to add one."
        if len(data.x) == 1:
            return "Every line through one point fits it perfectly. Add another to fix the slope."
        if data.exact is None:
            return (
                "These points share one x, so they say nothing about the slope. "
                "The best a line can do is pass through their average."
            )
        if state != "done":
            return {"running": "Descending…", "paused": "Paused."}.get(state, "")
        return advice.after_finishing(self.setup, data, self.path)

    def readouts(self) -> Readouts:
        slope, intercept = self.data.shown_line(*self.path[-1])
        readouts: Readouts = {"slope": slope, "intercept": intercept, "epoch": self._epoch()}
        readouts["equation"] = charts.equation(slope, intercept)
        if len(self.data.x):
            readouts["loss"] = self.data.shown_loss(slope, intercept)
        if self._x_to_predict is not None and not self._diverged:
            readouts["prediction"] = slope * self._x_to_predict + intercept
        return readouts

    def answer(self, request: Request[Any]) -> None:
        assert isinstance(request, PredictAt)
        self._x_to_predict = None  # in case the next line refuses it
        self._x_to_predict = _X_TO_PREDICT.parse(request.x)

    @panel("fit")
    def fit_panel(self) -> Chart:
        return charts.fit_chart(self.setup, self.data, *self.path[-1])

    @panel("loss")
    def loss_panel(self) -> Chart | None:
        batches = self.setup.epochs * self.training.batches_per_epoch if self.training else 0
        return loss_chart(
            {"training": ("train", self.losses)}, batches, "batch", "mean squared error"
        )

    @panel("log")
    def log_panel(self) -> Grid | None:
        first = max(len(self.losses) - 5, 0)
        rows = [(f"{n:,}", show_number(v, 6)) for n, v in enumerate(self.losses[first:], first + 1)]
        return Grid(("Batch", "Loss"), rows, marked=len(rows) - 1) if rows else None

    @panel("surface")
    def surface_panel(self) -> Chart:
        paths = self._paths | ({self.setup.optimizer: self.path} if self.losses else {})
        return charts.surface_chart(self.data, paths, self.path)

    @panel("arithmetic")
    def arithmetic_panel(self) -> Grid | None:
        if not self.losses:
            return None
        before, after = self.path[-2:]
        return charts.arithmetic_grid(self.setup, self.data, before, after, self._gradient(before))

    def _gradient(self, at: tuple[float, float]) -> Array:
        line = tt.variable(at, "float64")
        (gradient,) = tt.gradients(
            lambda: tt.mse(self.data.y, line[0] * self.data.x + line[1]), [line]
        )
        return np.asarray(gradient)

    @panel("code")
    def code_panel(self) -> Code | None:
        if self.training is None:
            return None
        return Code(line_script(self.setup, self.data, self.path[0], self._x_to_predict))


EXPERIMENT = LineFit
