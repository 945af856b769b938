"""The table models' gradient boosting, on plain arrays."""

import numpy as np
from numpy.typing import ArrayLike

from tabtrain.core.activations import sigmoid
from tabtrain.core.arrays import Array, require_count
from tabtrain.core.randomness import Random
from tabtrain.errors import TabtrainError
from tabtrain.stats.losses import LogLoss
from tabtrain.steps import finish
from tabtrain.tables.fitting.blend.boosting import Booster, BoostingParams, bin_features
from tabtrain.trees.cart import Node, checked

_BINS = 64
_DEEPEST = 8  # a leaf's number is one byte


class BoostedTrees:
    """No tree at first. Each `grow` adds one, fitted to what the others still get wrong."""

    def __init__(
        self,
        points: ArrayLike,
        classes: ArrayLike,
        depth: int = 2,
        learning_rate: float = 0.2,
        seed: int = 0,
    ) -> None:
        x, y = checked(points, classes)
        if require_count(depth, "depth") > _DEEPEST:
            raise TabtrainError(f"Expected a depth of at most {_DEEPEST}, but got {depth}.")
        params = BoostingParams(1, depth, learning_rate, *x.shape)
        binned = finish(bin_features(x.astype(np.float32), _BINS))
        self._booster = Booster(binned, LogLoss(2), y, params, Random(seed))
        self._start = float(LogLoss(2).constant(y)[0])

    def grow(self) -> bool:
        self._booster.grow()
        return True

    def predict(self, points: ArrayLike) -> Array:
        """The probability of class 1."""
        features, count = np.asarray(points, np.float32).T, len(self._booster.splits)
        if not count:
            return sigmoid.forward(np.full(features.shape[1], self._start))
        return sigmoid.forward(self._booster.trees(count).outputs(features)[:, 0])

    @property
    def root(self) -> Node:
        """Of the latest tree. Its leaves add to the log-odds of class 1."""
        if not (count := len(self._booster.splits)):
            return Node(self._start)
        trees = self._booster.trees(count)
        nodes = [Node(value - self._start * (count == 1)) for value in trees.leaves[-1, :, 0]]
        splits = zip(trees.feature[::-1, -1].tolist(), trees.threshold[::-1, -1], strict=True)
        for feature, threshold in splits:
            pairs = zip(nodes[::2], nodes[1::2], strict=True)
            nodes = [Node(0.0, feature, float(threshold), pair) for pair in pairs]
        return nodes[0]
