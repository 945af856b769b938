"""Gradient boosting of oblivious trees, on histograms of binned features."""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.tables.fitting.solvers import slope_of_loss
from tabtrain.tables.predicting.learners import Trees
from tabtrain.tables.reading.steps import Steps
from tabtrain.tables.splitting import Fold

# Added to each row's gradient, so that one bincount gives both a bin's count and its sum.
_COUNT = 2.0**17
_MOST_SAMPLED = 30_000  # so that no sum of standardised gradients reaches half of _COUNT
# With more classes, questions are chosen by this many random mixtures of their gradients.
_MOST_DIRECTIONS = 3
# These draw small leaves towards zero.
_PRIOR_ROWS = 3
_PRIOR_CURVATURE = 0.3
# Chance decides between questions whose scores differ by no more than noise would make them.
_JITTER = 10


@dataclass(frozen=True, eq=False)
class Binned:
    codes: Array
    """Of shape (features, rows): how many of the feature's thresholds the value exceeds."""
    thresholds: list[Array]


def bin_features(matrix: Array, most: int) -> Steps[Binned]:
    codes, thresholds = np.empty(matrix.shape[::-1], np.uint8), []
    for at, column in enumerate(matrix.T):
        ordered = np.sort(column[:: len(column) // 20_000 + 1])
        steps = np.flatnonzero(ordered[1:] > ordered[:-1])
        if len(steps) >= most:
            # A value that fills many bins' worth of rows, such as 0, counts as filling only one.
            sizes = np.diff(steps, prepend=-1, append=len(ordered) - 1)
            filled = np.cumsum(np.minimum(sizes, len(ordered) / most))
            wanted = np.searchsorted(filled, np.arange(1, most) * filled[-1] / most)
            steps = np.unique(steps[np.minimum(wanted, len(steps) - 1)])
        thresholds.append((ordered[steps] + ordered[steps + 1]) / 2 if len(steps) else ordered[:1])
        codes[at] = np.searchsorted(thresholds[-1], column)
        yield at / len(codes)
    return Binned(codes, thresholds)


@dataclass(frozen=True)
class Growth:
    trees: int
    depth: int
    rate: float
    sample_rows: int
    """How many rows choose each tree's questions. All rows set its leaves."""
    sample_features: int


def plan_growth(rows: int, binned: Binned, outputs: int, nanoseconds: float) -> Growth:
    """As many trees as the browser can grow in that time. Fewer trees take longer steps."""
    features = len(binned.thresholds)
    bins = sum(map(len, binned.thresholds)) / features + 1
    depth = 4 if rows < 400 else 5 if rows < 2000 else 6 if rows < 30_000 else 7
    sample_features = features if features <= 3 else min(math.ceil(features * 0.6), 100)
    sample_rows = min(int(rows * 0.7), _MOST_SAMPLED, 100_000 // sample_features)
    directions = min(outputs, _MOST_DIRECTIONS)
    per_cell = 5 + 3 * directions + (depth - 1) * (0.6 + directions)
    histograms = sample_rows * (sample_features * per_cell + 5 * depth)
    scoring = 2**depth * sample_features * bins * (7 + 7 * directions)
    leaves = rows * (15 + 2 * depth + 22 * outputs)
    cost = histograms + scoring + leaves + 90_000 * depth + 15_000 * outputs
    most = min(1500, 400_000 // 2**depth // outputs)  # which bounds the model file
    trees = max(min(int(nanoseconds / cost), most), 20)
    return Growth(trees, depth, min(max(60 / trees, 0.05), 0.35), sample_rows, sample_features)


class Booster:
    """Fits the rows of one fold, and keeps outputs for those that it holds out."""

    def __init__(
        self,
        binned: Binned,
        target: Array,
        fold: Fold,
        start: Array,
        growth: Growth,
        random: Random,
    ) -> None:
        self._growth, self._random, self._start = growth, random, start
        self._thresholds = binned.thresholds
        self._bins = np.array([len(each) + 1 for each in binned.thresholds], np.intp)
        self._fitted = len(fold[0])
        order = np.concatenate(fold)
        self._codes, self._target = binned.codes.take(order, axis=1), target[order]
        self._outputs = np.tile(start.astype(np.float32), (len(order), 1))
        self._questions: list[list[tuple[int, int]]] = []
        self._leaves: list[Array] = []
        self.gains = np.zeros(len(self._bins))

    @property
    def held_outputs(self) -> Array:
        return self._outputs[self._fitted :].copy()

    def grow(self) -> None:
        """Add one tree."""
        fitted, growth = self._fitted, self._growth
        target = self._target[:fitted]
        slope = slope_of_loss(self._outputs[:fitted], target)
        questions = self._choose_questions(slope)
        small = np.zeros(len(self._target), np.uint8)
        for feature, code in questions:
            small += small
            small += (self._codes[feature] > code).view(np.uint8)
        leaf, size = small.astype(np.intp), 1 << growth.depth
        values = np.empty((size, slope.shape[1]), np.float32)
        for output, column in enumerate(slope.T):
            curvature: Array
            if target.dtype.kind == "f":
                curvature = np.bincount(leaf[:fitted], minlength=size) + _PRIOR_ROWS
            else:
                miss = np.abs(column)
                curvature = np.bincount(leaf[:fitted], miss - miss * miss, size) + _PRIOR_CURVATURE
            values[:, output] = np.bincount(leaf[:fitted], column, size) / curvature
        if target.dtype.kind != "f":
            values.clip(-5, 5, out=values)  # a confident mistake has a slope but no curvature
        values *= -growth.rate
        self._outputs += values.take(leaf, axis=0)
        self._questions.append(questions)
        self._leaves.append(values)

    def _sample(self, slope: Array) -> tuple[Array, Array, Array]:
        """Random rows and features, and those rows' gradients in a few directions."""
        random, growth = self._random, self._growth
        rows = np.flatnonzero(random.bits(len(slope)) < 2**32 * growth.sample_rows / len(slope))
        rows = rows if len(rows) > 1 else np.arange(min(len(slope), _MOST_SAMPLED))
        features = random.permutation(len(self._bins))[: growth.sample_features]
        gradients = slope.take(rows, axis=0).astype(np.float64)
        if slope.shape[1] > _MOST_DIRECTIONS:
            gradients = gradients @ random.normal((slope.shape[1], _MOST_DIRECTIONS))
        return rows, features, gradients.T

    def _choose_questions(self, slope: Array) -> list[tuple[int, int]]:
        """Level by level, the feature and bin that best split all the leaves so far at once."""
        rows, features, gradients = self._sample(slope)
        size = float(np.sqrt(np.vdot(gradients, gradients) / len(rows))) + 1e-30
        gradients = gradients / size
        gradients[0] += _COUNT
        bins = self._bins[features]
        ends = np.cumsum(bins)
        starts, width = ends - bins, int(ends[-1])
        owner = np.repeat(np.arange(len(features)), bins)
        codes = self._codes.take(features, axis=0).take(rows, axis=1)
        places = np.ascontiguousarray(codes.T) + starts

        def left_sums(places: Array, gradients: Array, leaves: int) -> Array:
            """Of shape (1 + directions, leaves, bins): counts and sums up to each bin."""
            sums = np.empty((1 + len(gradients), leaves, width))
            for at, each in enumerate(gradients, 1):
                weights = each.repeat(len(features))
                sums[at] = np.bincount(places.ravel(), weights, leaves * width).reshape(leaves, -1)
            # Each feature's bins add up to the leaf's total. Taking that away restarts the sum.
            sums[1:, :, starts[1:]] -= sums[1:, :, : bins[0]].sum(axis=2, keepdims=True)
            np.cumsum(sums[1:], axis=2, out=sums[1:])
            np.rint(sums[1] / _COUNT, out=sums[0])
            sums[1] -= sums[0] * _COUNT
            return sums.astype(np.float32)

        left = left_sums(places, gradients, 1)
        leaf = np.zeros(len(rows), np.intp)
        questions: list[tuple[int, int]] = []
        noise = self._random.uniform((self._growth.depth, len(features)), 0, _JITTER)
        while True:
            right = left[:, :, -1:] - left
            scores = (_explained(left) + _explained(right)).sum(axis=0)
            best = int((scores + noise[len(questions)].take(owner)).argmax())
            at = owner[best]
            code = min(best - starts[at], bins[at] - 2)
            questions.append((int(features[at]), int(code)))
            self.gains[features[at]] += max(scores[best] - scores[-1], 0) * size**2
            if len(questions) == self._growth.depth:
                return questions
            # Only the smaller side is counted again. The other is what remains.
            moving = codes[at] > code
            moved = np.flatnonzero(moving if 2 * np.count_nonzero(moving) < len(rows) else ~moving)
            leaves, their_leaf = left.shape[1], leaf.take(moved)
            their_places = places.take(moved, axis=0)
            their_places += (their_leaf * width)[:, None]
            theirs = left_sums(their_places, gradients.take(moved, axis=1), leaves)
            left = np.concatenate([left - theirs, theirs], axis=1)
            leaf[moved] = their_leaf + leaves

    def trees(self, count: int) -> Trees:
        """The first trees."""
        asked = self._questions[:count]
        feature = np.array([[at for at, _ in tree] for tree in asked], np.int32)
        threshold = np.array([[self._thresholds[at][code] for at, code in tree] for tree in asked])
        leaves = np.array(self._leaves[:count])
        leaves[0] += self._start
        return Trees(feature.T.copy(), threshold.T.astype(np.float32, order="C"), leaves)


def _explained(sums: Array) -> Array:
    """How much of the squared gradient one leaf value would remove."""
    squares: Array = sums[1] * sums[1]
    for each in sums[2:]:
        squares += each * each
    squares /= sums[0] + _PRIOR_ROWS
    return squares
