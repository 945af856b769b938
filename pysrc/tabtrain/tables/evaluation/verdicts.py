"""Whether one set of predictions is clearly better than another, on the same rows."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.evaluation.uncertainty import margin_of_mean
from tabtrain.tables.predicting.tasks import Regression, Target

Verdict = Literal["better", "no clear difference", "worse"]
# A field of Metrics: the error that a model minimises. Only version 1 files have "accuracy".
Criterion = Literal["rmse", "log_rmse", "mae", "log_loss", "accuracy"]
# A verdict points one way, so 95% confidence takes this much of a two-sided interval's margin.
_ONE_SIDED = 0.84


def log_losses(probabilities: Array, actual: Array) -> Array:
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(actual)), actual], 1e-15)))


def log_misses(target: Regression, predicted: Array, actual: Array) -> Array:
    """Errors on the logarithmic scale of a target that is learned on one."""
    least = 0 if target.offset else actual[actual > 0].min(initial=1e100) / 10
    logs = [target.scaled(np.maximum(each, least)) for each in (predicted, actual)]
    return np.asarray((logs[0] - target.lift - logs[1]) * target.scale)


def _gains(
    target: Target, criterion: Criterion, own: Array, other: Array, actual: Array
) -> tuple[Array, Array]:
    """How much less each row's loss is under `own`, and the part of that which is luck."""
    if not isinstance(target, Regression):
        gains = log_losses(other, actual) - log_losses(own, actual)
        expected = own * np.log(np.maximum(own, 1e-15) / np.maximum(other, 1e-15))
        return gains, gains - expected.sum(axis=1)
    if criterion == "log_rmse":
        plain = replace(target, lift=0.0)
        misses = np.array([log_misses(target, own, actual), log_misses(plain, other, actual)])
    else:
        misses = np.array([own / 2 - actual / 2, other / 2 - actual / 2])
        misses[np.abs(misses) < 1e-12 * np.abs(actual).max()] = 0  # rounding is no difference
    mine, theirs = misses / (np.abs(misses).max() or 1)
    if criterion == "mae":
        return np.abs(theirs) - np.abs(mine), np.abs(theirs) - np.abs(mine)
    return np.square(theirs) - np.square(mine), 2 * mine * (theirs - mine)


def far_likelier(own: Array, shares: Array, actual: Array, groups: Array | None) -> bool:
    """Whether probabilities make the classes 20 times as likely as their mere shares do.

    If the inputs told nothing, that would happen at most one time in 20. Unlike a paired test, this
    is not thrown by one confident mistake among a few rows.
    """
    gains = log_losses(shares, actual) - log_losses(own, actual)
    draws = gains if groups is None else gains / np.bincount(groups)[groups]
    return bool(gains.sum() > 0 and draws.sum() > math.log(20))


def judge(
    target: Target,
    criterion: Criterion,
    own: Array,
    other: Array,
    actual: Array,
    groups: Array | None,
) -> Verdict:
    """own and other are numbers, or probabilities of shape (rows, classes).

    That a model gains more on unusual rows than on usual ones is no reason to doubt it, so only
    the noise in the target counts against a gain. A small table needs that to show a real signal.
    """
    gains, luck = _gains(target, criterion, own, other, actual)
    margins = [margin_of_mean(each, groups) for each in (gains, luck)]
    if margins[0] is None or margins[1] is None or len(gains) < 4:
        return "no clear difference"
    if gains.mean() > _ONE_SIDED * min(margins[0], margins[1]) + 1e-9:
        return "better"
    return "worse" if gains.mean() < -_ONE_SIDED * margins[0] - 1e-9 else "no clear difference"
