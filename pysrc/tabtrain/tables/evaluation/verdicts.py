"""Significance tests: whether one set of predictions is clearly better than another.

The main one is a one-sided paired t-test of each row's loss, with cluster-robust standard errors.
"""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.intervals import margin_of_mean
from tabtrain.stats.metrics import log_losses
from tabtrain.stats.targets import Regression, Target

Verdict = Literal["better", "no clear difference", "worse"]
# A field of Metrics: the error that a model minimises. Only version 1 files have "accuracy".
Criterion = Literal["rmse", "log_rmse", "mae", "log_loss", "accuracy"]
# A verdict points one way, so 95% confidence takes this much of a two-sided interval's margin.
_ONE_SIDED = 0.84


def log_residuals(target: Regression, predicted: Array, actual: Array) -> Array:
    """Errors on the logarithmic scale of a target that is learned on one."""
    least = 0 if target.offset else actual[actual > 0].min(initial=1e100) / 10
    logs = [target.scaled(np.maximum(each, least)) for each in (predicted, actual)]
    return np.asarray((logs[0] - target.smearing - logs[1]) * target.scale)


def _gains(
    target: Target, criterion: Criterion, own: Array, other: Array, actual: Array
) -> tuple[Array, Array]:
    """How much less each row's loss is under `own`, and the part of that which is noise."""
    if not isinstance(target, Regression):
        gains = log_losses(other, actual) - log_losses(own, actual)
        expected = own * np.log(np.maximum(own, 1e-15) / np.maximum(other, 1e-15))
        return gains, gains - expected.sum(axis=1)
    if criterion == "log_rmse":
        theirs = log_residuals(replace(target, smearing=0.0), other, actual)
        residuals = np.array([log_residuals(target, own, actual), theirs])
    else:
        residuals = np.array([own / 2 - actual / 2, other / 2 - actual / 2])
        residuals[np.abs(residuals) < 1e-12 * np.abs(actual).max()] = 0  # rounding is no difference
    mine, theirs = residuals / (np.abs(residuals).max() or 1)
    if criterion == "mae":
        return np.abs(theirs) - np.abs(mine), np.abs(theirs) - np.abs(mine)
    return np.square(theirs) - np.square(mine), 2 * mine * (theirs - mine)


def likelihood_ratio_test(own: Array, shares: Array, actual: Array, clusters: Array | None) -> bool:
    """Whether probabilities make the classes 20 times as likely as their mere shares do.

    If the inputs told nothing, that would happen at most one time in 20. Unlike a paired test, this
    is not thrown by one confident mistake among a few rows.
    """
    gains = log_losses(shares, actual) - log_losses(own, actual)
    by_cluster = gains if clusters is None else gains / np.bincount(clusters)[clusters]
    return bool(gains.sum() > 0 and by_cluster.sum() > math.log(20))


def clearly_above_zero(values: Array, clusters: Array | None) -> bool:
    margin = margin_of_mean(values, clusters)
    return margin is not None and float(values.mean()) > _ONE_SIDED * margin + 1e-9


def paired_test(
    target: Target,
    criterion: Criterion,
    own: Array,
    other: Array,
    actual: Array,
    clusters: Array | None,
) -> Verdict:
    """own and other are numbers, or probabilities of shape (rows, classes).

    That a model gains more on unusual rows than on usual ones is no reason to doubt it, so only
    the noise in the target counts against a gain. A small table needs that to show a real signal.
    """
    gains, noise = _gains(target, criterion, own, other, actual)
    margins = [margin_of_mean(each, clusters) for each in (gains, noise)]
    if margins[0] is None or margins[1] is None or len(gains) < 4:
        return "no clear difference"
    if gains.mean() > _ONE_SIDED * min(margins[0], margins[1]) + 1e-9:
        return "better"
    return "worse" if gains.mean() < -_ONE_SIDED * margins[0] - 1e-9 else "no clear difference"
