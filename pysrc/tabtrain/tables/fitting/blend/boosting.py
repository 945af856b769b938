"""Gradient boosting (Friedman 2001) of oblivious trees, on histograms of binned features.

As in CatBoost (Prokhorenkova and others 2018), a tree has one split for each level, chosen with a
little noise, and its leaves take a Newton step. With many classes, splits are chosen on a random
projection of the gradients, as in SketchBoost (Iosipoi and Vakhrushev 2022).
"""

import math
from dataclasses import dataclass

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.stats.losses import Loss
from tabtrain.steps import Steps
from tabtrain.tables.predicting.learners import ObliviousTrees

# Added to each row's gradient, so that one bincount gives both a bin's count and its sum.
_COUNT_OFFSET = 2.0**17
_MOST_SAMPLED = 30_000  # so that no sum of standardised gradients reaches half of that
# With more classes, splits are chosen on this many random projections of their gradients.
_MOST_PROJECTIONS = 3
# A split is scored as if each leaf had this many more rows, so that tiny leaves gain little.
_SCORE_L2 = 3
# Chance decides between splits whose scores differ by no more than noise would make them.
_RANDOM_STRENGTH = 10
# A tree of a wide table chooses among this many features. Of those, _BEST_FEATURES are those that
# have gained most so far, and the others are drawn at random.
_MOST_FEATURES = 100
_BEST_FEATURES = 40
_SCREENED_ROWS = 3000  # enough to rank a wide table's features before the first tree
# The rate rises evenly from this share of its mean, so that a noisy target, which stops early,
# is still reached in many small steps.
_FIRST_RATE = 0.3
_FEW_TREES = 50  # up to this many have one rate throughout
_LEAST_RATE, _MOST_RATE = 0.05, 0.4  # of one tree
_LEAST_MEAN_RATE, _MOST_MEAN_RATE = 0.08, 0.35
_LEAST_TREES, _MOST_TREES = 20, 1000  # between them, as many as the budget allows
_MOST_SAMPLED_CELLS = 70_000  # rows times features, for one tree's splits
_SORTED_ROWS = 20_000  # enough to place the bins
_ROW_SUBSAMPLE, _FEATURE_SUBSAMPLE = 0.7, 0.6  # for each tree's splits: stochastic boosting
_TOTAL_RATE = 60  # what the learning rates add up to, so that fewer trees take longer steps

# What growing a tree costs in the browser, in nanoseconds. There is an estimate for each pass
# that numpy makes below. They only share out a budget, so their ratios matter most.
_NS_COPY_CELL = 2  # `_sample` copies a code, and `_choose_splits` finds its place
_NS_MOVE_CELL = 0.7  # at each level, its place moves to another leaf
_NS_COUNT_CELL = 2.2  # at each level and for each projection, bincount adds it up
_NS_SPLIT_ROW = 2  # at each level, a sampled row goes left or right
_NS_SCORE_BIN = 10  # a leaf's bin is unpacked and scored
_NS_SUM_BIN = 12  # and, for each projection, summed and squared
_NS_PLACE_ROW = 15  # every row finds its leaf, at one more nanosecond for each level
_NS_STEP_ROW = 22  # and, for each output, gives a gradient and takes a step
_NS_LEVEL_CALLS = 90_000  # the overhead of numpy's calls for one level
_NS_OUTPUT_CALLS = 15_000  # and for one output
_MOST_LEAF_VALUES = 400_000  # in one fold's trees, which bounds the model file


@dataclass(frozen=True, eq=False)
class Binned:
    codes: Array
    """Of shape (features, rows): how many of the feature's thresholds the value exceeds."""
    thresholds: list[Array]

    def of(self, matrix: Array) -> Array:
        """The codes of other rows."""
        pairs = zip(self.thresholds, matrix.T, strict=True)
        return np.array([np.searchsorted(*pair) for pair in pairs], np.uint8)


def bin_features(matrix: Array, most: int) -> Steps[Binned]:
    codes, thresholds = np.empty(matrix.shape[::-1], np.uint8), []
    for at, column in enumerate(matrix.T):
        ordered = np.sort(column[:: len(column) // _SORTED_ROWS + 1])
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
class BoostingParams:
    trees: int
    depth: int
    learning_rate: float
    sample_rows: int
    """How many rows choose each tree's splits. All rows set its leaves."""
    sample_features: int

    def learning_rate_at(self, tree: int) -> float:
        if self.trees <= _FEW_TREES:
            return self.learning_rate
        share = _FIRST_RATE + 2 * (1 - _FIRST_RATE) * min(tree / self.trees, 1)
        return min(max(self.learning_rate * share, _LEAST_RATE), _MOST_RATE)


def plan_boosting(rows: int, binned: Binned, outputs: int, nanoseconds: float) -> BoostingParams:
    """As many trees as the browser can grow in that time."""
    features = len(binned.thresholds)
    bins = sum(map(len, binned.thresholds)) / features + 1
    depth = 5 if rows < 400 else 6 if rows < 30_000 else 7
    sample_features = features if features <= 3 else math.ceil(features * _FEATURE_SUBSAMPLE)
    sample_features = min(sample_features, _MOST_FEATURES)
    most_rows = min(_MOST_SAMPLED, _MOST_SAMPLED_CELLS // sample_features)
    sample_rows = min(math.ceil(rows * _ROW_SUBSAMPLE), most_rows)
    projections = min(outputs, _MOST_PROJECTIONS)
    per_cell = _NS_COPY_CELL + depth * (_NS_MOVE_CELL + _NS_COUNT_CELL * projections)
    histograms = sample_rows * (sample_features * per_cell + _NS_SPLIT_ROW * depth)
    scoring = 2**depth * sample_features * bins * (_NS_SCORE_BIN + _NS_SUM_BIN * projections)
    leaves = rows * (_NS_PLACE_ROW + depth + _NS_STEP_ROW * outputs)
    calls = _NS_LEVEL_CALLS * depth + _NS_OUTPUT_CALLS * outputs
    cost = histograms + scoring + leaves + calls
    most = min(_MOST_TREES, _MOST_LEAF_VALUES // 2**depth // outputs)
    trees = max(min(int(nanoseconds / cost), most), _LEAST_TREES)
    rate = min(max(_TOTAL_RATE / trees, _LEAST_MEAN_RATE), _MOST_MEAN_RATE)
    return BoostingParams(trees, depth, rate, sample_rows, sample_features)


class Booster:
    """Fits the binned rows, and keeps outputs for any others whose codes it is given."""

    def __init__(
        self,
        binned: Binned,
        loss: Loss,
        target: Array,
        params: BoostingParams,
        random: Random,
        held: Array | None = None,
    ) -> None:
        self._loss, self._params, self._random = loss, params, random
        self._start = loss.constant(target)
        self._thresholds = binned.thresholds
        self._bins = np.array([len(each) + 1 for each in binned.thresholds], np.intp)
        self._fitted, order = len(target), random.permutation(len(target))
        self._codes, self._target = binned.codes.take(order, axis=1), target[order]
        if held is not None:
            self._codes = np.hstack([self._codes, held])
        self._outputs = np.tile(self._start.astype(np.float32), (self._codes.shape[1], 1))
        self.splits: list[list[tuple[int, int]]] = []
        self._leaves: list[Array] = []
        self.gains = np.zeros(len(self._bins))
        self._is_wide = len(self._bins) > 2 * _MOST_FEATURES

    def screen(self) -> Steps[None]:
        """Start a wide table's gains with what each feature would gain as the only split."""
        if not self._is_wide:
            return
        rows = min(self._fitted, _SCREENED_ROWS)
        gradients = self._project(self._loss.gradient(self._outputs[:rows], self._target[:rows]))
        for start in range(0, len(self._bins), _MOST_FEATURES):
            some = slice(start, start + _MOST_FEATURES)
            bins, codes = int(self._bins[some].max()), self._codes[some, :rows]
            places = (codes + np.arange(len(codes))[:, None] * bins).ravel()
            sums = [
                np.bincount(places, np.tile(each, len(codes)), len(codes) * bins)
                for each in (np.ones(rows), *gradients)
            ]
            left = np.reshape(sums, (len(sums), -1, bins)).cumsum(axis=2)
            scores = _split_score(left) + _split_score(left[:, :, -1:] - left)
            self.gains[some] = scores.max(axis=1) - scores[:, -1]
            yield 0.0

    @property
    def held_outputs(self) -> Array:
        return self._outputs[self._fitted :].astype(np.float64)

    def grow(self, splits: list[tuple[int, int]] | None = None) -> None:
        """Add one tree. Given another booster's splits, it only finds the leaves."""
        fitted, params, loss = self._fitted, self._params, self._loss
        gradient = loss.gradient(self._outputs[:fitted], self._target)
        splits = splits or self._choose_splits(gradient)
        bits = np.zeros(len(self._outputs), np.uint8)
        for feature, code in splits:
            bits += bits
            bits += (self._codes[feature] > code).view(np.uint8)
        leaf, size = bits.astype(np.intp), 1 << params.depth
        values = np.empty((size, gradient.shape[1]), np.float32)
        for output, column in enumerate(gradient.T):
            hessian = np.bincount(leaf[:fitted], loss.hessian(column), size) + loss.leaf_l2
            values[:, output] = np.bincount(leaf[:fitted], column, size) / hessian
        values.clip(-loss.max_delta_step, loss.max_delta_step, out=values)
        values *= -params.learning_rate_at(len(self._leaves))
        self._outputs += values.take(leaf, axis=0)
        self.splits.append(splits)
        self._leaves.append(values)

    def _sample(self, gradient: Array) -> tuple[Array, Array, Array]:
        """Some features, their codes in some rows, and those rows' gradients in a few projections.

        The rows are a run of the shuffled ones, which is far quicker to copy than a scatter.
        """
        random, params = self._random, self._params
        start = int(random.integers(1, len(gradient))[0])
        end = start + min(params.sample_rows, len(gradient))
        runs = slice(start, min(end, len(gradient))), slice(max(end - len(gradient), 0))
        features = random.permutation(len(self._bins))
        if self._is_wide:
            best = np.argsort(-self.gains, kind="stable")[:_BEST_FEATURES]
            features = np.concatenate([best, features[~np.isin(features, best)]])
        features = features[: params.sample_features]
        codes = np.concatenate([self._codes[features, run] for run in runs], axis=1)
        return features, codes, self._project(np.concatenate([gradient[run] for run in runs]))

    def _project(self, gradient: Array) -> Array:
        gradients = gradient.astype(np.float64).T
        if len(gradients) > _MOST_PROJECTIONS:
            gradients = self._random.normal((_MOST_PROJECTIONS, len(gradients))) @ gradients
        return gradients

    def _choose_splits(self, gradient: Array) -> list[tuple[int, int]]:
        """Level by level, the feature and bin that best split all the leaves so far at once."""
        features, codes, gradients = self._sample(gradient)
        size = math.sqrt(np.square(gradients).sum() / codes.shape[1]) + 1e-30
        gradients /= size
        gradients[0] += _COUNT_OFFSET
        weights = [np.tile(each, len(features)) for each in gradients]
        bins = self._bins[features]
        starts, width = np.cumsum(bins) - bins, int(bins.sum())
        owner = np.repeat(np.arange(len(features)), bins)
        places = codes + starts[:, None]  # in a histogram of shape (leaves, width)

        def left_sums(first: int, leaves: int) -> Array:
            """Of shape (1 + projections, leaves, width): counts and sums up to each bin."""
            sums = np.empty((1 + len(weights), leaves, width))
            for at, each in enumerate(weights, 1):
                histogram = np.bincount(places.ravel(), each, (first + leaves) * width)
                sums[at] = histogram.reshape(-1, width)[first:]
            # Each feature's bins add up to the leaf's total. Taking that away restarts the sum.
            sums[1:, :, starts[1:]] -= sums[1:, :, : bins[0]].sum(axis=2, keepdims=True)
            np.cumsum(sums[1:], axis=2, out=sums[1:])
            np.rint(sums[1] / _COUNT_OFFSET, out=sums[0])
            sums[1] -= sums[0] * _COUNT_OFFSET
            return sums.astype(np.float32)

        left = left_sums(0, 1)
        splits: list[tuple[int, int]] = []
        for noise in self._random.uniform((self._params.depth, len(features)), 0, _RANDOM_STRENGTH):
            scores = (_split_score(left) + _split_score(left[:, :, -1:] - left)).sum(axis=0)
            best = int((scores + noise[owner]).argmax())
            at = owner[best]
            code = int(min(best - starts[at], bins[at] - 2))
            splits.append((int(features[at]), code))
            self.gains[features[at]] += max(scores[best] - scores[-1], 0) * size**2
            if len(splits) < self._params.depth:
                # Rows above the threshold move to new leaves, and subtraction gives the others.
                leaves = left.shape[1]
                places += (codes[at] > code).astype(np.intp) * (leaves * width)
                moved = left_sums(leaves, leaves)
                left = np.concatenate([left - moved, moved], axis=1)
        return splits

    def trees(self, count: int) -> ObliviousTrees:
        """The first trees."""
        splits = self.splits[:count]
        feature = np.array([[at for at, _ in tree] for tree in splits], np.int32)
        threshold = np.array([[self._thresholds[at][code] for at, code in tree] for tree in splits])
        leaves = np.array(self._leaves[:count])
        leaves[0] += self._start
        return ObliviousTrees(feature.T.copy(), threshold.T.astype(np.float32, order="C"), leaves)


def _split_score(sums: Array) -> Array:
    """How much of the squared gradient one leaf value would remove."""
    squares: Array = sums[1] * sums[1]
    for each in sums[2:]:
        squares += each * each
    squares /= sums[0] + _SCORE_L2
    return squares
