"""A small network on points that one can see, and can add to while it trains."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tabtrain.core import last_activation, metrics  # noqa: F401 (fetched with the route)
from tabtrain.core.arrays import Array
from tabtrain.core.callbacks import Callback, EarlyStopping, LambdaCallback, Logs
from tabtrain.core.history import History
from tabtrain.core.layers.dense import Dense
from tabtrain.core.optimizers import OPTIMIZERS
from tabtrain.core.sequential import Sequential
from tabtrain.core.tensor import Tensor
from tabtrain.core.training import Training
from tabtrain.drawn.examples import Split
from tabtrain.drawn.features import features, polynomials
from tabtrain.drawn.toys import toy
from tabtrain.engine.experiment import Experiment, by_epoch, lower_rate_advice, panel
from tabtrain.engine.plots import confusion_grid, history_chart
from tabtrain.errors import DivergedError
from tabtrain.protocol.messages import Readouts, RunState
from tabtrain.protocol.panels import Chart, Code, Grid, Mark, Panel
from tabtrain.resources import CLASSES
from tabtrain.routes.playground.engine import charts
from tabtrain.routes.playground.engine.network_diagram import network_chart
from tabtrain.routes.playground.engine.script import SETTLED, playground_script
from tabtrain.routes.playground.messages import FEATURES, PlaygroundSetup
from tabtrain.stats.metrics import confusion_matrix
from tabtrain.words import counted

_BLOWN_UP = 1e6  # a loss that targets of this size never reach in a sane run
_BARELY_BETTER = 0.8  # of the baseline's loss
# Overfitting is a test loss of so many times the training loss, plus a share of the baseline's
# loss, so that two tiny losses do not count.
_OVERFIT_RATIO, _OVERFIT_MARGIN = 2, 0.1


def _classes_in(data: Split) -> list[int]:
    """Those that have points, and at least two."""
    present = {label for part in data for label in part.targets.tolist()}
    for label in (0, 1):
        if len(present) < 2:
            present.add(label)
    return sorted(present)


class Playground(Experiment[PlaygroundSetup]):
    drawing_share = 0.14

    def __init__(self, setup: PlaygroundSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._classifies = setup.task == "classes"
        self._plane = self._inputs(charts.PLANE)
        self._history = History()
        self._last_epoch = setup.epochs
        self._trained = self._revised = False
        self._frame = 0  # snapshots since it last began to run
        self._slow_panels: dict[int, Panel | None] = {}
        self._begin()

    def _inputs(self, points: Array) -> Array:
        setup = self.setup
        if setup.degree:
            return polynomials(points, setup.degree).astype(np.float32)
        return features(points, setup.features).astype(np.float32)

    def _begin(self) -> None:
        """Train on the setup's points, from the present weights if there are any."""
        setup = self.setup
        self._data = toy(
            setup.data, setup.count, setup.noise, setup.train_share, setup.seed, setup.points
        )
        self._points = list(charts.point_marks(setup.task, self._data))
        classes = _classes_in(self._data) if self._classifies else []
        if not self._trained or classes != self._classes:
            self._build(classes)
        self.model.optimizer.learning_rate = setup.rate
        for layer in self._layers:
            layer.l1, layer.l2 = setup.l1, setup.l2
        self._train, self._test = (
            self._examples(points, targets) if len(points) else None
            for points, targets in self._data
        )
        self._first_loss = 0.0
        if self._train:  # a change to a run that has learned well does not set a high bar
            self._first_loss = max(self._loss(), self._baseline_loss())
        self._activations: list[Array] = []
        self._code = Code(playground_script(setup, classes, bool(self._test), self._revised))
        callbacks: list[Callback] = [LambdaCallback(on_epoch_end=self._record)]
        if setup.settle:
            callbacks.append(EarlyStopping(**SETTLED))
        self._training = self._train and Training(
            self.model,
            *self._train,
            epochs=max(self._last_epoch - len(self._history), 0),
            batch_size=setup.batch,
            validation_data=self._test,
            callbacks=callbacks,
        )

    def _examples(self, points: Array, targets: Array) -> tuple[Array, Array]:
        if self._classes:
            targets = np.searchsorted(self._classes, targets)
        return self.model.checked(self._inputs(points), targets)

    def _build(self, classes: list[int]) -> None:
        setup = self.setup
        self._layers = [Dense(units, setup.activation) for units in setup.layers]
        self._layers.append(Dense(len(classes), "softmax") if classes else Dense(1))
        model = Sequential(self._layers, seed=setup.seed)
        model.build(self._plane.shape[1])
        loss, tracked = ("cross_entropy", ["accuracy"]) if self._classifies else ("mse", [])
        model.compile(OPTIMIZERS[setup.optimizer](), loss, metrics=tracked)
        if self._trained:  # a class came or went, and the others keep what they have learned
            pairs = list(zip(model.variables, self.model.variables, strict=True))
            for new, old in pairs[:-2]:
                new.data[...] = old.data
            for new, old in pairs[-2:]:  # the last layer's kernel and bias
                for label in set(classes) & set(self._classes):
                    new.data[..., classes.index(label)] = old.data[..., self._classes.index(label)]
        self.model: Sequential = model
        self._classes: list[int] = classes  # the one that each output stands for

    def revise(self, setup: PlaygroundSetup) -> None:
        epoch = len(self._history)
        if setup.epochs != self.setup.epochs:
            self._last_epoch = setup.epochs
        elif epoch >= self._last_epoch:  # a finished run gets as long again for the change
            self._last_epoch = epoch + setup.epochs
        self.setup, self._revised = setup, self._trained
        self._begin()

    def _record(self, epoch: int, logs: Logs) -> None:
        self._history.append({"loss": logs["loss"], "val_loss": logs.get("val_loss", math.nan)})
        if logs["loss"] > _BLOWN_UP:
            raise DivergedError

    def steps(self) -> Iterator[bool]:
        while not self._training:  # the run waits for the first point to be painted
            yield True
        self._trained = True
        try:
            self._activations = []
            for step in by_epoch(self._training):
                yield step
                self._activations = []
        except DivergedError:
            raise DivergedError(
                "The run diverged: each step overshot the lowest loss by more than the last, so "
                "the weights grew without bound. "
                f"{lower_rate_advice(self.setup.rate)}, and train again."
            ) from None

    def steps_per_second(self) -> float:
        # It gathers speed, because most of the shape is found early.
        return min(40 + len(self._history) / 4, 120)

    def progress(self) -> float:
        return min(len(self._history) / self._last_epoch, 1)

    def status(self, state: RunState) -> str:
        self._frame = self._frame + 1 if state == "running" else 0  # once a snapshot
        if not self._train:
            return "There is nothing to learn yet. Click or drag on the picture to add points."
        epoch = len(self._history)
        if state == "done":
            ending = "The loss settled by" if epoch < self._last_epoch else "Finished at"
            return f"{ending} epoch {epoch:,}. {self._verdict()}".strip()
        opening = {"running": "Training", "paused": "Paused, on the way"}.get(
            state, "Ready to train"
        )
        return f"{opening} to epoch {self._last_epoch:,}."

    @np.errstate(all="ignore")
    def _loss(self) -> float:
        assert self._train
        return self.model.scores(*self._train)["loss"]

    def _baseline_loss(self) -> float:
        """That of the best guess which ignores the point."""
        assert self._train
        targets = self._train[1]
        if self._classifies:
            return -float(np.log(np.bincount(targets)[targets] / len(targets)).mean())
        return float(targets.var())

    def first_and_latest_loss(self) -> tuple[float, float] | None:
        epochs = self._training.history.history.get("loss") if self._training else None
        return (self._first_loss, epochs[-1]) if epochs else None

    def _verdict(self) -> str:
        scores, baseline = self.readouts(), self._baseline_loss()
        loss, test_loss = float(scores["loss"]), float(scores.get("test-loss", 0))
        if self._classifies and not baseline:
            return "All the training points are of one class, so there is nothing to tell apart."
        if loss > _BARELY_BETTER * baseline > 0:
            return (
                "It does little better than guessing: try more units, other inputs or another rate."
            )
        if test_loss > _OVERFIT_RATIO * loss + _OVERFIT_MARGIN * baseline:
            return (
                "It fits the training points far better than the test points: that is overfitting."
            )
        return ""

    @np.errstate(all="ignore")
    def readouts(self) -> Readouts:
        readouts: Readouts = {"epoch": len(self._history)}
        if self._train:
            readouts["loss"] = self._loss()
        if self._test:
            scores = self.model.scores(*self._test)
            readouts["test-loss"] = scores["loss"]
            if self._classifies:
                readouts["accuracy"] = scores["accuracy"]
        return readouts

    def _activations_over_plane(self) -> list[Array]:
        """The inputs and every layer's outputs. The picture and the diagram share one pass."""
        if not self._activations:
            self._activations = [self._plane]
            for layer in self._layers:
                self._activations.append(layer.apply(Tensor(self._activations[-1]), None).data)
        return self._activations

    @panel("plane")
    @np.errstate(all="ignore")
    def plane_panel(self) -> Chart:
        task, (train, test) = self.setup.task, self._data
        marks: list[Mark] = [*self._points]
        counts = (
            counted(len(train.inputs), "training point"),
            counted(len(test.inputs), "test point"),
        )
        summary = f"{' and '.join(counts)}."
        if self._train:
            if task == "curve":
                outputs = self.model.predict(self._inputs(charts.ALONG))
            else:
                outputs = self._activations_over_plane()[-1]
            mark, said = charts.prediction_mark(outputs, task, self._classes)
            marks, summary = [mark, *marks], f"{summary} {said}"
        return charts.plane_chart(marks, summary)

    @np.errstate(all="ignore")
    def _network_chart(self) -> Chart:
        setup, side = self.setup, charts.SIDE
        names = [f"deg {n + 1}" for n in range(setup.degree)]
        return network_chart(
            [layer.kernel.data for layer in self._layers],
            [each.reshape(side, side, -1)[1::3, 1::3] for each in self._activations_over_plane()],
            names or [FEATURES[name] for name in setup.features],
            self._classes,
        )

    def _throttled(self, turn: int, of: int, draw: Callable[[], Panel | None]) -> Panel | None:
        """While it runs, the lesser panels take turns, which leaves the frames to the picture."""
        if self._frame <= 1 or self._frame % of == turn:
            self._slow_panels[turn] = draw()
        return self._slow_panels[turn]

    @panel("network")
    def network_panel(self) -> Panel | None:
        return self._throttled(0, 3, self._network_chart)

    @panel("loss")
    def loss_panel(self) -> Panel | None:
        return self._throttled(1, 6, self._loss_chart)

    @panel("confusion")
    def confusion_panel(self) -> Panel | None:
        return self._throttled(4, 6, self._confusion_grid)

    def _loss_chart(self) -> Chart | None:
        label = "cross-entropy" if self._classifies else "mean squared error"
        # The axis grows in steps, so that the early epochs are not squeezed into its first pixels.
        epoch = len(self._history)
        length = max(min(50 << (epoch // 50).bit_length(), self._last_epoch), epoch)
        return history_chart(self._history, length, label, held_out="test")

    @np.errstate(all="ignore")
    def _confusion_grid(self) -> Grid | None:
        if not (self._classifies and self._test):
            return None
        (inputs, actual), count = self._test, self.model.widths[-1]
        predicted = self.model.predict(inputs).argmax(axis=1)
        return confusion_grid(
            confusion_matrix(actual, predicted, count), [CLASSES[label] for label in self._classes]
        )

    @panel("code")
    def code_panel(self) -> Code | None:
        return self._code if self._train else None


EXPERIMENT = Playground
