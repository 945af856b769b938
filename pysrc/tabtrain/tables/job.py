"""One training run, from a table to a scored model, in steps of a few milliseconds."""

from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import DivergedError
from tabtrain.steps import Steps, within
from tabtrain.tables.deciding.profiles import learn_profiles
from tabtrain.tables.deciding.tradeoff import candidate_thresholds, count_tradeoff
from tabtrain.tables.evaluation.coefficients import coefficient_margins
from tabtrain.tables.evaluation.curves import draw_curves
from tabtrain.tables.evaluation.held_out import (
    HeldOut,
    Test,
    draws,
    familiar_metrics,
    sparing_familiar,
)
from tabtrain.tables.evaluation.importance import Importance, Unseen, measure_importance
from tabtrain.tables.evaluation.leaks.finding import find_leak
from tabtrain.tables.evaluation.scores import (
    Scores,
    constant_guesses,
    measure,
    predicted_of,
    score,
    usual_criterion,
)
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.features.table_cells import compute_outputs, compute_predicted, read_cells
from tabtrain.tables.fitting.choice import fit
from tabtrain.tables.fitting.network import network_loss
from tabtrain.tables.fitting.problem import Fit, Problem, Progress, Trial
from tabtrain.tables.model import Model
from tabtrain.tables.plan import Plan, make_plan
from tabtrain.tables.predicting.inputs import EMPTY
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.prior import best_guess, learn_prior
from tabtrain.tables.predicting.tasks import Regression
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table

_LIVE_ROWS = 1000


class Job(Progress):
    """Exhaust `run()` to train. Between its steps, every attribute can be read.

    If a network diverges, `run()` scores its last finite weights and sets `model` before it
    raises DivergedError.
    """

    plan: Plan
    problem: Problem
    """The rows that the model learns from."""
    held_out: HeldOut

    def __init__(self, table: Table, recipe: Recipe) -> None:
        super().__init__()
        self.table, self.recipe = table, recipe
        self.fraction = 0.0
        self.model: Model | None = None
        self.predictions: Predictions | None = None
        """For the held-out rows, each by a model that never saw it."""
        self._diverged: DivergedError | None = None

    def run(self) -> Steps[Model]:
        """Yields the fraction done."""
        for fraction in self._steps():
            self.fraction = max(self.fraction, fraction)
            yield self.fraction
        assert self.model is not None
        if self._diverged:
            raise self._diverged
        self.stage, self.fraction = "Done", 1.0
        return self.model

    def held_out_accuracy(self) -> float | None:
        """The share of test rows that a hand-set network gets right now. It steers nothing."""
        if self.model is not None:
            return self.model.scores.model.accuracy if self.model.scores else None
        if self.snapshot is None or not self.recipe.network or not len(self.held_out.rows):
            return None
        target = self.plan.target
        if isinstance(target, Regression):
            return None
        some = slice(None, None, len(self.held_out.rows) // _LIVE_ROWS + 1)
        chances = target.predicted(self.snapshot().outputs(self.held_out.cells[:, some]))
        return measure(target, chances, self.held_out.actual[some]).accuracy

    def _steps(self) -> Steps[None]:
        plan = self.plan = yield from within(make_plan(self.table, self.recipe), 0, 0.02)
        training = self._test_then_fit() if plan.sets_test_rows_apart else self._fit_with_trials()
        result, scores, importances = yield from within(training, 0.02, 0.97)
        problem, predictor = self.problem, result.predictor
        places = {each.name: at for at, each in enumerate(problem.inputs)}
        ranked = [places[each.name] for each in importances]
        curves = yield from within(draw_curves(problem, predictor, ranked), 0.97, 0.99)
        leak = yield from within(find_leak(problem, ranked), 0.99, 1)
        margins = yield from within(coefficient_margins(problem, predictor), 1, 1)
        profiles, background = yield from within(learn_profiles(problem), 1, 1)
        guesses = constant_guesses(plan.target, problem.actual)
        prior = learn_prior(problem.inputs, problem.cells, problem.actual, best_guess(guesses))
        model = Model(
            replace(predictor, prior=prior),
            plan.recipe,
            result.rows,
            scores,
            (*plan.notes, *result.notes),
            split=plan.split,
            leak=leak,
            importances=importances,
            curves=curves,
            term_margins=margins,
            positive=plan.positive,
            target_format=self.table[plan.recipe.target].format,
            profiles=profiles,
            background=background,
            guesses=guesses,
        )
        if len(model.classes) == 2:
            model = yield from within(self._with_tradeoffs(model, result), 1, 1)
        self.model = model

    def _with_tradeoffs(self, model: Model, result: Fit) -> Steps[Model]:
        """Test rows that were set apart choose no threshold, as long as others can."""
        recipe, looks = model.recipe, []
        if result.trials and (self.plan.sets_test_rows_apart or not self.predictions):
            pieces = []
            for trial in result.trials:
                cells = self.problem.cells[:, trial.rows]
                pieces.append((yield from compute_predicted(trial.predictor, cells)))
            rows = np.concatenate([each.rows for each in result.trials])
            looks.append((np.concatenate(pieces), self.problem.actual[rows]))
        if self.predictions:
            looks.append((self.predictions.chances(), self.held_out.actual))
        if looks:
            thresholds = candidate_thresholds(looks[0][0][:, model.positive], recipe.threshold)
            first, *others = (count_tradeoff(*each, model.positive, thresholds) for each in looks)
            model = replace(model, tradeoff=first, test_tradeoff=others[0] if others else None)
        if not recipe.sets_threshold:
            return model
        model = model.with_threshold(recipe.threshold, budget=recipe.budget, costs=recipe.costs)
        if self.predictions:
            decided = model.predictor.target.decide(self.predictions.chances())
            self.predictions = replace(self.predictions, values=decided)
        return model

    def _fit(self, rows: Array, folds: list[Fold] | None = None) -> Steps[Fit]:
        recipe, share = self.plan.recipe, self.plan.preparing_share
        problem = self.problem = yield from within(self.plan.problem(rows, recipe.seed), 0, share)
        return (yield from within(fit(problem, recipe, self, folds), share, 1))

    def _fit_with_trials(self) -> Steps[tuple[Fit, Scores | None, tuple[Importance, ...]]]:
        """One fit gives both the model of all the rows and its trials on the folds."""
        plan, folds = self.plan, self.plan.folds()
        familiar: dict[int, Array] = {}
        if folds and plan.split.kind != "random":
            shuffled = Random(plan.recipe.seed, "familiar").permutation(len(plan.rows))
            folds, familiar = sparing_familiar(folds, plan.splitter, plan.originals, shuffled)
        result = yield from within(self._fit(np.arange(len(plan.rows)), folds or None), 0, 0.92)
        held = np.sort(np.concatenate([np.arange(0), *(rows for _, rows in folds)]))
        cells = self.problem.cells[:, held]
        flags = np.where(np.isnan(cells[: len(self.problem.inputs)]), EMPTY, 0).astype(np.uint8)
        self._hold_out(held, cells, flags)
        trials = [replace(e, rows=np.searchsorted(held, e.rows)) for e in result.trials if folds]
        scores, importances = yield from within(self._assess(result, trials), 0.92, 1)
        if scores and familiar:
            target = result.predictor.target
            measuring = familiar_metrics(self.problem, target, folds, familiar, result.trials)
            scores = replace(scores, easier=(yield from within(measuring, 1, 1)))
        return result, scores, importances

    def _test_then_fit(self) -> Steps[tuple[Fit, Scores | None, tuple[Importance, ...]]]:
        """The test rows stay out of a whole fit. A hand-set network never learns from them."""
        plan, recipe = self.plan, self.plan.recipe
        training, test = plan.hold_out()
        problem = self.problem = yield from within(plan.problem(training, recipe.seed), 0, 0.01)
        reading = read_cells(problem.inputs, self.table, plan.rows[test])
        self._hold_out(test, *(yield from within(reading, 0.01, 0.02)))
        end = 1 if recipe.network else 0.5
        try:
            result = yield from within(fit(problem, recipe, self), 0.02, end - 0.05)
        except DivergedError as error:
            if self.snapshot is None:
                raise
            self._diverged, result = error, Fit(self.snapshot(), problem.rows, notes=(error.note,))
        trial = Trial(np.arange(len(test)), np.arange(problem.rows), result.predictor)
        assessing = self._assess(result, [trial] if len(test) else [])
        scores, importances = yield from within(assessing, end - 0.05, end)
        if not recipe.network and not self._diverged:
            result = yield from within(self._fit(np.arange(len(plan.rows))), end, 1)
        return result, scores, importances

    def _hold_out(self, held: Array, cells: Array, flags: Array) -> None:
        plan = self.plan
        groups = draws(plan.splitter, held)
        self.held_out = HeldOut(plan.rows[held], plan.actual[held], cells, flags, groups)

    def _assess(
        self, result: Fit, trials: list[Trial]
    ) -> Steps[tuple[Scores | None, tuple[Importance, ...]]]:
        problem, scores = self.problem, None
        if trials:
            self.stage = "Testing"
            test = Test(problem, self.held_out, trials)
            scores = yield from within(self._score(result, test), 0, 0.6)
            unseen = test.unseen()
        else:
            rows = problem.sample(_LIVE_ROWS)
            unseen = [Unseen(result.predictor, problem.cells[:, rows], problem.actual[rows], rows)]
        self.stage = "Finding out what it learned"
        return scores, (yield from within(measure_importance(problem, unseen), 0.6, 1))

    def _score(self, result: Fit, test: Test) -> Steps[Scores]:
        held, target, network = test.held, result.predictor.target, self.recipe.network
        predictions = self.predictions = yield from within(test.predictions(), 0, 0.4)
        losses, criterion = dict(result.losses), usual_criterion(target)
        if network and self.training:
            outputs = yield from within(compute_outputs(result.predictor, held.cells), 0.4, 0.4)
            losses["test"] = network_loss(self.training, outputs, target.scaled(held.actual))
            if criterion == "rmse" and network.loss != "mse":
                criterion = "mae"
        baselines = test.constants(target)
        if self.recipe.model == "linear":
            baselines["linear"] = predicted_of(predictions)
        else:
            baselines["linear"] = yield from within(test.linear(), 0.4, 1)
        return score(
            target,
            predictions,
            held.actual,
            baselines,
            held.groups,
            losses,
            criterion,
            self.plan.positive,
        )
