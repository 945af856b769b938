"""One training run, from a table to a scored model, in steps of a few milliseconds."""

from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import DivergedError
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.scores import Scores, measure, score
from tabtrain.tables.features.table_cells import compute_outputs, read_cells
from tabtrain.tables.fitting.choice import fit
from tabtrain.tables.fitting.linear import fit_linear, fit_mean
from tabtrain.tables.fitting.network import network_loss
from tabtrain.tables.fitting.problem import Fit, Problem, Progress
from tabtrain.tables.model import Model
from tabtrain.tables.plan import Plan, make_plan
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predicting.tasks import Regression
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table

_LIVE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The test rows."""

    rows: Array
    """Their positions in the table."""
    actual: Array
    """Numbers, or positions in the model's classes."""
    cells: Array
    flags: Array


class Job(Progress):
    """Exhaust `run()` to train. Between its steps, every attribute can be read.

    If a network diverges, `run()` scores its last finite weights and sets `model` before it
    raises DivergedError.
    """

    plan: Plan
    problem: Problem
    held_out: HeldOut

    def __init__(self, table: Table, recipe: Recipe) -> None:
        super().__init__()
        self.table, self.recipe = table, recipe
        self.fraction = 0.0
        self.model: Model | None = None
        self.predictions: Predictions | None = None  # for the held-out rows

    def run(self) -> Steps[Model]:
        """Yields the fraction done."""
        for fraction in self._steps():
            self.fraction = fraction
            yield fraction
        assert self.model is not None
        self.stage, self.fraction = "Done", 1.0
        return self.model

    def held_out_accuracy(self) -> float | None:
        """The share of test rows that the weights get right now. It steers nothing."""
        if self.model is not None:
            return self.model.scores.model.accuracy if self.model.scores else None
        if self.snapshot is None or not len(self.held_out.rows):
            return None
        target = self.plan.target
        if isinstance(target, Regression):
            return None
        some = slice(None, None, len(self.held_out.rows) // _LIVE_ROWS + 1)
        chances = target.predicted(self.snapshot().outputs(self.held_out.cells[:, some]))
        return measure(target, chances, self.held_out.actual[some]).accuracy

    def _steps(self) -> Steps[None]:
        plan = self.plan = yield from within(make_plan(self.table, self.recipe), 0, 0.01)
        recipe = plan.recipe
        training, test = plan.splitter.hold_out(recipe.test_fraction, Random(recipe.seed, "test"))
        problem = self.problem = yield from within(plan.problem(training, recipe.seed), 0.01, 0.02)
        reading = read_cells(problem.inputs, self.table, plan.rows[test])
        cells, flags = yield from within(reading, 0.02, 0.03)
        self.held_out = HeldOut(plan.rows[test], plan.actual[test], cells, flags)
        diverged = None
        try:
            result = yield from within(fit(problem, recipe, self), 0.03, 0.95)
        except DivergedError as error:
            if self.snapshot is None:
                raise
            diverged, result = error, Fit(self.snapshot(), problem.rows, notes=(str(error),))
        predictor = result.predictor
        scores = None
        if len(test):
            self.stage = "Testing"
            keys = plan.splitter.keys
            keys = None if keys is None or plan.splitter.by_time else keys[test]
            scores = yield from within(self._test(predictor, result, keys), 0.95, 1)
        notes = (*plan.notes, *result.notes)
        self.model = Model(predictor, recipe, len(training), scores, notes)
        if diverged:
            raise diverged

    def _test(self, predictor: Predictor, result: Fit, groups: Array | None) -> Steps[Scores]:
        held, problem = self.held_out, self.problem
        outputs = yield from within(compute_outputs(predictor, held.cells), 0, 0.4)
        predictions = self.predictions = predictor.conclude(outputs, held.flags, held.cells)
        losses = dict(result.losses)
        if self.training and self.recipe.network:
            losses["test"] = network_loss(
                self.training, outputs, predictor.target.scaled(held.actual)
            )
        linear = predictions
        if self.recipe.model != "linear":
            # As a yardstick it needs neither every row of a huge table nor the last digits.
            width = sum(min(len(each.levels), 300) + 1 for each in problem.inputs)
            sample = problem.at_most(max(min(2_000_000 // width, 300_000_000 // width**2), 3000))
            rival = (yield from within(fit_linear(sample, effort=0.08), 0.4, 0.9)).predictor
            outputs = yield from within(compute_outputs(rival, held.cells), 0.9, 1)
            linear = rival.conclude(outputs, held.flags, held.cells)
        if linear.probabilities is not None:
            shares = problem.target.predicted(
                fit_mean(problem).predictor.outputs(held.cells[:, :1])
            )
            commonest = np.broadcast_to(shares, linear.probabilities.shape)
            baselines = {"commonest": commonest, "linear": linear.probabilities}
        else:
            actual = problem.actual
            middle = np.partition(actual, len(actual) // 2)[len(actual) // 2]
            constants = {"zero": 0.0, "mean": actual.mean(), "median": middle}
            baselines = {name: np.full(len(held.rows), each) for name, each in constants.items()}
            baselines["linear"] = linear.values
        return score(predictor.target, predictions, held.actual, baselines, groups, losses)
