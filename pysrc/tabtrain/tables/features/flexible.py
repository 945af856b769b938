"""The default model's features: robust scaling, ramps between quantiles, and level averages."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.features.plain import FeatureList, encode, sources
from tabtrain.tables.fitting.problem import Problem, mean_and_spread
from tabtrain.tables.predicting.features import CALENDAR_LEVELS, Features, Lookup

_MOST_CLASSES_AVERAGED = 4
_MOST_INDICATORS = 200
# A feature that marks fewer rows than this only lets a learner memorise them.
LEAST_ROWS = 5
_FARTHEST = 6  # standard deviations that a network sees


@dataclass(frozen=True, eq=False)
class Encoded:
    features: Features
    matrix: Array
    """The training rows, in float32."""

    @property
    def sources(self) -> Array:
        """For each feature, the row of cells that it comes from."""
        features = self.features
        looked_up = [np.full(len(each.values), each.source) for each in features.lookups]
        return np.concatenate([features.ramps.source, features.indicators.source, *looked_up])


def _signals(problem: Problem) -> Array:
    """What levels are averaged over: the target, or the commonest classes, centred."""
    target = problem.scaled_target
    if problem.target.task == "regression":
        return target[None]
    common = np.argsort(-np.bincount(target), kind="stable")
    signals = target == common[: min(problem.target.width, _MOST_CLASSES_AVERAGED), None]
    return np.asarray((signals - signals.mean(axis=1, keepdims=True)) * 2)


def _averages(codes: Array, signals: Array, levels: int) -> Array:
    """Each level's mean, drawn towards 0 as far as chance could explain it.

    A level seen once gets 0, so that the model never holds one row's target.
    """
    counts = np.bincount(codes, minlength=levels + 1)
    sums = np.array([np.bincount(codes, each, levels + 1) for each in signals])
    sums[:, -1] = 0
    # Two rows of one level vary together by the variance between levels.
    squares = float(np.vdot(signals, signals)) + 1e-12
    between = (np.vdot(sums, sums) - squares) / max(np.vdot(counts, counts - 1.0), 1)
    prior_rows = 1 / np.clip(between / (squares / len(codes)), 0.01, 0.7) - 1
    return np.asarray(sums * (counts > 1) / (counts + prior_rows), np.float32)


def _level_averages(
    problem: Problem, source: int, values: Array, levels: int
) -> Steps[tuple[Lookup, Array]]:
    """The lookup, and its values for the training rows."""
    codes, signals = np.fmin(values, levels).astype(np.intp), _signals(problem)
    lookup = Lookup(source, _averages(codes, signals, levels))
    seen = lookup.values.take(codes, axis=1)
    if problem.rows < 50 * levels or problem.splitter.keys is not None:
        # In a small level a row's own target would show through, so other rows stand in.
        for others, rows in problem.splitter.folds(10, problem.random("averages")):
            averages = _averages(codes[others], signals[:, others], levels)
            seen[:, rows] = averages.take(codes[rows], axis=1)
            yield 0.0
    return lookup, seen


def _add_number(found: FeatureList, source: int, values: Array, pieces: int | None) -> None:
    present = values[~np.isnan(values)]
    if not len(present):
        return
    ordered = np.sort(present[:: len(present) // 20_000 + 1])
    trim = len(ordered) // 100 + (len(ordered) > 10)
    ends = ordered[trim], ordered[-1 - trim]
    center, scale = mean_and_spread(ordered.clip(*ends) if ends[0] < ends[1] else ordered)
    low, high = (float(end) / scale - center / scale for end in (present.min(), present.max()))
    has_gaps = len(values) - len(present) >= LEAST_ROWS
    if pieces is None:  # for trees, an empty cell sorts below every number
        low, high = max(low, -1e30), min(high, 1e30)
        found.add_ramp(source, center, scale, low, high, fill=(2 * low - 1) * has_gaps)
    else:
        found.add_ramp(source, center, scale, max(low - 1, -_FARTHEST), min(high + 1, _FARTHEST))
        places = np.linspace(0, len(ordered) - 1, pieces + 1).astype(np.intp)
        halves = sorted({*(ordered[places] / 2).tolist()})  # halves cannot overflow
        for start, end in pairwise(halves if len(halves) > 2 else ()):
            width = min(max(2 * (end - start), 1e-300), 1e308)
            found.add_ramp(source, start + end, width, -0.5, 0.5)
    if has_gaps:
        found.add_gap(source)


def rich_features(
    problem: Problem, pieces: int | None, used: Array | None = None
) -> Steps[Encoded]:
    """For a network, each number is also cut into `pieces` ramps. None is for trees.

    used marks the rows of cells to encode, if not all.
    """
    calendar, columns = sources(problem)
    counts = [len(each.levels) for each in problem.inputs]
    counts += [CALENDAR_LEVELS[part.unit] for part in calendar]
    found, averaged, for_trees = FeatureList(calendar), [], pieces is None
    for source, ((values, is_category), levels) in enumerate(zip(columns, counts, strict=True)):
        done = source / len(columns) / 2
        yield done
        if used is not None and not used[source]:
            continue
        if not is_category:
            _add_number(found, source, values, pieces)
            continue
        if levels <= 12 or not for_trees:
            found.add_levels(source, values, False, least=1 if levels <= 30 else LEAST_ROWS)
        if levels > (3 if for_trees else 30):
            averaging = _level_averages(problem, source, values, levels)
            averaged.append((yield from within(averaging, done, done)))
        if for_trees and source >= len(problem.inputs):
            found.add_ramp(source, 0, 1, 0, levels)
    lookups = tuple(lookup for lookup, _ in averaged)
    features = replace(found.features(_MOST_INDICATORS), lookups=lookups)
    matrix = yield from within(encode(features, problem.cells, np.float32), 0.5, 1)
    end = features.width
    for _, seen in reversed(averaged):
        matrix[:, end - len(seen) : end] = seen.T
        end -= len(seen)
    return Encoded(features, matrix)
