"""Train-test splits and cross-validation folds: stratified, grouped, by time, or by both.

They do the work of scikit-learn's StratifiedGroupKFold, TimeSeriesSplit and cross_val_predict.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.steps import Steps, stage, staged

SplitKind = Literal["random", "group", "time"]
# The positions of the training rows, and of those held out.
Fold = tuple[Array, Array]
# Folds by time (forward chaining) leave this share of the rows, the earliest, for training.
_NEVER_HELD = 0.5
# The share of a fold's earlier rows that may be given up, so that its later rows' entities are new.
_MOST_GIVEN_UP = 1 / 3
_TIME_CLUSTERS = 12  # enough for a standard error, yet long enough to be nearly independent


@dataclass(frozen=True)
class Split:
    """How a table was split, as a model remembers it."""

    kind: SplitKind = "random"
    columns: tuple[str, ...] = ()
    """The time column, if it is by time. Then any columns whose values a group's rows share."""
    found: bool = False
    """Whether the table called for it. Otherwise it is the default, or the user's choice."""

    @property
    def groups(self) -> tuple[str, ...]:
        """The columns by which held-out rows share no group with those that trained."""
        return self.columns[self.kind == "time" :]


def _fold(held: Array) -> Fold:
    return np.flatnonzero(~held), np.flatnonzero(held)


def _middles(sizes: Array) -> Array:
    """For groups laid end to end, the number of rows before the middle of each."""
    return np.asarray(np.cumsum(sizes) - sizes / 2)


@dataclass(frozen=True, eq=False)
class _Groups:
    """A splitter's groups in random order, class by class. A row without a key is a group."""

    of_rows: Array
    """Each row's group, as a position in the others."""
    sizes: Array
    classes: Array


@dataclass(frozen=True, eq=False)
class Splitter:
    rows: int
    classes: Array | None = None
    """Each row's class number, to stratify by."""
    keys: Array | None = None
    """Each row's group or time, as a rank. Rows with one key stay together."""
    by_time: bool = False
    column: str | None = None
    """The name of the time column."""
    entities: Array | None = None
    """By time: each row's entity, which no fold both fits and holds out."""

    @property
    def groups(self) -> Array | None:
        """Each row's entity, or set of copies."""
        return self.entities if self.by_time else self.keys

    def clusters(self, rows: Array) -> Array | None:
        """Of some rows, for standard errors: their groups, or else stretches of time."""
        if self.keys is None or not len(rows):
            return None
        if self.groups is not None:
            return np.asarray(self.groups[rows])
        keys = self.keys[rows]
        return np.asarray(np.searchsorted(np.sort(keys), keys) * _TIME_CLUSTERS // len(keys))

    def take(self, rows: Array) -> "Splitter":
        classes, keys, entities = (
            None if each is None else each[rows]
            for each in (self.classes, self.keys, self.entities)
        )
        keys = keys if keys is not None and len(keys) and np.ptp(keys) else None  # one cannot split
        return replace(self, rows=len(rows), classes=classes, keys=keys, entities=entities)

    def hold_out(self, share: float, random: Random) -> Fold:
        """Hold out about this share of the rows, but never all of them, nor all of a class."""
        if not share:
            return _fold(np.zeros(self.rows, bool))
        if self.by_time and self.keys is not None:
            places = self._places(self.keys)
            held = (places >= min(1 - share, places.max())) & (places > places.min())
            return self._of_new_entities(*_fold(held), 0)
        groups = self._shuffled(random)
        rows = np.bincount(groups.classes, groups.sizes)
        before = _middles(groups.sizes) - (np.cumsum(rows) - rows)[groups.classes]
        held = before < self._quotas(rows, share)[groups.classes]
        last_of_class = np.append(np.diff(groups.classes) != 0, True)
        held[last_of_class] = False
        if self.keys is not None and not held.any():
            held[last_of_class.argmin()] = True
        return _fold(held[groups.of_rows])

    def folds(self, count: int, random: Random) -> list[Fold]:
        """Up to this many folds, which between them hold out each row once.

        By time they share out only the later half, and each fits just the rows before its own.
        """
        if self.by_time and self.keys is not None:
            return self._forward_folds(self._places(self.keys), count)
        groups = self._shuffled(random)
        # Dealing the large groups first keeps the folds about even.
        order = np.lexsort((-np.log2(groups.sizes).round(), groups.classes))
        numbers = np.empty(len(order), np.intp)
        numbers[order] = np.arange(len(order)) % count
        numbers = numbers[groups.of_rows]
        return [_fold(numbers == each) for each in range(min(count, len(order)))]

    def _places(self, keys: Array) -> Array:
        """For each row, the share of all rows that come before the middle of its time."""
        return _middles(np.bincount(keys)).take(keys) / self.rows

    def _forward_folds(self, places: Array, count: int) -> list[Fold]:
        numbers = np.floor((places - _NEVER_HELD) / (1 - _NEVER_HELD) * count)
        numbers[places == places.min()] = -1
        return [
            self._of_new_entities(
                np.flatnonzero(numbers < each), np.flatnonzero(numbers == each), each / count
            )
            for each in range(count)
            if (numbers == each).any()
        ]

    def _of_new_entities(self, earlier: Array, later: Array, turn: float) -> Fold:
        """The later rows of some entities, and the earlier rows of the others.

        The entities queue in one order, which each fold enters at its own turn, from 0 to 1.
        """
        if self.entities is None:
            return earlier, later
        groups = Splitter(self.rows, keys=self.entities)._shuffled(Random(0, "entities"))
        count, own = len(groups.sizes), groups.of_rows
        own = (own - int(turn * count)) % count
        candidates = np.unique(own[later])
        costs = np.bincount(own[earlier], minlength=count)[candidates]
        is_taken = (np.cumsum(costs) - costs <= _MOST_GIVEN_UP * len(earlier)) | (costs == 0)
        is_new = np.isin(own, candidates[is_taken])
        train = earlier[~is_new[earlier]]
        return (train, later[is_new[later]]) if len(train) else (earlier, later)

    def _shuffled(self, random: Random) -> _Groups:
        keys = np.arange(self.rows) if self.keys is None else self.keys
        classes = np.zeros(self.rows, np.uint16) if self.classes is None else self.classes
        # One row stands for each group: the first of those of its rarest class.
        priority = np.bincount(classes)[classes] * self.rows + np.arange(self.rows)
        least = np.full(keys.max() + 1, priority.max())
        np.minimum.at(least, keys, priority)
        order = random.permutation(self.rows)
        order = order[(priority == least[keys])[order]]
        order = order[classes[order].astype(np.uint16).argsort(kind="stable")]
        positions = np.empty(len(least), np.intp)
        positions[keys[order]] = np.arange(len(order))
        return _Groups(positions[keys], np.bincount(keys)[keys[order]], classes[order])

    def _quotas(self, rows: Array, share: float) -> Array:
        """How many of each class's rows to hold out."""
        quotas = np.maximum(np.floor(rows * share), rows > 2)
        # What rounding down left over goes to the classes that lost most by it.
        spare = math.ceil(round(self.rows * share, 6)) - int(quotas.sum())
        order = np.argsort(quotas - rows * share, kind="stable")
        quotas[order[(quotas < rows - 1)[order]][: max(spare, 0)]] += 1
        return np.asarray(quotas)


@staged
def out_of_fold(
    predict: Callable[[Array, Array], Steps[Array]], folds: Sequence[Fold], rows: int
) -> Steps[Array]:
    """Out-of-fold predictions. predict(train, held) fits the first rows and predicts the second.

    A row that no fold holds out gets NaN.
    """
    found = None
    for train, held in folds:
        predicted = yield from stage("Testing", 1 / len(folds), predict(train, held))
        if found is None:
            found = np.full((rows, *predicted.shape[1:]), np.nan)
        found[held] = predicted
    assert found is not None
    return found


def held_rows(folds: Sequence[Fold]) -> Array:
    return np.sort(np.concatenate([np.arange(0), *(held for _, held in folds)]))
