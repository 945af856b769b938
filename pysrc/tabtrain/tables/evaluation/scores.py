"""How good a model is on rows that it never saw, and one plain sentence that says so."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.fitting.problem import mean_and_spread, root_mean_square
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.tasks import Classification, Target

Verdict = Literal["better", "no clear difference", "worse"]
_Z = 1.959964


@dataclass(frozen=True)
class Metrics:
    """The first three are for regression, in the target's units. The others are for classes."""

    mae: float | None = None
    rmse: float | None = None
    r2: float | None = None
    accuracy: float | None = None
    log_loss: float | None = None


@dataclass(frozen=True)
class Scores:
    rows: int
    model: Metrics
    baselines: Mapping[str, Metrics]
    """"zero", "mean", "median" and "linear". For classes: "commonest" and "linear"."""
    verdicts: Mapping[str, Verdict]
    """The model against each baseline, by mae or accuracy, at 95% confidence."""
    interval: tuple[float, ...] = ()
    """The ends of the 95% confidence interval of mae or accuracy. Empty for a single row."""
    coverage: float | None = None
    """The share of the rows that lay within their 90% range."""
    confusion: tuple[tuple[int, ...], ...] = ()
    """Counts by actual class, then by predicted class."""
    losses: Mapping[str, float] = field(default_factory=dict)
    """A hand-set network's own loss on the "training", "validation" and "test" rows."""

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


def log_loss(probabilities: Array, actual: Array) -> float:
    return -float(np.log(np.maximum(probabilities[np.arange(len(actual)), actual], 1e-15)).mean())


def measure(target: Target, predicted: Array, actual: Array) -> Metrics:
    errors = row_errors(target, predicted, actual)
    if isinstance(target, Classification):
        return Metrics(accuracy=1 - float(errors.mean()), log_loss=log_loss(predicted, actual))
    rmse = root_mean_square(errors)
    r2 = 1 - min(rmse / mean_and_spread(actual)[1], 1e100) ** 2 if np.ptp(actual) else None
    return Metrics(float(errors.mean()), rmse, r2)


def _mean_interval(values: Array, groups: Array | None) -> tuple[float, ...]:
    """Student's 95% interval. Rows of one group count as one draw."""
    mean = float(values.mean())
    deviations: Array = values - mean
    if groups is not None:
        deviations = np.bincount(groups, deviations)[np.bincount(groups) > 0]
    if (freedom := len(deviations) - 1) < 1:
        return ()
    t = _Z + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3 + 3 / freedom**4
    half = t * root_mean_square(deviations) * len(deviations) / math.sqrt(freedom) / len(values)
    return mean - half, mean + half


def _wilson_interval(share: float, rows: int) -> tuple[float, ...]:
    middle = share + _Z**2 / (2 * rows)
    half = _Z * math.sqrt(share * (1 - share) / rows + (_Z / (2 * rows)) ** 2)
    return tuple((middle + side * half) / (1 + _Z**2 / rows) for side in (-1, 1))


def _verdict(errors: Array, others: Array, groups: Array | None, noise: float) -> Verdict:
    low, high = _mean_interval(errors - others, groups) or (0, 0)
    return "better" if high < -noise else "worse" if low > noise else "no clear difference"


def score(
    target: Target,
    predictions: Predictions,
    actual: Array,
    baselines: Mapping[str, Array],
    groups: Array | None,
    losses: Mapping[str, float],
) -> Scores:
    chances = predictions.probabilities
    predicted = predictions.values if chances is None else chances
    errors = row_errors(target, predicted, actual)
    interval = _mean_interval(errors, groups)
    coverage, confusion = None, []
    if chances is not None:
        classes = chances.shape[1]
        pairs = np.bincount(actual * classes + predictions.values, minlength=classes**2)
        confusion = pairs.reshape(classes, classes).tolist()
        ends = _wilson_interval(1 - float(errors.mean()), len(actual))
        ends += tuple(1 - end for end in interval if groups is not None)
        interval = min(ends), min(max(ends), 1.0)
    elif predictions.low is not None:
        coverage = float(((predictions.low <= actual) & (actual <= predictions.high)).mean())
    noise = 1e-12 * float(np.abs(actual).max())
    return Scores(
        len(actual),
        measure(target, predicted, actual),
        {name: measure(target, each, actual) for name, each in baselines.items()},
        {
            n: _verdict(errors, row_errors(target, e, actual), groups, noise)
            for n, e in baselines.items()
        },
        tuple(max(end, 0.0) for end in interval),
        coverage,
        tuple(map(tuple, confusion)),
        dict(losses),
    )


def _amount(value: float | None) -> str:
    return f"{value:,.0f}" if value and 1000 <= value < 1e15 else f"{value or 0:.3g}"


def _percent(value: float | None) -> str:
    return f"{value or 0:.1%}"


def headline(scores: Scores | None, target: Target) -> str:
    if scores is None:
        return "No rows were held out, so there is no honest measure of how good the model is."
    opening = f"On {scores.rows:,} row{'s' * (scores.rows > 1)} it never saw, the model"
    if isinstance(target, Classification):
        constant, spell = "commonest", _percent
        own, guess, linear = (
            spell(each.accuracy)
            for each in (scores.model, scores.baselines[constant], scores.baselines["linear"])
        )
        claim, guessing = f"gets {target.name} right {own} of the time", "the commonest class"
    else:
        constant, spell = "mean", _amount
        own, guess, linear = (
            spell(each.mae)
            for each in (scores.model, scores.baselines[constant], scores.baselines["linear"])
        )
        claim, guessing = f"is typically off by {own} in {target.name}", "the average"
    interval = f" (95% interval {' to '.join(map(spell, scores.interval))})" * bool(scores.interval)
    sentence = (
        f"{opening} {claim}{interval}, against {guess} for always guessing {guessing} "
        f"and {linear} for a linear model"
    )
    if any(scores.verdicts.get(name, "better") != "better" for name in (constant, "median")):
        return f"{sentence}: not clearly better than a constant guess."
    return f"{sentence}."
