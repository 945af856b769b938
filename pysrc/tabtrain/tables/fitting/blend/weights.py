"""Blending, or linear stacking (Breiman 1996): each member's weight, from out-of-fold outputs.

The weights add up to 1, and for classes are then scaled together, which is temperature scaling.
"""

import math
from itertools import permutations

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.losses import Loss, SquaredError
from tabtrain.steps import Steps

# How much evidence, in nats, it takes to leave even weights and to change the logits' scale.
_EVEN_PRIOR = 4.0
_UNSCALED_PRIOR = 1.5
_LOGIT_SCALES = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


def blended(outputs: list[Array], weights: Array) -> Array:
    return np.asarray(sum(each * weight for each, weight in zip(outputs, weights, strict=True)))


def blend_weights(loss: Loss, outputs: list[Array], target: Array) -> Steps[Array]:
    """Coordinate descent: moves ever smaller shares between the members while that helps."""
    even = np.full(len(outputs), 1 / len(outputs))

    def neg_log_likelihood(weights: Array) -> float:
        total = float(loss.per_row(blended(outputs, weights), target).sum())
        return loss.neg_log_likelihood(total, len(target))

    weights, least = even, neg_log_likelihood(even)
    for share in np.repeat([1 / 3, 1 / 6, 1 / 12, 1 / 24], 2):
        for giver, taker in permutations(range(len(outputs)), 2):
            if weights[giver] > share - 1e-9:
                candidate = weights.copy()
                candidate[[giver, taker]] += -share, share
                prior = _EVEN_PRIOR * float(np.square(candidate - even).sum())
                value = neg_log_likelihood(candidate) + prior
                if value < least:
                    weights, least = candidate.round(12), value
                yield 0.0
    if isinstance(loss, SquaredError):
        return weights
    values = []
    for scale in _LOGIT_SCALES:
        values.append(neg_log_likelihood(weights * scale) + _UNSCALED_PRIOR * math.log(scale) ** 2)
        yield 1.0
    return np.asarray(weights * _LOGIT_SCALES[values.index(min(values))])
