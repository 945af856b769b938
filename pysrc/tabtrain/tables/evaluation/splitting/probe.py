"""A quick model that shows whether whole groups, or the latest rows, are harder than random rows.

A small ridge regression is tested on the harder split. If its errors on a held-out row can be told
from its errors on that row's group mates or neighbours in time, then a model that had trained on
those, as a random split allows, would seem better than it is.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.matmul import matmul
from tabtrain.core.randomness import Random
from tabtrain.steps import Steps, within
from tabtrain.tables.evaluation.splits import Fold, Splitter
from tabtrain.tables.fitting.problem import mean_and_spread
from tabtrain.tables.table import Column

_ROWS = 3000
_GROUPS = 600
_MOST_FEATURES = 90
_PENALTIES = (0.1, 10, 1000)
_NEIGHBOURS = (3, 12, 48)  # on each side
# To be clearly harder, a split must raise the error by this factor, with this many standard errors
# of evidence. Each pair of rows counts twice in that evidence, so it is about 98% sure.
_HARDER = 1.1
_EVIDENCE = 3.0
_NOISIER = 1.2
_EXACT = 0.03  # errors below this are the probe's own, in a table that a formula fits


def _standard(values: Array) -> Array:
    """With the extremes pulled in, and 0 for empty cells."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return np.zeros(len(values))
    trim = len(ordered) // 200
    values = values.clip(ordered[trim], ordered[-1 - trim])
    center, scale = mean_and_spread(values[~np.isnan(values)])
    return np.asarray(np.nan_to_num(values / scale - center / scale))


def _marks(codes: Array, most: int) -> Array:
    """A row of 0s and 1s for each of the commonest codes."""
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[:most]
    return np.asarray(codes == common[counts[common] > 0, None], float)


def _cycles(days: Array) -> Array:
    """The hour, weekday and month, each only if it comes round often enough to be learned."""
    days = np.nan_to_num(days, nan=np.nanmin(days, initial=np.inf, where=~np.isnan(days)))
    days = np.nan_to_num(days, posinf=0)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12
    parts = ((days % 1 * 24, 4), (days % 7, 28), (months, 700))
    marks = [_marks(part.astype(np.intp), 24) for part, span in parts if np.ptp(days) >= span]
    return np.vstack([np.empty((0, len(days))), *(each for each in marks if len(each) > 1)])


def _column_features(column: Column, rows: Array, signals: Array, time: Column | None) -> Array:
    values = column.values.take(rows)
    if column.levels:
        codes = values + 1
        counts = np.bincount(codes)
        if time is not None and 12 < np.count_nonzero(counts) <= len(rows) / 8:
            return np.array([(np.bincount(codes, e) / (counts + 1))[codes] for e in signals.T])
        return _marks(codes, 12)
    if column is time:
        return _cycles(values) if column.kind == "date" else np.empty((0, len(rows)))
    line = _standard(values)
    bends = [np.maximum(line - knot, 0) for knot in (-0.8, 0, 0.8)]
    return np.array([line, *bends] if len(rows) > 60 else [line])


def _features(
    inputs: Sequence[Column], rows: Array, signals: Array, time: Column | None
) -> Steps[Array]:
    """Of shape (rows, features): those of the columns that say most about the target."""
    found = []
    for column in inputs:
        block = _column_features(column, rows, signals, time)
        block = block[np.ptp(block, axis=1) > 0]
        block -= block.mean(axis=1, keepdims=True)
        block /= block.std(axis=1, keepdims=True)
        if len(block):
            found.append((float(np.abs(block @ signals).max()), block))
            found = sorted(found, key=lambda pair: -pair[0])[:_MOST_FEATURES]
        yield 0.0
    blocks = [block for _, block in found]
    products = [first[:1] * second[:1] for first, second in combinations(blocks[:5], 2)]
    features = np.vstack([np.ones((1, len(rows))), *blocks[:10], *products, *blocks[10:]])
    return features[: min(_MOST_FEATURES, len(rows) // 3)].T.astype(np.float32)


def _inverse(gram: Array, penalty: float) -> Array:
    penalties = np.full(len(gram), penalty)
    penalties[0] = 0.1  # the constant
    return np.linalg.inv(gram + np.diag(penalties))


def _held_errors(features: Array, signals: Array, folds: list[Fold]) -> Steps[Array]:
    """Errors on the held-out rows, under the penalty that suits them. Other rows get 0."""
    errors = np.zeros((len(_PENALTIES), *signals.shape))
    for fitted, held in folds:
        known = features[fitted]
        gram = matmul(known.T, known).astype(np.float64)
        moments = matmul(known.T, signals[fitted].astype(np.float32))
        for at, penalty in enumerate(_PENALTIES):
            errors[at, held] = signals[held] - features[held] @ (_inverse(gram, penalty) @ moments)
            yield 0.0
    return np.asarray(errors[np.square(errors).sum(axis=(1, 2)).argmin()])


def _from_other_rows(features: Array, values: Array, penalty: float) -> Array:
    """Each row's value as a ridge regression of all the other rows predicts it."""
    inverse = _inverse(matmul(features.T, features).astype(np.float64), penalty)
    spread = matmul(features, inverse.astype(np.float32))
    leverage = np.minimum((spread * features).sum(axis=1, keepdims=True), 0.99)
    return np.asarray((spread @ (features.T @ values) - leverage * values) / (1 - leverage))


class Probe:
    """Each method gives how many times harder than a random split its own is, or 1 if not clearly.

    actual holds numbers, or class numbers if `has_classes`.
    """

    def __init__(
        self, inputs: Sequence[Column], rows: Array, actual: Array, has_classes: bool
    ) -> None:
        self._inputs, self._rows, self._actual = inputs, rows, actual
        self._has_classes = has_classes

    def whole_groups(self, keys: Array, identifier: Column | None) -> Steps[float]:
        random = Random(0, "probe")
        chosen = np.flatnonzero(random.permutation(keys.max() + 1)[keys] < _GROUPS)
        chosen = chosen[random.permutation(len(chosen))[:_ROWS]]
        keys, signals = keys[chosen], self._signals(chosen)
        inputs = [each for each in self._inputs if each is not identifier]
        features = yield from _features(inputs, self._rows[chosen], signals, None)
        folds = Splitter(len(chosen), keys=keys).folds(5, random)
        errors = yield from _held_errors(features, signals, folds)
        sums = np.column_stack([np.bincount(keys, each) for each in errors.T])
        mates = (sums[keys] - errors) / (np.bincount(keys)[keys, None] - 0.5)
        return self._gain(errors, mates)

    def latest_rows(self, keys: Array, time: Column) -> Steps[float]:
        random = Random(0, "probe")
        chosen = random.permutation(len(keys))[:_ROWS]
        chosen = chosen[np.argsort(keys[chosen], kind="stable")]
        keys, signals = keys[chosen], self._signals(chosen)
        features = yield from _features(self._inputs, self._rows[chosen], signals, time)
        folds = Splitter(len(chosen), keys=keys, by_time=True).folds(4, random)
        if not folds:
            return 1.0
        errors = yield from within(_held_errors(features, signals, folds), 0, 0)
        # Local regressions notice when the effect of an input changes.
        hints = [np.vstack([_from_other_rows(features[h], errors[h], 30) for _, h in folds])]
        errors = errors[folds[0][1][0] :]
        totals = np.vstack([np.zeros(errors.shape[1]), errors.cumsum(axis=0)])
        for reach in _NEIGHBOURS:
            start = np.maximum(np.arange(len(errors)) - reach, 0)
            end = np.minimum(np.arange(len(errors)) + reach + 1, len(errors))
            hints.append((totals[end] - totals[start] - errors) / (end - start)[:, None])
        yield 1.0
        noisier = self._rise(signals - _from_other_rows(features, signals, 10))
        return max(noisier, *(self._gain(errors, each) for each in hints))

    def _signals(self, chosen: Array) -> Array:
        """The target as a few centred columns of numbers."""
        actual = self._actual[chosen]
        signals = _marks(actual, 5) if self._has_classes else _standard(actual)[None]
        return np.asarray(signals.T - signals.mean(axis=1))

    def _losses(self, errors: Array) -> Array:
        losses = np.square(errors) if self._has_classes else np.abs(errors)
        return np.asarray(losses.sum(axis=1))

    def _gain(self, errors: Array, hints: Array) -> float:
        """By what factor the errors shrink when corrected by hints from other rows."""
        agreement = (errors * hints).sum(axis=1)
        is_exact = np.abs(errors).mean() < _EXACT
        if is_exact or agreement.sum() <= _EVIDENCE * np.sqrt(np.square(agreement).sum()):
            return 1.0
        corrected = errors - hints * agreement.sum() / np.square(hints).sum()
        factor = float(self._losses(errors).sum() / (self._losses(corrected).sum() + 1e-9))
        return factor if factor > _HARDER else 1.0

    def _rise(self, errors: Array) -> float:
        """By what factor the latest quarter's errors exceed the usual, though all are near rows."""
        losses = self._losses(errors)
        latest = losses[-len(losses) // 4 :]
        noise = max(latest.std(), losses.std()) / np.sqrt(len(latest))
        if latest.mean() - losses.mean() <= _EVIDENCE * noise or losses.mean() < _EXACT:
            return 1.0
        factor = float(latest.mean() / losses.mean())
        return factor if factor > _NOISIER else 1.0
