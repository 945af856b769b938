"""Gradient-boosted trees on a problem: early stopping, and refitting on more rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.features.matrices import encode_for_trees
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.blend.boosting import (
    Binned,
    Booster,
    BoostingParams,
    bin_features,
    plan_boosting,
)
from tabtrain.tables.fitting.blend.early_stopping import BestStep
from tabtrain.tables.predicting.features import Features
from tabtrain.tables.predicting.learners import ObliviousTrees
from tabtrain.tables.predicting.predictor import Member

_PATIENCE, _PATIENCE_SHARE = 25, 0.2  # trees without a gain, and a share of those before
_FURTHER = 0.15  # of a run, for the rows that its splits were not chosen by
# Trees whose rates add up to this learn about 85% of whatever is new in those rows.
_FRESH_STEPS = 2
_ROWS_PER_BIN, _LEAST_BINS, _MOST_BINS = 20, 24, 255  # a bin's code is one byte
_WIDE_FEATURES, _MOST_WIDE_BINS = 100, 64  # each bin of each feature is scored at every level
_TREES_PER_CHECK = 5


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Boosted trees, with what it takes to go on with them."""

    features: Features
    trees: ObliviousTrees
    params: BoostingParams
    gains: Array
    """What the splits gained from each row of cells."""

    @property
    def member(self) -> Member:
        return Member("trees", self.features, (self.trees,))


@dataclass(frozen=True, eq=False)
class TreeData:
    problem: Problem
    features: Features
    binned: Binned

    @staticmethod
    def of(problem: Problem) -> Steps["TreeData"]:
        features, matrix = yield from encode_for_trees(problem)
        most_bins = _MOST_BINS if features.width < _WIDE_FEATURES else _MOST_WIDE_BINS
        bins = min(max(problem.rows // _ROWS_PER_BIN, _LEAST_BINS), most_bins)
        return TreeData(problem, features, (yield from bin_features(matrix, bins)))

    def booster(self, params: BoostingParams, stream: str, held: Array | None = None) -> Booster:
        problem = self.problem
        random = problem.random(stream)
        return Booster(self.binned, problem.loss, problem.residual, params, random, held)

    def boosted(self, booster: Booster, params: BoostingParams, count: int) -> BoostedTrees:
        rows = len(self.problem.cells)
        gains = np.bincount(self.features.origins(rows), booster.gains, rows)
        return BoostedTrees(self.features, booster.trees(count), params, gains)


def fit_quick_trees(problem: Problem, trees: int, depth: int, rate: float) -> Steps[BoostedTrees]:
    """A few trees of a fixed size, whatever the budget."""
    data = yield from TreeData.of(problem)
    usual = plan_boosting(problem.rows, data.binned, problem.target.width, 0)
    params = replace(usual, trees=trees, depth=depth, learning_rate=rate)
    booster = data.booster(params, "sketch")
    yield from booster.screen()
    for grown in range(params.trees):
        booster.grow()
        yield grown / params.trees
    return data.boosted(booster, params, params.trees)


def fit_trees(
    data: TreeData, validation: Problem, budget: float
) -> Steps[tuple[BoostedTrees, Array]]:
    """Stopped early. Also gives the validation rows' outputs."""
    params = plan_boosting(data.problem.rows, data.binned, data.problem.target.width, budget)
    held = data.features.apply(validation.cells).T.astype(np.float32)
    booster, best = data.booster(params, "trees", data.binned.of(held)), BestStep(validation)
    yield from booster.screen()
    for grown in range(1, params.trees + 1):
        booster.grow()
        yield grown / params.trees
        if grown % _TREES_PER_CHECK == 0:
            best.consider(booster.held_outputs, grown)
            if grown > best.step * (1 + _PATIENCE_SHARE) + _PATIENCE:
                break
    return data.boosted(booster, params, max(best.step, 1)), best.outputs


def _identities(features: Features, rows: int) -> list[object]:
    """What each feature measures, whichever rows it was scaled by."""
    sources: list[object] = [*range(rows), *features.calendar]
    ramps, one_hot = features.ramps, features.one_hot
    kinds = np.where((ramps.low == ramps.high) & (ramps.fill == 1), "missing", "value").tolist()
    pairs = [
        *zip(ramps.source, kinds, strict=True),
        *zip(one_hot.source, one_hot.level, strict=True),
    ]
    for encoding in features.target_encodings:
        pairs += [(encoding.source, f"mean {at}") for at in range(len(encoding.values))]
    return [(sources[source], measured) for source, measured in pairs]


def _splits_in(data: TreeData, boosted: BoostedTrees) -> list[list[tuple[int, int]]]:
    """Some trees' splits, as the nearest ones among another problem's features and bins."""
    rows, old, new = len(data.problem.cells), boosted.features.ramps, data.features.ramps
    places = {name: at for at, name in enumerate(_identities(data.features, rows))}
    feature, code = np.zeros((2, *boosted.trees.feature.shape), np.intp)
    for before, name in enumerate(_identities(boosted.features, rows)):
        after, used = places.get(name, 0), boosted.trees.feature == before
        limits, edges = boosted.trees.threshold[used].astype(float), data.binned.thresholds[after]
        if before < len(old.source) and after < len(new.source):
            shift = old.center[before] / new.scale[after] - new.center[after] / new.scale[after]
            limits = limits * (old.scale[before] / new.scale[after]) + shift
        feature[used], code[used] = after, np.searchsorted(edges[1:] / 2 + edges[:-1] / 2, limits)
    by_tree = zip(feature.T.tolist(), code.T.tolist(), strict=True)
    return [[*zip(*each, strict=True)] for each in by_tree]


def refit_trees(data: TreeData, boosted: BoostedTrees, new_splits: bool) -> Steps[BoostedTrees]:
    """The same splits with leaves learned from these rows, and then a few new trees.

    Choosing the splits is most of the work, so this costs far less than another fit.
    `new_splits` chooses them again, and keeps only the number of trees.
    """
    params, splits = boosted.params, _splits_in(data, boosted)
    known = len(splits)
    total = known + math.ceil(max(known * _FURTHER, _FRESH_STEPS / params.learning_rate_at(known)))
    booster = data.booster(params, "all trees")
    booster.gains = boosted.gains[data.features.origins(len(boosted.gains))]
    for grown in range(total):
        booster.grow(splits[grown] if grown < known and not new_splits else None)
        yield grown / total
    return replace(data.boosted(booster, params, total), gains=boosted.gains)
