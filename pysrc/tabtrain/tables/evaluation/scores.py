"""Metrics on held-out rows, beside those of baselines. All of it works on plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.score_words import Metric
from tabtrain.stats.intervals import mean_interval, proportion_interval, wilson_interval
from tabtrain.stats.metrics import confusion_matrix, log_losses
from tabtrain.stats.moments import mean_and_std, root_mean_square
from tabtrain.stats.targets import RARE, Classification, Target, positive_class
from tabtrain.tables.evaluation.auc import Ranking, auc, rank
from tabtrain.tables.evaluation.verdicts import (
    Criterion,
    Verdict,
    likelihood_ratio_test,
    log_residuals,
    paired_test,
)
from tabtrain.tables.predicting.predictor import Predictions

# For each error, the constant that does best by it.
_BEST_CONSTANTS = {
    "rmse": "mean",
    "log_rmse": "geometric",
    "mae": "median",
    "log_loss": "commonest",
    "accuracy": "commonest",
}


@dataclass(frozen=True)
class Metrics:
    """mae and rmse are in the target's units. accuracy, log_loss and auc are for classes."""

    mae: float | None = None
    rmse: float | None = None
    r2: float | None = None
    accuracy: float | None = None
    log_loss: float | None = None
    auc: float | None = None
    """For two classes."""
    log_rmse: float | None = None
    """For a target that is learned on a logarithmic scale, the RMSE on that scale."""

    def __getitem__(self, metric: Metric) -> float:
        return getattr(self, metric) or 0.0

    @property
    def plainest(self) -> Metric:
        """The one that needs least explaining, of those that were measured."""
        order: tuple[Metric, ...] = "mae", "accuracy", "auc"
        return next((each for each in order if getattr(self, each) is not None), "log_loss")


@dataclass(frozen=True)
class Drift:
    """Distances are from the last time that a model learned from, in the time column's units."""

    in_days: bool
    """Whether that column holds dates."""
    ahead: float
    """How far the test rows reached."""
    interval: tuple[float, ...]
    """Where mae or accuracy lies in nine such periods in ten. Empty if the rows cannot tell."""
    farthest: float
    further: Metrics | None
    """On the rows from half of `farthest` ahead up to it, if enough were but not all."""


@dataclass(frozen=True)
class Scores:
    rows: int
    model: Metrics
    baselines: Mapping[str, Metrics]
    """By the keys of BASELINES. "commonest" gives each class its share as its probability."""
    verdicts: Mapping[str, Verdict]
    """The model against each baseline, by `judged_by`, at 95% confidence."""
    interval: tuple[float, ...] = ()
    """The ends of the 95% confidence interval of mae or accuracy. Empty for a single row."""
    coverage: float | None = None
    """The share of the rows that lay within their 90% range."""
    confusion: tuple[tuple[int, ...], ...] = ()
    """Counts by actual class, then by predicted class."""
    losses: Mapping[str, float] = field(default_factory=dict)
    """A hand-set network's own loss on the "training", "validation" and "test" rows."""
    judged_by: Criterion = "mae"
    ranking: Ranking | None = None
    easier: Metrics | None = None
    """After a split by group or time, the scores on other rows of known groups or times."""
    drift: Drift | None = None
    """After a split by time."""
    is_thresholded: bool = False
    """Whether the model's accuracy follows a threshold, and so cannot stand beside a baseline's."""

    @property
    def best_constant(self) -> str:
        """The baseline that decides whether the model beats a guess."""
        return _BEST_CONSTANTS[self.judged_by]

    @property
    def headline_metric(self) -> Metric:
        """What every interface leads with. Under class imbalance, accuracy says little."""
        is_imbalanced = self.ranking and not RARE <= self.ranking.share <= 1 - RARE
        return "auc" if is_imbalanced else self.model.plainest

    @property
    def beats_a_guess(self) -> bool:
        verdict = self.verdicts[self.best_constant]
        if self.ranking and verdict != "worse":
            # Few cases move log loss so little that a clear ranking can be the only sign.
            low, high = self.ranking.interval
            return verdict == "better" or low - 0.5 > (high - low) / 4
        return verdict == "better"

    @property
    def widening(self) -> float:
        """For classes: how many times as wide clusters make the accuracy's interval."""
        independent = wilson_interval(self.model["accuracy"], self.rows)
        return max(float(np.ptp(self.interval) / np.ptp(independent)), 1.0)

    @property
    def comparable_baselines(self) -> Mapping[str, Metrics]:
        if not self.is_thresholded:
            return self.baselines
        return {name: replace(each, accuracy=None) for name, each in self.baselines.items()}

    def flagged_and_hits(self, positive: int) -> tuple[int, int]:
        return sum(row[positive] for row in self.confusion), self.confusion[positive][positive]

    @property
    def precision(self) -> list[float | None]:
        """For each class, the share of its predictions that were right."""
        return _diagonal_shares(tuple(zip(*self.confusion, strict=True)))

    @property
    def recall(self) -> list[float | None]:
        """For each class, the share of its rows that were found."""
        return _diagonal_shares(self.confusion)


def _diagonal_shares(counts: tuple[tuple[int, ...], ...]) -> list[float | None]:
    return [row[at] / sum(row) if any(row) else None for at, row in enumerate(counts)]


def row_errors(target: Target, predicted: Array, actual: Array) -> Array:
    """Absolute errors, or for probabilities of shape (rows, classes) 1 for each wrong class."""
    if isinstance(target, Classification):
        return np.asarray(target.decide(predicted) != actual, np.float64)
    return np.asarray(np.minimum(np.abs(predicted - actual), 1e200))


def measure(target: Target, predicted: Array, actual: Array) -> Metrics:
    errors = row_errors(target, predicted, actual)
    if isinstance(target, Classification):
        return Metrics(
            accuracy=1 - float(errors.mean()),
            log_loss=float(log_losses(predicted, actual).mean()),
            auc=auc(predicted[:, 1], actual == 1) if len(target.classes) == 2 else None,
        )
    rmse = root_mean_square(errors)
    r2 = 1 - min(rmse / mean_and_std(actual)[1], 1e100) ** 2 if np.ptp(actual) else None
    log_rmse = root_mean_square(log_residuals(target, predicted, actual)) if target.log else None
    return Metrics(float(errors.mean()), rmse, r2, log_rmse=log_rmse)


def constant_guesses(target: Target, known: Array) -> dict[str, Array]:
    """What each constant baseline predicts, having seen these targets: shares, or one number."""
    if isinstance(target, Classification):
        counts = np.maximum(np.bincount(known, minlength=len(target.classes)), 0.5)
        return {"commonest": counts / counts.sum()}
    median = np.partition(known, len(known) // 2)[len(known) // 2]
    guesses = {"zero": 0.0, "mean": known.mean(), "median": median}
    if target.log:
        guesses["geometric"] = target.unscaled(target.scaled(known).mean())
    return {name: np.array(each, np.float64) for name, each in guesses.items()}


def _as_baseline(target: Target) -> Target:
    """A baseline is neither lifted from a median to a mean nor held to the model's threshold."""
    if isinstance(target, Classification):
        return replace(target, threshold=None)
    return replace(target, smearing=0.0)


def usual_criterion(target: Target) -> Criterion:
    if isinstance(target, Classification):
        return "log_loss"
    return "log_rmse" if target.log else "rmse"


def predicted_of(predictions: Predictions) -> Array:
    """The numbers, or the probabilities."""
    return predictions.values if predictions.probabilities is None else predictions.probabilities


def score(
    target: Target,
    predictions: Predictions,
    actual: Array,
    baselines: Mapping[str, Array],
    clusters: Array | None,
    losses: Mapping[str, float],
    criterion: Criterion | None = None,
    positive: int | None = None,
) -> Scores:
    """Rows of one cluster are not independent."""
    predicted, criterion = predicted_of(predictions), criterion or usual_criterion(target)
    errors = row_errors(target, predicted, actual)
    verdicts = {
        name: paired_test(target, criterion, predicted, each, actual, clusters)
        for name, each in baselines.items()
    }
    if "commonest" in baselines and likelihood_ratio_test(
        predicted, baselines["commonest"], actual, clusters
    ):
        verdicts["commonest"] = "better"
    baseline_scores = {
        name: measure(_as_baseline(target), each, actual) for name, each in baselines.items()
    }
    if "commonest" in baseline_scores and baseline_scores["commonest"].auc is not None:
        # The shares differ a little between folds, but rank nothing.
        baseline_scores["commonest"] = replace(baseline_scores["commonest"], auc=0.5)
    coverage, confusion, ranking = None, [], None
    if isinstance(target, Classification):
        classes = len(target.classes)
        confusion = confusion_matrix(actual, predictions.values, classes).tolist()
        interval = proportion_interval(1 - errors, clusters)
        if classes == 2:
            positive = positive_class(target.classes, actual) if positive is None else positive
            ranking = rank(predicted, actual, positive, clusters)
    else:
        interval = tuple(max(end, 0.0) for end in mean_interval(errors, clusters))
        if predictions.low is not None:
            coverage = float(((predictions.low <= actual) & (actual <= predictions.high)).mean())
    return Scores(
        len(actual),
        measure(target, predicted, actual),
        baseline_scores,
        verdicts,
        interval,
        coverage,
        tuple(map(tuple, confusion)),
        dict(losses),
        criterion,
        ranking,
        is_thresholded=isinstance(target, Classification) and target.threshold is not None,
    )
