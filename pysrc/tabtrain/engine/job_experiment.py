"""What the experiments that train on a table share: the job, its progress and its results."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.tensor import Tensor
from tabtrain.core.training import Training
from tabtrain.engine.experiment import Experiment, S, panel, require_no_worse
from tabtrain.engine.plots import (
    axis_around,
    confusion_grid,
    dots,
    history_chart,
    line,
    summary_grid,
)
from tabtrain.numbers import show_number
from tabtrain.protocol.messages import Readout, Readouts
from tabtrain.protocol.panels import Axis, Chart, Grid, Mark
from tabtrain.score_words import show_score
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.sentences import without_rounding_error
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.predictor import Predictions

BASELINE_LABELS = {
    "geometric": "Always the geometric mean",
    "zero": "Always zero",
    "mean": "Always the mean",
    "median": "Always the median",
    "commonest": "Always the commonest class",
    "linear": "Linear regression",
}
_READOUTS: dict[str, Readout] = {"loss": "loss", "val_loss": "val-loss", "accuracy": "accuracy"}
_MOST_DOTS = 1500  # in a scatter chart
_MOST_CLASSES = 12  # in a table of probabilities
_HEAVY_TAIL = 50  # times the median, past which the largest value calls for a log scale
_FIRST_ROWS = 500  # on which the untrained network is scored


class JobExperiment(Experiment[S]):
    def __init__(self, setup: S, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self.job: Job | None = None
        self.running: Iterator[float] = iter(())  # the job's steps
        self.prediction: Predictions | None = None  # for the form's one row
        self.unit = ""  # of the target
        self._first_loss: float | None = None  # of a hand-set network

    @property
    def model(self) -> Model | None:
        return self.job.model if self.job else None

    @property
    def scores(self) -> Scores | None:
        return self.model.scores if self.model else None

    @property
    def epoch(self) -> int:
        return self.job.training.epoch if self.job and self.job.training else 0

    def steps(self) -> Iterator[bool]:
        epoch = self.epoch
        for _ in self.running:
            yield self.epoch != epoch
            epoch = self.epoch

    def run(self, job: Job) -> Steps[None]:
        """The job's steps. A hand-set network that ends far worse than it began has diverged."""
        self._first_loss = None
        for fraction in job.run():
            if self._first_loss is None and job.training and job.recipe.network:
                self._first_loss = _untrained_loss(job.training)
            yield fraction
        require_no_worse(self.first_and_latest_loss())

    def first_and_latest_loss(self) -> tuple[float, float] | None:
        if not (self.job and self.job.training and self._first_loss and self.epoch):
            return None
        latest = self.job.training.history["loss"][-1]
        if self.job.model and self.job.model.scores:  # which may have gone back to better weights
            latest = self.job.model.scores.losses.get("training", latest)
        return self._first_loss, latest

    def progress(self) -> float:
        return self.job.fraction if self.job else 0.0

    def readouts(self) -> Readouts:
        readouts: Readouts = {"epoch": self.epoch}
        if self.job and self.job.training and self.epoch:
            history = self.job.training.history.history
            readouts |= {_READOUTS[name]: history[name][-1] for name in history.keys() & _READOUTS}
            if (accuracy := self.job.held_out_accuracy()) is not None:
                readouts["accuracy"] = accuracy
        if self.model and self.model.scores:  # even one that diverged has its last losses
            losses = self.model.scores.losses
            finals: dict[Readout, float | None] = {"loss": losses.get("training")}
            finals["val-loss"] = losses.get("validation")
            if scores := self.scores:
                finals["test-loss"] = losses.get("test")
                finals |= {"test-error": scores.model.mae, "accuracy": scores.model.accuracy}
            readouts |= {name: value for name, value in finals.items() if value is not None}
        if self.model and self.prediction:
            value = self.prediction.values[0].item()
            readouts["prediction"] = self.model.classes[value] if self.model.classes else value
        return readouts

    @panel("loss")
    def loss_panel(self) -> Chart | None:
        training = self.job.training if self.job else None
        return history_chart(training.history, training.epochs) if training else None

    @panel("summary")
    def summary_panel(self) -> Grid | None:
        return summary_grid(self.job.training.model) if self.job and self.job.training else None

    @panel("scatter")
    def scatter_panel(self) -> Chart | None:
        job, model = self.job, self.model
        if not (job and job.predictions and model and self.scores) or model.classes:
            return None
        return scatter_chart(*some_test_rows(job), model.target, self.unit)

    @panel("baselines")
    def baselines_panel(self) -> Grid | None:
        return baselines_grid(self.scores, self.unit) if self.scores else None

    @panel("confusion")
    def confusion_panel(self) -> Grid | None:
        if not (self.model and self.scores and self.scores.confusion):
            return None
        return confusion_grid(np.array(self.scores.confusion), self.model.classes)

    @panel("chances")
    def probabilities_panel(self) -> Grid | None:
        if not (self.model and self.model.classes and self.prediction):
            return None
        return probabilities_grid(self.model, self.prediction)


def _untrained_loss(training: Training) -> float:
    """No less than that of all-zero outputs, since a few rows can miss the largest targets."""
    model, targets = training.model, training.targets
    zeros = Tensor(np.zeros((len(targets), model.widths[-1]), training.inputs.dtype))
    some = model.scores(training.inputs[:_FIRST_ROWS], targets[:_FIRST_ROWS])
    return max(some["loss"], float(model.loss.compute(targets, zeros).data))


def some_test_rows(job: Job) -> tuple[Array, Array]:
    """The actual and predicted values of as many test rows as a chart can show."""
    assert job.predictions
    some = slice(None, None, len(job.held_out.actual) // _MOST_DOTS + 1)
    return job.held_out.actual[some], job.predictions.values[some]


def scatter_chart(actual: Array, predicted: Array, target: str, unit: str = "") -> Chart:
    summary = (
        f"On the test rows, {target} ranges from {show_number(actual.min(), 2)} to "
        f"{show_number(actual.max(), 2)}, and its predictions from "
        f"{show_number(predicted.min(), 2)} to {show_number(predicted.max(), 2)}."
    )
    name = f"{target} ({unit})" if unit else target
    both = axis_around("", actual, predicted)
    # A few outliers would squeeze every other point into one corner.
    log = bool(
        min(actual.min(), predicted.min()) >= 0
        and actual.max() > _HEAVY_TAIL * (np.sort(actual)[len(actual) // 2] + 1)
    )
    if log:
        actual, predicted, name = actual + 1, predicted + 1, f"{name} + 1, log scale"
        both = Axis("", 0.8, both.high * 1.3)
    ends = [both.low, both.high]
    marks: list[Mark] = [
        line(ends, ends, "muted", "perfect", 1, True),
        dots(actual, predicted, "test", radius=3.5, opacity=0.6),
    ]
    x, y = (Axis(f"{side} {name}", both.low, both.high, log) for side in ("actual", "predicted"))
    return Chart(x, y, marks, summary)


def baselines_grid(scores: Scores, unit: str = "") -> Grid:
    contenders = {"This model": scores.model} | {
        BASELINE_LABELS[name]: each for name, each in scores.comparable_baselines.items()
    }
    if scores.confusion:
        ranked = scores.model.auc is not None
        headings = ["Accuracy", "Log loss", *["AUC"] * ranked]
        rows = [
            [
                name.replace("Linear regression", "Logistic regression"),
                "–" if each.accuracy is None else show_score("accuracy", each.accuracy),
                show_number(each["log_loss"], 3),
                *[show_number(each["auc"], 3)] * ranked,
            ]
            for name, each in contenders.items()
        ]
    else:
        unit = f" ({unit})" if unit else ""
        headings = [f"Mean error{unit}", f"RMSE{unit}"]

        def shown(error: float) -> str:
            return show_number(without_rounding_error(scores, error), 3)

        rows = [[name, shown(m["mae"]), shown(m["rmse"])] for name, m in contenders.items()]
    return Grid(("Predictor", *headings), rows, marked=0)


def probabilities_grid(model: Model, prediction: Predictions) -> Grid:
    """The first row's probabilities. Of very many classes, only the likeliest."""
    probs = prediction.class_probabilities()[0]
    shown = sorted(np.argsort(-probs, kind="stable")[:_MOST_CLASSES].tolist())
    rows = [(model.classes[at], f"{probs[at]:.1%}") for at in shown]
    likeliest = shown.index(int(prediction.values[0]))
    shades = [[float(probs[at])] for at in shown]
    return Grid((model.target, "Probability"), rows, likeliest, shades)
