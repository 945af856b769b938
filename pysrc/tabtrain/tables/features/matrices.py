"""The features of each kind of learner, and the training rows as a matrix of them."""

from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.features.encoders import find_sources
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.sources import Levels, Measures, Source, Standard
from tabtrain.tables.features.target_encoding import target_encode
from tabtrain.tables.predicting.features import Calendar, Features, Logarithm

# No matrix of features holds many more values than this.
MAX_VALUES = 40_000_000
_VALUES_AT_ONCE = 1 << 18
_MOST_ONE_HOT = 200  # for trees and networks, which also have target encodings
# A category with more levels is target-encoded. Trees split on many one-hot columns poorly.
_TREES_ENCODE_ABOVE, _NETWORKS_ENCODE_ABOVE = 3, 30
_MOST_SEGMENTS, _MOST_SEGMENTS_IN_ALL = 16, 128  # of piecewise-linear encodings


def encode(features: Features, cells: Array, dtype: DTypeLike) -> Steps[Array]:
    """The features as a matrix of shape (rows, features)."""
    rows = cells.shape[1]
    matrix = np.empty((rows, features.width), dtype)
    size = max(_VALUES_AT_ONCE // features.width, 1)
    for start in range(0, rows, size):
        matrix[start : start + size] = features.apply(cells[:, start : start + size]).T
        yield start / rows
    return matrix


def standard_features(problem: Problem, how: Standard) -> Steps[Features]:
    found, sources = find_sources(problem)
    for at, source in enumerate(sources):
        source.add_standard(found, how)
        yield at / len(sources)
    return found.features(min(how.most_levels, _room_for_levels(problem, len(found.ramps))))


def _room_for_levels(problem: Problem, ramps: int) -> int:
    return min(max(MAX_VALUES // problem.rows - ramps, 8), Standard.most_levels)


def pooled_note(problem: Problem, features: Features) -> tuple[str, ...]:
    """Says so if standard features ran out of room."""
    count = len(features.one_hot.source)
    if count < _room_for_levels(problem, len(features.ramps.source)):
        return ()
    return (f"Only the {count:,} commonest category levels have a weight of their own.",)


def _with_target_encodings(
    problem: Problem, features: Features, sources: list[Source], above: int
) -> Steps[tuple[Features, Array]]:
    """Categories with more levels than `above` are also target-encoded.

    The matrix has every row of the problem, in float32. The encodings, cross-fitted, come last.
    """
    matrix = yield from encode(features, problem.cells, np.float32)
    encoded = [each for each in sources if isinstance(each, Levels) and each.count > above]
    if not encoded:
        return features, matrix
    encodings, values = yield from target_encode(problem, encoded)
    return replace(features, target_encodings=encodings), np.hstack([matrix, values.T])


def encode_for_trees(problem: Problem) -> Steps[tuple[Features, Array]]:
    found, sources = find_sources(replace(problem, logs=()))  # they change no order
    for source in sources:
        source.add_for_trees(found)
        yield 0.0
    features = found.features(_MOST_ONE_HOT)
    return (yield from _with_target_encodings(problem, features, sources, _TREES_ENCODE_ABOVE))


def encode_for_networks(problem: Problem, used: Array) -> Steps[tuple[Features, Array]]:
    """used marks the rows of cells to encode."""
    found, sources = find_sources(problem)
    derived: list[Calendar | Logarithm] = [*found.calendar, *found.logs]
    used = np.append(used, used[[each.source for each in derived]])
    sources = [each for each in sources if used[each.row]]
    numbers = sum(isinstance(each, Measures) for each in sources)
    segments = min(
        int(problem.rows**0.5 / 8), _MOST_SEGMENTS, _MOST_SEGMENTS_IN_ALL // max(numbers, 1)
    )
    for source in sources:
        source.add_for_networks(found, segments)
        yield 0.0
    features = found.features(_MOST_ONE_HOT)
    return (yield from _with_target_encodings(problem, features, sources, _NETWORKS_ENCODE_ABOVE))
