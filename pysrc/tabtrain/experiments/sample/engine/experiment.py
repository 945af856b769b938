"""A hand-set network on a sample table, through the same pipeline as a user's own table."""

from collections.abc import Iterator
from typing import Any

import tabtrain as tt
from tabtrain.engine.experiment import lower_rate_advice, panel, state_in_words
from tabtrain.engine.job_experiment import JobExperiment
from tabtrain.errors import DivergedError
from tabtrain.experiments.sample.engine.script import table_script
from tabtrain.experiments.sample.engine.verdicts import classifier_verdict, regression_verdict
from tabtrain.experiments.sample.messages import PredictRow, SampleSetup
from tabtrain.numbers import show_number
from tabtrain.protocol.messages import Request, RunState
from tabtrain.protocol.panels import Code, Grid, Prose
from tabtrain.protocol.settings import OPTIMIZERS, Number
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.predicting.inputs import OUTSIDE
from tabtrain.words import counted

_MOST_RUNS = 12
_ABSURD = 100  # times the table's largest target. Undoing a logarithm can give any number.


class SampleFit(JobExperiment[SampleSetup]):
    def __init__(self, setup: SampleSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self.unit = setup.unit
        self._row: dict[str, object] | None = None
        self._diverged = False
        if "table" not in memory:
            memory.update(table=tt.datasets.load(setup.sample), runs=[])
        self.network = tt.Network(**setup.network)
        self.job = tt.Job(memory["table"], tt.Recipe(setup.target, self.network, **setup.options))
        self.running = self.run(self.job)

    def prepare(self) -> Iterator[None]:
        """Up to the first update, so that the model's summary can be shown."""
        while self.job and not self.job.training:
            next(self.running)
            yield

    @property
    def scores(self) -> Scores | None:
        return None if self._diverged else super().scores

    def steps(self) -> Iterator[bool]:
        try:
            yield from super().steps()
        except DivergedError:
            self._finish(diverged=True)
            if self.epoch == self.network.epochs:
                raise
            raise DivergedError(
                f"The run diverged in epoch {self.epoch + 1}, so it has no score. "
                f"{lower_rate_advice(self.network.learning_rate)}."
            ) from None
        self._finish(diverged=False)

    def steps_per_second(self) -> float:
        return float(max((self.network.epochs or 0) / 4, 10))

    def _finish(self, diverged: bool) -> None:
        self._diverged = diverged
        self._predict()
        if self.model and (scores := self.model.scores) and scores.model.mae is not None:
            network, runs, recipe = self.network, self.memory["runs"], self.model.recipe
            widths = (len(self.model.inputs), *network.layers, 1)
            row = [
                str(int(runs[-1][0]) + 1 if runs else 1),
                "-".join(map(str, widths)),
                "diverged" if diverged else show_number(scores.model.mae, 3),
                show_number(scores.baselines["zero"].mae or 0.0, 3),
                f"{OPTIMIZERS[network.optimizer]} {network.learning_rate:g}",
                f"{self.epoch} × {network.batch_size}",
                f"{network.loss.upper()} of log" if recipe.log_target else network.loss.upper(),
                str(recipe.seed),
            ]
            runs[:] = [*runs[1 - _MOST_RUNS :], row]

    def status(self, state: RunState) -> str:
        if not (self.job and (training := self.job.training)):
            return "Preparing the table…"
        validation = len(training.validation[0]) if training.validation else 0
        rows = (
            f"{len(training.inputs)} rows to learn from, {validation} to validate and "
            f"{len(self.job.held_out.rows)} to test"
        )
        return f"{state_in_words(state)}: {counted(training.epochs, 'epoch')}, with {rows}."

    def answer(self, request: Request[Any]) -> None:
        assert isinstance(request, PredictRow)
        values = request.cells
        self._row = self.prediction = None
        row: dict[str, object] = {}
        for name in self.setup.options.get("inputs") or values:
            row[name] = values[name]
            if limits := self.setup.limits.get(name):
                row[name] = Number(name, self.setup.names[name], 0, *limits).parse(values[name])
        self._row = row
        self._predict()

    def _predict(self) -> None:
        if self.scores and self.model and self._row:
            self.prediction = self.model.predictions(self._row)

    @panel("caution")
    def caution_panel(self) -> Prose:
        if self._diverged:
            return Prose("The run diverged, so there is no model to predict with.")
        if not (self.model and self.prediction):
            return Prose("" if self.model else "The prediction appears once the model is trained.")
        sentences = [
            f"{self.setup.names[each.name]} is outside the training range, {each.low:g} to "
            f"{each.high:g}, so trust this even less."
            for each, flag in zip(self.model.inputs, self.prediction.flags[:, 0], strict=True)
            if flag == OUTSIDE
        ]
        if self.prediction.low is not None and not self._is_absurd(self.prediction.ranges()[0, 1]):
            low, high = (show_number(end, 2) for end in self.prediction.ranges()[0].tolist())
            between = f"between {low} and {high} {self.unit}"
            sentences.insert(0, f"Nine times in ten, the truth lies {between}.")
        return Prose(" ".join(sentences))

    def _is_absurd(self, value: float) -> bool:
        return not value <= _ABSURD * self.memory["table"][self.setup.target].values.max()

    @panel("verdict")
    def verdict_panel(self) -> Prose | None:
        if not (scores := self.scores):
            return None
        if scores.confusion:
            return Prose(classifier_verdict(scores))
        return Prose(regression_verdict(scores, self.unit))

    @panel("runs")
    def runs_panel(self) -> Grid | None:
        columns = (
            "Run",
            "Network",
            f"Test error ({self.unit})",
            f"Always zero ({self.unit})",
            "Optimizer",
            "Epochs × batch",
            "Loss",
            "Seed",
        )
        runs = list(self.memory["runs"])
        return Grid(columns, runs, marked=len(runs) - 1 if self.model else None) if runs else None

    @panel("code")
    def code_panel(self) -> Code:
        return Code(table_script(self.setup, self._row))


EXPERIMENT = SampleFit
