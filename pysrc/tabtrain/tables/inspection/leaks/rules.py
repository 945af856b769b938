"""Rules without a formula by which columns decide a target: a lookup, an order or a cut.

Each finder gives the number of rows that break its rule, or None if there is no such rule.
"""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.glm import logistic_newton_step
from tabtrain.tables.inspection.leaks.formulas import typos_allowed

_LEAST_CASES = 5  # rows of the rarer side; chance alone finds a rule for fewer
_LEAST_STEPS = 20  # different values, for an order to be more than chance
_LEAST_CROWD = 7  # rows close to a cut, on each side
_WIDEST_GAP = 8  # times the usual gap between values near the cut
# In standard deviations: the band on each side of a cut, and the part of it where noise shows.
_BAND = 0.4
_BLUR = 0.12
_VALLEY = 0.4  # of the rows within two bands of a cut; an even crowd has half in the inner ones
# Exceptions allowed, as shares of the cases. A column that only renames the target stays suspect
# with more typos than a richer one.
_RENAMING_TYPOS, _LOOKUP_TYPOS = 0.12, 0.02
_NEWTON_STEPS = 24
_TRIMMING_STEPS = (6, 10)  # at these, rows far on the wrong side go: typos keep the boundary soft
_TYPO_LOGIT = 2.5
_MOST_MISSED = 0.25  # of the rarer side, at the first of them


def lookup_exceptions(values: Array, actual: Array, most_values: float) -> int | None:
    """Rows with the same value share their target."""
    _, codes = np.unique(np.nan_to_num(values, nan=np.inf), return_inverse=True)
    if codes.max() + 1 > most_values:
        return None
    _, targets, sizes = np.unique(actual, return_inverse=True, return_counts=True)
    pairs, counts = np.unique(codes * len(sizes) + targets, return_counts=True)
    agreeing = np.zeros(codes.max() + 1, np.intp)
    np.maximum.at(agreeing, pairs // len(sizes), counts)
    exceptions, cases = len(actual) - int(agreeing.sum()), len(actual) - int(sizes.max())
    share = _RENAMING_TYPOS if len(agreeing) <= len(sizes) + 1 else _LOOKUP_TYPOS
    allowed = min(max(len(actual) // 50, 2), share * cases)
    return exceptions if cases >= _LEAST_CASES and exceptions <= allowed else None


def order_exceptions(values: Array, actual: Array) -> int | None:
    """The target never falls as the value rises. Rounding may make either stand still."""
    order = np.lexsort((actual, values))
    values, actual = values[order], actual[order]
    steps = np.diff(values) > 0
    rises = np.count_nonzero(np.diff(np.sort(actual)))
    falls = int(np.count_nonzero(np.diff(actual)[steps] < 0))
    if min(np.count_nonzero(steps), rises) < _LEAST_STEPS:
        return None
    return falls if falls <= min(typos_allowed(len(actual)), min(steps.sum(), rises) / 15) else None


def best_cut(values: Array, is_positive: Array) -> tuple[float, Array]:
    """The value that best parts the positive rows from the others, and the rows it gets wrong."""
    order = np.argsort(values, kind="stable")
    ordered, below = values[order], np.cumsum(is_positive[order])[:-1]
    wrong = below + (np.count_nonzero(~is_positive) - (np.arange(1, len(values)) - below))
    places = np.flatnonzero(np.diff(ordered) > 0)
    if not len(places):
        return float(ordered[0]), is_positive
    at = places[np.minimum(wrong, len(values) - wrong)[places].argmin()]
    cut = float(ordered[at] / 2 + ordered[at + 1] / 2)
    missed = (values > cut) != is_positive
    return cut, missed if missed.mean() < 0.5 else ~missed


def cut_exceptions(values: Array, is_positive: Array, free_weights: int = 0) -> int | None:
    """The positive rows lie on one side of a cut that someone drew through a crowd of rows.

    Kinds that differ by nature leave a valley between them, or else mix where they meet. Each
    weight that was fitted to find the values can hide some mixing, and so needs a larger crowd.
    """
    cases = min(np.count_nonzero(is_positive), np.count_nonzero(~is_positive))
    if cases < _LEAST_CASES:
        return None
    cut, missed = best_cut(values, is_positive)
    distances = (values - cut) / (values.std() or 1)
    # One rounded value may stand on both sides of a cut that was made before the rounding.
    near = values[missed & (np.abs(distances) < _BAND)]
    if len(near) and not np.ptp(near) and 2 < (values == near[0]).sum() < len(values) / 8:
        missed = missed & (values != near[0])
    exceptions = int(missed.sum())
    if exceptions > min(max(len(values) // 50, 2), cases / 10):
        return None
    if missed[np.abs(distances) < _BLUR].sum() > exceptions / 2:
        return None
    counts = np.histogram(distances, _BAND * np.arange(-2, 3))[0]
    low, high = counts[1:3]
    is_valley = low + high < _VALLEY * counts.sum()
    if is_valley or min(low, high) < _LEAST_CROWD * (1 + 2 * free_weights):
        return None
    gaps = np.diff(np.unique(distances[np.abs(distances) <= _BAND]))
    gap = distances[distances > 0].min(initial=_BAND) - distances[distances < 0].max()
    return exceptions if gap < _WIDEST_GAP * (1 + free_weights) * gaps.mean() else None


def separating_weights(columns: Array, is_positive: Array) -> Array | None:
    """By logistic regression, the weighted sum that parts the positive rows, if one nearly does."""
    scales = columns.std(axis=1) + 1e-300
    standard = (columns - columns.mean(axis=1)[:, None]) / scales[:, None]
    design = np.vstack([standard, np.ones(len(is_positive))])
    weights, sample_weights = np.zeros(len(design)), np.ones(len(is_positive))
    cases = min(is_positive.sum(), (~is_positive).sum())
    for step in range(_NEWTON_STEPS):
        if step in _TRIMMING_STEPS:
            logits = weights @ design
            missed = (logits > 0) != is_positive
            if step == _TRIMMING_STEPS[0] and missed.sum() > _MOST_MISSED * cases:
                return None
            sample_weights[missed & (np.abs(logits) > _TYPO_LOGIT)] = 0
        weights = logistic_newton_step(design.T, is_positive, weights, sample_weights, penalty=1e-7)
    return np.asarray(weights[:-1] / scales)
