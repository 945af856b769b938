"""From the trials of a training run to its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.evaluation.drift import measure_drift
from tabtrain.tables.evaluation.held_out import (
    HeldOut,
    constant_baselines,
    draws,
    in_row_order,
    predicted_by,
)
from tabtrain.tables.evaluation.importance import Unseen
from tabtrain.tables.evaluation.scores import (
    Scores,
    measure,
    predicted_of,
    score,
    usual_criterion,
)
from tabtrain.tables.fitting.problem import Fit, Problem, Trial
from tabtrain.tables.plan import Plan
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.tasks import Classification

_MOST_SEEN_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Fitted:
    kept: Fit
    tuning: Sequence[Trial]
    """Rows of the kept model's problem, from which it gets its ranges and thresholds."""
    test: Sequence[Trial]
    """Rows of the whole problem, which score it. They are the same unless they were set apart.

    Even then, only a hand-set network's tuning rows leave them out.
    """
    familiar: Sequence[Array] = ()
    """For each test trial, rows of the groups or the period that it knows, which it was spared."""

    @property
    def is_apart(self) -> bool:
        return self.test is not self.tuning


def score_fitted(
    plan: Plan, whole: Problem, fitted: Fitted, held: HeldOut, predictions: Predictions
) -> Steps[Scores]:
    """predictions are the test trials', for the held-out rows."""
    target, trials, network = fitted.kept.predictor.target, fitted.test, plan.recipe.network
    criterion = usual_criterion(target)
    if network and criterion == "rmse" and network.loss != "mse":
        criterion = "mae"
    rivals = constant_baselines(trials, target, plan.actual)
    lines = [each.linear for each in trials if each.linear is not None]
    rivals["linear"] = in_row_order(trials, lines) if lines else predicted_of(predictions)
    losses, positive = fitted.kept.losses, plan.positive
    scores = score(
        target, predictions, held.actual, rivals, held.groups, losses, criterion, positive
    )
    if isinstance(target, Classification):
        # A class that is common in one fold's test rows is for that reason rarer in its others.
        share = float(np.bincount(held.actual).max() / len(held.actual))
        commonest = replace(scores.baselines["commonest"], accuracy=share)
        scores = replace(scores, baselines={**scores.baselines, "commonest": commonest})
    if fitted.familiar:
        predicted = yield from predicted_by(trials, whole, fitted.familiar)
        easier = measure(target, predicted, whole.actual[np.concatenate(fitted.familiar)])
        scores = replace(scores, easier=easier)
    if plan.split.kind == "time":
        measuring = measure_drift(
            whole, target, trials, plan.table[plan.split.columns[0]], plan.rows
        )
        scores = replace(scores, drift=(yield from measuring))
    return scores


def unseen_rows(plan: Plan, problem: Problem, fitted: Fitted) -> list[Unseen]:
    """Where importance is measured: on the test rows, or without any on the kept model's own."""
    if not fitted.test:
        rows = problem.sample(_MOST_SEEN_ROWS)
        return [Unseen(fitted.kept.predictor, problem.cells[:, rows], problem.actual[rows], rows)]
    tested = np.sort(np.concatenate([each.rows for each in fitted.test]))
    groups = tested if (found := draws(plan.splitter, tested)) is None else found
    return [
        Unseen(e.predictor, e.cells, plan.actual[e.rows], groups[np.searchsorted(tested, e.rows)])
        for e in fitted.test
    ]
