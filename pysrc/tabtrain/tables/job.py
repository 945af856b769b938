"""One training run, from a table to a scored model, in steps of a few milliseconds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any, cast

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import DivergedError
from tabtrain.parallel import parallel_map
from tabtrain.stats.splits import Fold, held_rows
from tabtrain.stats.targets import Regression
from tabtrain.steps import Fraction, Steps, finish, stage, staged
from tabtrain.tables.evaluation.held_out import (
    HeldOut,
    out_of_fold_predictions,
    probs_and_classes,
    spare_in_distribution,
)
from tabtrain.tables.evaluation.scores import Scores, constant_guesses, measure
from tabtrain.tables.evaluation.testing import TrainingResult, evaluation_sets, score_training
from tabtrain.tables.evaluation.tradeoff import candidate_thresholds, count_tradeoff, tradeoff_of
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.text_model import scored_cells
from tabtrain.tables.fitting.choice import prepared, refit
from tabtrain.tables.fitting.folds import at_least_two, fit_folds, linear_baseline, predict_fold
from tabtrain.tables.fitting.network import fit_network, network_loss
from tabtrain.tables.fitting.results import Fit, FoldResult, LiveTraining
from tabtrain.tables.inspection.coefficients import coefficient_margins
from tabtrain.tables.inspection.leaks.finding import find_leak
from tabtrain.tables.inspection.partial_dependence import partial_dependence
from tabtrain.tables.inspection.permutation_importance import EvaluationSet, permutation_importance
from tabtrain.tables.inspection.profiles import learn_profiles
from tabtrain.tables.model import Model
from tabtrain.tables.plan import Plan, make_plan
from tabtrain.tables.predicting.predictor import Intervals, Predictions, Predictor
from tabtrain.tables.predicting.prior import best_guess, learn_prior
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table
from tabtrain.tables.workload import warm_up_for_training

_LIVE_ROWS = 1000
_INSPECTING_NANOSECONDS, _MOST_CELLS_SENT = 5e8, 1_000_000


def _inspect(
    problem: Problem, predictor: Predictor, held_out: Sequence[EvaluationSet]
) -> Steps[dict[str, Any]]:
    """The fields of a Model that say what it leans on, and whether that gives the answer away."""
    importances = yield from permutation_importance(problem, held_out)
    places = {each.name: at for at, each in enumerate(problem.inputs)}
    ranked = [places[each.name] for each in importances]
    curves = yield from partial_dependence(problem, predictor, ranked)
    leak = yield from find_leak(problem, ranked)
    return {"importances": importances, "curves": curves, "leak": leak}


class Job(LiveTraining):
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
        self.stage, self.fraction = "Preparing the table", 0.0
        self.model: Model | None = None
        self.predictions: Predictions | None = None
        """For the held-out rows, each by a model that never saw it."""
        self._diverged: DivergedError | None = None
        self._live_cells: Array | None = None

    def run(self) -> Steps[Model]:
        """Yields the fraction done."""
        for fraction in self._steps():
            self.stage, self.fraction = cast(Fraction, fraction).stage, float(fraction)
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
        probs = target.predicted(predictor.outputs(self._live_cells))
        return measure(target, probs, self.plan.actual[rows]).accuracy

    @staged
    def _steps(self) -> Steps[None]:
        if self.recipe.model in ("auto", "trees"):
            warm_up_for_training(self.table.rows)
        planning = make_plan(self.table, self.recipe)
        plan = self.plan = yield from stage("Preparing the table", 0.02, planning)
        training = self._train_network if plan.recipe.network else self._train_on_folds
        trained = yield from training()
        problem, model_fit = self.problem, trained.kept
        tuning = at_least_two(trained.tuning, problem.splitter)
        sets = evaluation_sets(plan, problem, trained)
        tasks: list[Any] = [partial(_inspect, problem, model_fit.predictor, sets)]
        if isinstance(plan.target, Regression) and tuning:
            from tabtrain.tables.fitting.conformal import fit_intervals

            tasks.insert(0, partial(fit_intervals, problem, model_fit.predictor, tuning))
        # Only a worker that is running already would repay being sent the table.
        cost = _INSPECTING_NANOSECONDS * (problem.cells.size < _MOST_CELLS_SENT)
        inspecting = parallel_map(call, tasks, cost)
        *calibrated, found = yield from stage("Finding out what it learned", 0.06, inspecting)
        kept_intervals, others = calibrated[0] if calibrated else (None, [None] * len(tuning))
        predictor, scores = replace(model_fit.predictor, intervals=kept_intervals), None
        if trained.test:
            tried = (trained.test, [kept_intervals]) if trained.is_apart else (tuning, others)
            scores = yield from stage("Testing", 0.01, self._score(trained, *tried))
        margins = yield from coefficient_margins(problem, predictor)
        profiles, background = yield from learn_profiles(problem)
        guesses = constant_guesses(plan.target, problem.actual)
        prior = learn_prior(problem.inputs, problem.cells, problem.actual, best_guess(guesses))
        model = Model(
            replace(predictor, prior=prior),
            plan.recipe,
            model_fit.rows,
            scores,
            (*plan.notes, *model_fit.notes),
            split=plan.split,
            term_margins=margins,
            positive=plan.positive,
            target_format=self.table[plan.recipe.target].format,
            profiles=profiles,
            background=background,
            guesses=guesses,
            **found,
        )
        if len(model.classes) == 2:
            model = self._with_tradeoffs(model, trained)
        self.model = model

    def _with_tradeoffs(self, model: Model, trained: TrainingResult) -> Model:
        """The tuning rows choose the threshold, and the test rows only if there are none."""
        recipe, samples = model.recipe, []
        if trained.tuning and trained.is_apart:
            samples.append(probs_and_classes(trained.tuning, self.problem))
        if self.predictions:
            samples.append((self.predictions.class_probabilities(), self.held_out.actual))
        if samples:
            thresholds = candidate_thresholds(samples[0][0][:, model.positive], recipe.threshold)
            first, *others = (count_tradeoff(*each, model.positive, thresholds) for each in samples)
            model = replace(model, tradeoff=first, test_tradeoff=others[0] if others else None)
        if (linear := trained.linear_predictions()) is not None:
            rival = tradeoff_of(linear, self.held_out.actual, model.positive)
            model = replace(model, linear_tradeoff=rival)
        if not recipe.sets_threshold:
            return model
        model = model.with_threshold(recipe.threshold, budget=recipe.budget, costs=recipe.costs)
        if self.predictions:
            decided = model.predictor.target.decide(self.predictions.class_probabilities())
            self.predictions = replace(self.predictions, values=decided)
        return model

    def _hold_out(self, folds: Sequence[Fold]) -> None:
        plan, held = self.plan, held_rows(folds)
        self._tested = held
        self.held_out = HeldOut(plan.rows[held], plan.actual[held], plan.splitter.clusters(held))

    def _train_on_folds(self) -> Steps[TrainingResult]:
        plan, recipe = self.plan, self.plan.recipe
        whole = self._whole = yield from stage("Preparing the table", 0.01, plan.problem())
        folds, is_apart = [e for e in plan.folds() if all(map(len, e))], plan.sets_test_rows_apart
        tests = [each for each in [plan.hold_out()] if len(each[1])] if is_apart else folds
        in_distribution = list[Array]()
        if tests and plan.split.kind != "random":
            tests, in_distribution = spare_in_distribution(tests, plan)
        self._hold_out(tests)
        baseline = bool(tests) and recipe.model != "linear"
        fitting = fit_folds(whole, recipe, [*folds, *tests] if is_apart else tests, baseline)
        results = yield from stage("Learning", 0.75, fitting)
        tuning = results[: len(folds)]
        self.problem = yield from prepared(whole)
        refitting = refit(self.problem, recipe, tuning)
        kept = yield from stage("Learning from every row", 0.15, refitting)
        test = results[len(folds) :] if is_apart else tuning
        return TrainingResult(kept, tuning, test, in_distribution)

    def _train_network(self) -> Steps[TrainingResult]:
        """A hand-set network is one fold, kept as it is, and trained where it can be watched."""
        network, fold = self.plan.recipe.network, self.plan.hold_out()
        assert network is not None
        preparing = self.plan.problem(training=fold[0])
        whole = self._whole = yield from stage("Preparing the table", 0.01, preparing)
        self._hold_out([fold])
        problem = self.problem = yield from prepared(whole.take(fold[0]))
        try:
            kept = yield from stage("Training", 0.9, fit_network(problem, network, self))
        except DivergedError as error:
            if self.snapshot is None:
                raise
            self._diverged, kept = error, Fit(self.snapshot(), problem.rows, (error.note,))
        tuning, test = [], []
        if kept.validation is not None and len(kept.validation):
            inner = np.delete(np.arange(problem.rows), kept.validation), kept.validation
            tuning.append((yield from predict_fold(kept, problem, inner)))
        if len(fold[1]):
            result = yield from predict_fold(kept, whole, fold)
            linear = yield from linear_baseline(problem, result.cells)
            test.append(replace(result, linear=linear))
        return TrainingResult(kept, tuning, test)

    def _score(
        self,
        trained: TrainingResult,
        results: Sequence[FoldResult],
        intervals: Sequence[Intervals | None],
    ) -> Steps[Scores]:
        target, held = trained.kept.predictor.target, self.held_out
        self.predictions = yield from out_of_fold_predictions(results, intervals, target)
        scores = yield from score_training(self.plan, self._whole, trained, held, self.predictions)
        if self.recipe.network and self.training:
            loss = network_loss(self.training, trained.test[0].outputs, target.scaled(held.actual))
            scores = replace(scores, losses={**scores.losses, "test": loss})
        return scores
