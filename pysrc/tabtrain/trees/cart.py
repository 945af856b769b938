"""A classification tree, split best-first by Gini impurity: CART (Breiman and others 1984)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError


@dataclass(eq=False)
class Node:
    value: float  # what it answers, as a leaf
    feature: int = 0
    threshold: float = 0.0
    children: tuple["Node", ...] = ()  # for values up to the threshold, and above it

    def predict(self, points: Array) -> Array:
        values = np.full(len(points), self.value)
        if self.children:
            is_above = points[:, self.feature] > self.threshold
            for child, rows in zip(self.children, (~is_above, is_above), strict=True):
                values[rows] = child.predict(points[rows])
        return values


def checked(points: ArrayLike, classes: ArrayLike) -> tuple[Array, Array]:
    x, y = np.asarray(points, np.float64), np.asarray(classes)
    if x.ndim != 2 or y.shape != x.shape[:1] or not x.size or not np.isfinite(x).all():
        raise TabtrainError("Expected rows of finite numbers, and a class for each row.")
    if not np.isin(y, (0, 1)).all():
        raise TabtrainError("Expected the classes 0 and 1. tabtrain.train takes any others.")
    return x, y.astype(np.intp)


class _Split(NamedTuple):
    gain: float
    feature: int
    threshold: float
    leaf: Node
    rows: Array


class DecisionTree:
    """One leaf at first. Each `grow` splits the leaf that gains most."""

    def __init__(self, points: ArrayLike, classes: ArrayLike) -> None:
        self._points, self._classes = checked(points, classes)
        self._candidates: list[_Split] = []
        self.root = self._leaf(np.arange(len(self._classes)))

    def _leaf(self, rows: Array) -> Node:
        leaf = Node(float(self._classes[rows].mean()))
        if not 0 < leaf.value < 1:
            return leaf
        order = self._points[rows].argsort(axis=0, kind="stable")
        values = np.take_along_axis(self._points[rows], order, axis=0)
        below = np.arange(1, len(rows))[:, None]
        excess = self._classes[rows][order].cumsum(axis=0)[:-1] - leaf.value * below
        # With two classes, the fall in Gini impurity is in proportion to this.
        gains = np.where(values[1:] > values[:-1], excess**2 * (1 / below + 1 / below[::-1]), -1)
        at, feature = divmod(int(gains.argmax()), gains.shape[1])
        if gains[at, feature] >= 0:
            threshold = float(values[at : at + 2, feature].mean())
            self._candidates.append(_Split(gains[at, feature], feature, threshold, leaf, rows))
        return leaf

    def grow(self) -> bool:
        """False once no leaf can be split."""
        if not self._candidates:
            return False
        gains = [each.gain for each in self._candidates]
        _, feature, threshold, leaf, rows = self._candidates.pop(gains.index(max(gains)))
        is_above = self._points[rows, feature] > threshold
        leaf.feature, leaf.threshold = feature, threshold
        leaf.children = self._leaf(rows[~is_above]), self._leaf(rows[is_above])
        return True

    def predict(self, points: ArrayLike) -> Array:
        """The probability of class 1."""
        return self.root.predict(np.asarray(points, np.float64))
