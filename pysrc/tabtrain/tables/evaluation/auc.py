"""Ranking quality for two classes: the area under the ROC curve (AUC), and precision at the top.

The AUC's interval is that of DeLong, DeLong and Clarke-Pearson (1988).
"""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.intervals import margin_of_mean


@dataclass(frozen=True)
class Ranking:
    positive: int
    """The position of the class that is looked for."""
    share: float
    """Its share of the rows."""
    interval: tuple[float, ...]
    """The ends of the 95% interval of the AUC."""
    top_rows: int
    top_share: float
    """Its share of that many rows with the highest probabilities."""


def _share_below(values: Array, others: Array) -> Array:
    ordered = np.sort(others)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(ranks / (2 * len(others)))


def auc(probs: Array, is_positive: Array) -> float | None:
    """How often a positive row has a higher probability than another row. Ties count half."""
    if is_positive.all() or not is_positive.any():
        return None
    return float(_share_below(probs[is_positive], probs[~is_positive]).mean())


def rank(probs: Array, actual: Array, positive: int, clusters: Array | None) -> Ranking | None:
    """probs has a column for each class. None if the rows hold only one of them."""
    probs, is_positive = probs[:, positive], actual == positive
    if (area := auc(probs, is_positive)) is None:
        return None
    share = float(is_positive.mean())
    influence = np.empty(len(actual))
    hits, others = probs[is_positive], probs[~is_positive]
    influence[is_positive] = (_share_below(hits, others) - area) / share
    influence[~is_positive] = (1 - _share_below(others, hits) - area) / (1 - share)
    margin = margin_of_mean(influence, clusters)
    # A few rows that all happen to be in order prove little.
    margin = max(1 if margin is None else margin, 1 / min(len(hits), len(others)))
    top = 10 ** int(math.log10(max(len(actual) / 10, 10)))
    top = min(top, len(actual) // 2)
    cut = np.sort(probs)[-top]
    above, tied = is_positive[probs > cut], is_positive[probs == cut]
    found = above.sum() + (top - len(above)) * tied.mean()
    interval = max(area - margin, 0.0), min(area + margin, 1.0)
    return Ranking(positive, share, interval, top, float(found / top))
