"""From the folds of a training run to its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.targets import Classification
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.drift import measure_drift
from tabtrain.tables.evaluation.held_out import (
    HeldOut,
    constant_baselines,
    in_row_order,
    predicted_by,
)
from tabtrain.tables.evaluation.scores import (
    Scores,
    measure,
    predicted_of,
    score,
    usual_criterion,
)
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.results import Fit, FoldResult, rows_of
from tabtrain.tables.inspection.permutation_importance import EvaluationSet
from tabtrain.tables.plan import Plan
from tabtrain.tables.predicting.predictor import Predictions

_MOST_SEEN_ROWS = 1000


@dataclass(frozen=True, eq=False)
class TrainingResult:
    kept: Fit
    tuning: Sequence[FoldResult]
    """Rows of the kept model's problem, from which it gets its ranges and thresholds."""
    test: Sequence[FoldResult]
    """Rows of the whole problem, which score it. They are the same unless they were set apart.

    Even then, only a hand-set network's tuning rows leave them out.
    """
    in_distribution: Sequence[Array] = ()
    """For each test fold, rows of the groups or the period that it knows, which it was spared."""

    @property
    def is_apart(self) -> bool:
        return self.test is not self.tuning

    def linear_predictions(self) -> Array | None:
        """The linear baseline's, for the test rows. None if the model is itself linear."""
        lines = [each.linear for each in self.test if each.linear is not None]
        return in_row_order(self.test, lines) if lines else None


def score_training(
    plan: Plan, whole: Problem, trained: TrainingResult, held: HeldOut, predictions: Predictions
) -> Steps[Scores]:
    """predictions are the test folds', for the held-out rows."""
    target, results, network = trained.kept.predictor.target, trained.test, plan.recipe.network
    criterion = usual_criterion(target)
    if network and criterion == "rmse" and network.loss != "mse":
        criterion = "mae"
    baselines = constant_baselines(results, target, plan.actual)
    linear = trained.linear_predictions()
    baselines["linear"] = predicted_of(predictions) if linear is None else linear
    losses, positive = trained.kept.losses, plan.positive
    scores = score(
        target, predictions, held.actual, baselines, held.clusters, losses, criterion, positive
    )
    if isinstance(target, Classification):
        # A class that is common in one fold's test rows is for that reason rarer in its others.
        share = float(np.bincount(held.actual).max() / len(held.actual))
        commonest = replace(scores.baselines["commonest"], accuracy=share)
        scores = replace(scores, baselines={**scores.baselines, "commonest": commonest})
    if trained.in_distribution:
        predicted = yield from predicted_by(results, whole, trained.in_distribution)
        easier = measure(target, predicted, whole.actual[np.concatenate(trained.in_distribution)])
        scores = replace(scores, easier=easier)
    if plan.split.kind == "time":
        time = plan.table[plan.split.columns[0]]
        drift = yield from measure_drift(whole, target, results, time, plan.rows)
        scores = replace(scores, drift=drift)
    return scores


def evaluation_sets(plan: Plan, problem: Problem, trained: TrainingResult) -> list[EvaluationSet]:
    """Where importance is measured: on the test rows, or without any on the kept model's own."""
    if not trained.test:
        rows, predictor = problem.sample(_MOST_SEEN_ROWS), trained.kept.predictor
        return [EvaluationSet(predictor, problem.cells[:, rows], problem.actual[rows], rows)]
    tested, sets = np.sort(rows_of(trained.test)), []
    clusters = tested if (found := plan.splitter.clusters(tested)) is None else found
    for each in trained.test:
        own = clusters[np.searchsorted(tested, each.rows)]
        sets.append(EvaluationSet(each.predictor, each.cells, plan.actual[each.rows], own))
    return sets
