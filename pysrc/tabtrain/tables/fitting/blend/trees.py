"""Boosted trees, as a member of the default model or alone."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.features.matrices import (
    encode_for_trees,
)
from tabtrain.tables.fitting.blend.boosting import (
    Binned,
    Booster,
    Growth,
    bin_features,
    plan_growth,
)
from tabtrain.tables.fitting.blend.member import FURTHER, Member, encoded_folds
from tabtrain.tables.fitting.validation import Best, Validation
from tabtrain.tables.predicting.predictor import Part

# The mean of several folds' trees overfits later than the one fold's that validation watched.
_LONGER = 1.2
_PATIENCE = 25
# Trees whose rates add up to this learn about 85% of whatever is new in those rows.
_FRESH_STEPS = 2


@dataclass(frozen=True)
class Sketch:
    """A few trees of a fixed size, whatever the budget."""

    trees: int
    depth: int
    rate: float


def fit_trees(
    validation: Validation, budget: float, sketch: Sketch | None = None
) -> Steps[tuple[Member, Array]]:
    """Also gives how much each fold's trees gained from each row of cells."""
    problem, folds = validation.problem, validation.folds
    encoded = yield from within(encode_for_trees(problem), 0, 0.02)
    by_fold = yield from within(encoded_folds(validation, encoded), 0.02, 0.02)
    features, loss = encoded.features, problem.loss
    most_bins = min(max(problem.rows // 25, 24), 255 if features.width < 100 else 64)
    binned = yield from within(bin_features(encoded.matrix, most_bins), 0.02, 0.04)
    rows = len(folds[validation.fullest][0])
    growth = plan_growth(rows, binned, problem.target.width, budget / len(folds))
    if sketch:
        growth = replace(growth, trees=sketch.trees, depth=sketch.depth, rate=sketch.rate)
    random, first_average = problem.random("trees"), replace(features, lookups=()).width
    boosters = []
    for number, fold in enumerate(folds):
        own = binned.with_columns(by_fold[number].matrix, first_average)
        boosters.append(Booster(own, loss, validation.target_for(number), fold, growth, random))
        yield from within(boosters[-1].screen(), 0.04, 0.04)
    best = Best(validation)
    for grown in range(1, growth.trees + 1):
        for booster in boosters:
            booster.grow()
            yield 0.04 + 0.76 * grown / growth.trees
        if grown % 5 == 0:
            best.consider([each.held_outputs for each in boosters], grown)
            if grown > best.at[-1] * _LONGER + _PATIENCE:
                break
    parts = [
        Part("trees", by_fold[group.fold].features, (boosters[group.fold].trees(best.at[at]),))
        for at, group in enumerate(validation.groups)
    ]
    sources = len(problem.cells) + len(features.calendar) + len(features.logs)
    gains = np.array([np.bincount(features.sources, each.gains, sources) for each in boosters])
    count = int(best.at[-1])
    if not sketch:
        relearning = _on_every_row(validation, binned, growth, boosters, count)
        boosters, count = yield from within(relearning, 0.8, 1)
    parts.append(Part("trees", features, tuple(each.trees(count) for each in boosters)))
    return Member(parts, best.outputs), gains


def _on_every_row(
    validation: Validation, binned: Binned, growth: Growth, boosters: list[Booster], count: int
) -> Steps[tuple[list[Booster], int]]:
    """The folds' questions with leaves learned from all rows, and how many trees that makes.

    Choosing the questions is most of the work, so this costs far less than another fit.
    """
    problem = validation.problem
    if validation.fits_every_row:
        asked = total = min(int(count * _LONGER), len(boosters[0].questions))
    else:
        boosters, asked = [boosters[validation.fullest]], count
        total = count + math.ceil(max(count * FURTHER, _FRESH_STEPS / growth.rate_of(count)))
    every_row, target = (np.arange(problem.rows), np.arange(0)), validation.target_for(-1)
    random, found = problem.random("all trees"), []
    for number, booster in enumerate(boosters):
        found.append(Booster(binned, problem.loss, target, every_row, growth, random))
        found[-1].gains = booster.gains
        for grown in range(total):
            found[-1].grow(booster.questions[grown] if grown < asked else None)
            yield (number + grown / total) / len(boosters)
    return found, total
