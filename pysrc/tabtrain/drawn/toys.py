"""Small data sets of points, to watch a network learn. Coordinates run from -3 to 3."""

import math
import zlib
from collections.abc import Callable, Sequence

import numpy as np

from tabtrain.core.arrays import Array, choose, require_count
from tabtrain.core.randomness import Random
from tabtrain.drawn.examples import Examples, Split
from tabtrain.errors import TabtrainError
from tabtrain.resources import REACH

_ALWAYS_TRAINED = 3  # painted points of each class, so that no class is only ever tested


def _polar(radius: Array, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _square(count: int, random: Random) -> Array:
    return random.uniform((count, 2), -0.95 * REACH, 0.95 * REACH)


def _circle(count: int, random: Random) -> Examples:
    inside = np.arange(count) % 2
    radius = np.where(
        inside, 1.25 * np.sqrt(random.uniform(count)), random.uniform(count, 1.8, 2.6)
    )
    return Examples(_polar(radius, random.uniform(count, 0, math.tau)), inside)


def _xor(count: int, random: Random) -> Examples:
    points = 0.88 * _square(count, random)
    return Examples(points + 0.15 * np.sign(points), points.prod(axis=1) > 0)


def _blobs(count: int, random: Random) -> Examples:
    side = np.arange(count) % 2
    return Examples(0.5 * random.normal((count, 2)) + 2.2 * side[:, None] - 1.1, side)


def _spiral(count: int, random: Random) -> Examples:
    arm, along = np.arange(count) % 2, np.linspace(0.06, 1, count)
    return Examples(_polar(2.7 * along, math.tau * (1.75 * along + arm / 2)), arm)


def _plane(count: int, random: Random) -> Examples:
    points = _square(count, random)
    return Examples(points, points.mean(axis=1) / REACH)


def _bumps(count: int, random: Random) -> Examples:
    points = _square(count, random)
    x, y = points.T
    return Examples(points, -np.cos(x * math.pi / 2) * np.sin(y * math.pi / REACH))


def _wave(count: int, random: Random) -> Examples:
    x = np.linspace(-0.95 * REACH, 0.95 * REACH, count)
    return Examples(x[:, None], 1.5 * np.sin(1.3 * x))


_SHAPES: dict[str, Callable[[int, Random], Examples]] = {
    "circle": _circle,
    "xor": _xor,
    "blobs": _blobs,
    "spiral": _spiral,
    "paint": lambda count, random: Examples(np.empty((0, 2)), np.empty(0, int)),
    "plane": _plane,
    "bumps": _bumps,
    "wave": _wave,
    "curve": lambda count, random: Examples(np.empty((0, 1)), np.empty(0)),
}


def _hash_split(rows: Array, train_share: float, seed: int) -> Array:
    """Which painted points are for testing. A hash of each decides, so others cannot move it."""
    cells = np.rint(rows[:, :2] * 1000).astype("<i4")
    draws = np.array([zlib.crc32(cell.tobytes(), seed) for cell in cells]) / 2**32
    is_test: Array = draws >= train_share
    for each in set(rows[:, 2].tolist()):
        is_test[np.flatnonzero(rows[:, 2] == each)[:_ALWAYS_TRAINED]] = False
    return is_test


def toy(
    name: str,
    count: int = 500,
    noise: float = 0.0,
    train_share: float = 0.7,
    seed: int = 0,
    painted: Sequence[Sequence[float]] = (),
) -> Split:
    """One of the playground's data sets, as (points, targets), (test points, test targets).

    noise is the standard deviation of a random nudge: to the points on a plane, and to the
    heights on a curve. painted adds (x, y, class) points of your own.
    """
    random = Random(seed, "toy")
    points, targets = choose(_SHAPES, name, "toy data set")(require_count(count, "count"), random)
    if not 0 < train_share <= 1:
        raise TabtrainError(f"Expected a train_share above 0, up to 1, but got {train_share!r}.")
    width, classifies = points.shape[1], targets.dtype != np.float64
    if width == 1:
        targets = targets + noise * random.normal(len(points))
        # Evenly spread, since a few random points would leave long gaps in the curve.
        is_test = np.diff(np.ceil(train_share * np.arange(len(points) + 1))) == 0
    else:
        points = points + noise * random.normal(points.shape)
        is_test = random.permutation(len(points)) >= round(train_share * len(points))
    if len(painted):
        rows = np.array(painted, np.float64)
        points = np.vstack([points, rows[:, :width]])
        targets = np.concatenate([targets, rows[:, width]])
        is_test = np.concatenate([is_test, _hash_split(rows, train_share, seed)])
    if classifies:
        targets = targets.astype(np.intp)
    return Split(*(Examples(points[part], targets[part]) for part in (~is_test, is_test)))
