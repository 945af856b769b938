"""How much each member of the default model counts, judged on rows that it did not fit."""

import math
from itertools import permutations

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.fitting.losses import Loss, SquaredError

# How much evidence, in nats, it takes to leave even weights and to change the logits' scale.
_PULL_TO_EVEN = 4.0
_PULL_TO_UNSCALED = 1.5
_SCALES = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


def blended(outputs: list[Array], weights: Array) -> Array:
    return np.asarray(sum(each * weight for each, weight in zip(outputs, weights, strict=True)))


def blend_weights(loss: Loss, outputs: list[Array], target: Array) -> Steps[Array]:
    """Moves ever smaller shares between the members while that helps."""
    even = np.full(len(outputs), 1 / len(outputs))

    def surprise(weights: Array) -> float:
        total = float(loss.of_rows(blended(outputs, weights), target).sum())
        return loss.nats(total, len(target))

    weights, least = even, surprise(even)
    for share in np.repeat([1 / 3, 1 / 6, 1 / 12, 1 / 24], 2):
        for giver, taker in permutations(range(len(outputs)), 2):
            if weights[giver] > share - 1e-9:
                trial = weights.copy()
                trial[[giver, taker]] += -share, share
                value = surprise(trial) + _PULL_TO_EVEN * float(np.square(trial - even).sum())
                if value < least:
                    weights, least = trial.round(12), value
                yield 0.0
    if isinstance(loss, SquaredError):
        return weights
    values = []
    for scale in _SCALES:
        values.append(surprise(weights * scale) + _PULL_TO_UNSCALED * math.log(scale) ** 2)
        yield 1.0
    return np.asarray(weights * _SCALES[values.index(min(values))])
