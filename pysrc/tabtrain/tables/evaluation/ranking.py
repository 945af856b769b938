"""How well a model of two classes puts the rows of one class first."""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.evaluation.uncertainty import margin_of_mean

# Below this share a class is rare, and always guessing the other is right too often to beat.
RARE = 0.2
_YES = ("yes", "y", "true", "t", "1", "positive")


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


def positive_class(classes: tuple[str, ...], actual: Array) -> int:
    """The class that a user most likely looks for: the rare one, or else the one that says yes."""
    first = float((actual == 0).mean())
    says_yes = classes[1].lower() in _YES
    return 0 if first < (RARE if says_yes else 0.4) else 1


def _share_below(values: Array, others: Array) -> Array:
    ordered = np.sort(others)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(ranks / (2 * len(others)))


def auc(chances: Array, is_positive: Array) -> float | None:
    """How often a positive row has a higher chance than another row. Ties count half."""
    if is_positive.all() or not is_positive.any():
        return None
    return float(_share_below(chances[is_positive], chances[~is_positive]).mean())


def rank(chances: Array, actual: Array, positive: int, groups: Array | None) -> Ranking | None:
    """chances has a column for each class. None if the rows hold only one of them."""
    chances, is_positive = chances[:, positive], actual == positive
    if (area := auc(chances, is_positive)) is None:
        return None
    share = float(is_positive.mean())
    # DeLong's method: each row's own pull on the AUC.
    pulls = np.empty(len(actual))
    hits, others = chances[is_positive], chances[~is_positive]
    pulls[is_positive] = (_share_below(hits, others) - area) / share
    pulls[~is_positive] = (1 - _share_below(others, hits) - area) / (1 - share)
    margin = margin_of_mean(pulls, groups)
    # A few rows that all happen to be in order prove little.
    margin = max(1 if margin is None else margin, 1 / min(len(hits), len(others)))
    top = 10 ** int(math.log10(max(len(actual) / 10, 10)))
    top = min(top, len(actual) // 2)
    cut = np.sort(chances)[-top]
    above, tied = is_positive[chances > cut], is_positive[chances == cut]
    found = above.sum() + (top - len(above)) * tied.mean()
    interval = max(area - margin, 0.0), min(area + margin, 1.0)
    return Ranking(positive, share, interval, top, float(found / top))
