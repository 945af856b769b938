"""One training run, from a table to a scored model, in steps of a few milliseconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import DivergedError
from tabtrain.steps import Steps, finish, within
from tabtrain.tables.deciding.profiles import learn_profiles
from tabtrain.tables.deciding.tradeoff import candidate_thresholds, count_tradeoff
from tabtrain.tables.evaluation.coefficients import coefficient_margins
from tabtrain.tables.evaluation.curves import draw_curves
from tabtrain.tables.evaluation.held_out import (
    HeldOut,
    constant_baselines,
    draws,
    familiar_metrics,
    in_row_order,
    sparing_familiar,
    trial_predictions,
)
from tabtrain.tables.evaluation.importance import Unseen, measure_importance
from tabtrain.tables.evaluation.leaks.finding import find_leak
from tabtrain.tables.evaluation.out_of_fold import held_rows
from tabtrain.tables.evaluation.scores import (
    Metrics,
    Scores,
    constant_guesses,
    measure,
    predicted_of,
    score,
    usual_criterion,
)
from tabtrain.tables.evaluation.splits import Fold
from tabtrain.tables.fitting.choice import prepared, refit
from tabtrain.tables.fitting.folds import fit_folds, in_parts, linear_yardstick, try_out
from tabtrain.tables.fitting.network import fit_network, network_loss
from tabtrain.tables.fitting.problem import Fit, Problem, Progress, Trial
from tabtrain.tables.fitting.vocabularies import scored_cells
from tabtrain.tables.model import Model
from tabtrain.tables.plan import Plan, make_plan
from tabtrain.tables.predicting.predictor import Margins, Predictions
from tabtrain.tables.predicting.prior import best_guess, learn_prior
from tabtrain.tables.predicting.tasks import Regression
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table

_LIVE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class _Fitted:
    kept: Fit
    tuning: Sequence[Trial]
    """Rows of the kept model's problem, from which it gets its ranges and thresholds."""
    test: Sequence[Trial]
    """Rows of the whole problem, which score it. They are the same unless they were set apart."""
    easier: Metrics | None = None


class Job(Progress):
    """Exhaust `run()` to train. Between its steps, every attribute can be read.

    If a network diverges, `run()` scores its last finite weights and sets `model` before it
    raises DivergedError.
    """

    plan: Plan
    problem: Problem
    """The rows that the model learns from."""
    held_out: HeldOut
    _whole: Problem
    """Every row, before anything is learned from a target."""
    _tested: Array
    """The positions in it of the held-out rows."""

    def __init__(self, table: Table, recipe: Recipe) -> None:
        super().__init__()
        self.table, self.recipe = table, recipe
        self.fraction = 0.0
        self.model: Model | None = None
        self.predictions: Predictions | None = None
        """For the held-out rows, each by a model that never saw it."""
        self._diverged: DivergedError | None = None
        self._live_cells: Array | None = None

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
        predictor, rows = self.snapshot(), self._tested[:: len(self._tested) // _LIVE_ROWS + 1]
        if self._live_cells is None:
            self._live_cells = finish(scored_cells(self._whole, predictor.inputs, rows))
        chances = target.predicted(predictor.outputs(self._live_cells))
        return measure(target, chances, self.plan.actual[rows]).accuracy

    def _steps(self) -> Steps[None]:
        plan = self.plan = yield from within(make_plan(self.table, self.recipe), 0, 0.02)
        training = self._train_network if plan.recipe.network else self._train_on_folds
        fitted = yield from within(training(), 0.02, 0.92)
        problem, result = self.problem, fitted.kept
        self.stage = "Testing"
        tuning = in_parts(fitted.tuning, problem.splitter)
        ranges, others = None, list[Margins | None]([None] * len(tuning))
        if isinstance(plan.target, Regression) and tuning:
            from tabtrain.tables.fitting.margins import learn_ranges

            ranging = learn_ranges(problem, result.predictor, tuning)
            ranges, others = yield from within(ranging, 0.92, 0.94)
        predictor, scores = replace(result.predictor, margins=ranges), None
        if fitted.test:
            is_apart = fitted.test is not fitted.tuning
            tried = (fitted.test, [ranges]) if is_apart else (tuning, others)
            scores = yield from within(self._score(fitted, *tried), 0.94, 0.95)
        self.stage = "Finding out what it learned"
        measuring = measure_importance(problem, self._unseen(fitted))
        importances = yield from within(measuring, 0.95, 0.97)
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
            model = self._with_tradeoffs(model, fitted)
        self.model = model

    def _with_tradeoffs(self, model: Model, fitted: _Fitted) -> Model:
        """Test rows that were set apart choose no threshold, as long as others can."""
        recipe, looks = model.recipe, []
        if fitted.tuning and fitted.tuning is not fitted.test:
            chances = [each.predictor.target.predicted(each.outputs) for each in fitted.tuning]
            rows = np.concatenate([each.rows for each in fitted.tuning])
            looks.append((np.concatenate(chances), self.problem.actual[rows]))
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

    def _hold_out(self, folds: Sequence[Fold]) -> None:
        plan, held = self.plan, held_rows(folds)
        self._tested = held
        self.held_out = HeldOut(plan.rows[held], plan.actual[held], draws(plan.splitter, held))

    def _train_on_folds(self) -> Steps[_Fitted]:
        plan, recipe = self.plan, self.plan.recipe
        whole = self._whole = yield from within(plan.problem(), 0, 0.02)
        folds, familiar = [each for each in plan.folds() if all(map(len, each))], list[Array]()
        apart = (
            [each for each in [plan.hold_out()] if len(each[1])]
            if plan.sets_test_rows_apart
            else []
        )
        if folds and plan.split.kind != "random" and not plan.sets_test_rows_apart:
            shuffled = Random(recipe.seed, "familiar").permutation(whole.rows)
            folds, familiar = sparing_familiar(folds, plan.splitter, plan.originals, shuffled)
        self._hold_out(apart if plan.sets_test_rows_apart else folds)
        self.stage = "Learning"
        fitting = fit_folds(whole, recipe, [*folds, *apart], yardstick=recipe.model != "linear")
        trials = yield from within(fitting, 0.02, 0.82)
        tuning = trials[: len(folds)]
        self.stage = "Learning from every row"
        self.problem = yield from within(prepared(whole), 0.82, 0.85)
        kept = yield from within(refit(self.problem, recipe, tuning), 0.85, 1)
        easier = None
        if familiar:
            measuring = familiar_metrics(whole, kept.predictor.target, familiar, tuning)
            easier = yield from within(measuring, 1, 1)
        test = trials[len(folds) :] if plan.sets_test_rows_apart else tuning
        return _Fitted(kept, tuning, test, easier)

    def _train_network(self) -> Steps[_Fitted]:
        """A hand-set network is one fold, kept as it is, and trained where it can be watched."""
        network, fold = self.plan.recipe.network, self.plan.hold_out()
        assert network is not None
        whole = self._whole = yield from within(self.plan.problem(fold[0]), 0, 0.01)
        self._hold_out([fold])
        problem = self.problem = yield from within(prepared(whole.take(fold[0])), 0.01, 0.02)
        try:
            kept = yield from within(fit_network(problem, network, self), 0.02, 1)
        except DivergedError as error:
            if self.snapshot is None:
                raise
            self._diverged, kept = error, Fit(self.snapshot(), problem.rows, (error.note,))
        tuning, test = [], []
        if kept.validation is not None and len(kept.validation):
            inner = np.delete(np.arange(problem.rows), kept.validation), kept.validation
            tuning.append((yield from within(try_out(kept, problem, inner), 1, 1)))
        if len(fold[1]):
            trial = yield from within(try_out(kept, whole, fold), 1, 1)
            linear = yield from within(linear_yardstick(problem, trial.cells), 1, 1)
            test.append(replace(trial, linear=linear))
        return _Fitted(kept, tuning, test)

    def _unseen(self, fitted: _Fitted) -> list[Unseen]:
        if not fitted.test:
            problem, rows = self.problem, self.problem.sample(_LIVE_ROWS)
            return [
                Unseen(fitted.kept.predictor, problem.cells[:, rows], problem.actual[rows], rows)
            ]
        groups = self._tested if self.held_out.groups is None else self.held_out.groups
        return [
            Unseen(
                e.predictor,
                e.cells,
                self.plan.actual[e.rows],
                groups[np.searchsorted(self._tested, e.rows)],
            )
            for e in fitted.test
        ]

    def _score(
        self, fitted: _Fitted, trials: Sequence[Trial], margins: Sequence[Margins | None]
    ) -> Steps[Scores]:
        held, target, network = self.held_out, fitted.kept.predictor.target, self.recipe.network
        predictions = self.predictions = yield from trial_predictions(trials, margins, target)
        losses, criterion = dict(fitted.kept.losses), usual_criterion(target)
        if network and self.training:
            outputs = trials[0].outputs
            losses["test"] = network_loss(self.training, outputs, target.scaled(held.actual))
            if criterion == "rmse" and network.loss != "mse":
                criterion = "mae"
        baselines = constant_baselines(trials, target, self.plan.actual)
        lines = [each.linear for each in trials if each.linear is not None]
        baselines["linear"] = in_row_order(trials, lines) if lines else predicted_of(predictions)
        positive = self.plan.positive
        scores = score(
            target, predictions, held.actual, baselines, held.groups, losses, criterion, positive
        )
        return replace(scores, easier=fitted.easier)
