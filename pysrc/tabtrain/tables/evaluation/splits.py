"""Which rows train and which are held out: at random, by class, by group or by time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random

# The positions of the rows to fit, and of those held out.
Fold = tuple[Array, Array]


def _fold(held: Array) -> Fold:
    return np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True, eq=False)
class Splitter:
    rows: int
    classes: Array | None = None
    """Each row's class number, to stratify by."""
    keys: Array | None = None
    """Each row's group or time, as a rank. Rows with one key stay together."""
    by_time: bool = False

    def take(self, rows: Array) -> "Splitter":
        classes, keys = (None if each is None else each[rows] for each in (self.classes, self.keys))
        keys = keys if keys is not None and len(keys) and np.ptp(keys) else None  # one cannot split
        return replace(self, rows=len(rows), classes=classes, keys=keys)

    def _places(self, keys: Array, random: Random) -> Array:
        """For each row, the share of rows before the middle of its group, in time or shuffled."""
        sizes = np.bincount(keys)
        order = np.arange(len(sizes)) if self.by_time else random.permutation(len(sizes))
        places = np.empty(len(sizes))
        places[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / self.rows
        return places.take(keys)

    def _shuffled(self, random: Random) -> Array:
        """The rows in random order, class by class."""
        order = random.permutation(self.rows)
        if self.classes is None:
            return order
        return order.take(self.classes.take(order).astype(np.uint16).argsort(kind="stable"))

    def hold_out(self, share: float, random: Random) -> Fold:
        """Hold out about this share of the rows, but never all of them, nor all of a class."""
        held = np.zeros(self.rows, bool)
        if not share:
            return _fold(held)
        if self.keys is not None:
            places = self._places(self.keys, random)
            return _fold((places >= min(1 - share, places.max())) & (places > places.min()))
        sizes = np.array([self.rows]) if self.classes is None else np.bincount(self.classes)
        counts = np.maximum(np.floor(sizes * share), sizes > 2).astype(np.intp)
        # What rounding down left over goes to the classes that lost most by it.
        spare = math.ceil(round(self.rows * share, 6)) - int(counts.sum())
        order = np.argsort(counts - sizes * share, kind="stable")
        counts[order[(counts < sizes - 1)[order]][: max(spare, 0)]] += 1
        ends = np.repeat(np.cumsum(sizes) - sizes + counts, sizes)
        held[self._shuffled(random)] = np.arange(self.rows) < ends
        return _fold(held)

    def folds(self, count: int, random: Random) -> list[Fold]:
        """Up to this many folds, which between them hold out each row once."""
        if self.keys is not None:
            numbers = (self._places(self.keys, random) * count).astype(np.intp)
        else:
            numbers = np.empty(self.rows, np.intp)
            numbers[self._shuffled(random)] = np.arange(self.rows) % count
        return [_fold(numbers == each) for each in np.flatnonzero(np.bincount(numbers))]
