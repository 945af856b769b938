"""Learning how to fill, scale and encode the inputs."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.fitting.problem import Problem, mean_and_spread
from tabtrain.tables.predicting.features import (
    CALENDAR_LEVELS,
    Calendar,
    Features,
    Indicators,
    Ramps,
)

# No matrix of features holds many more values than this, or is much wider.
MAX_VALUES = 40_000_000
MAX_INDICATORS = 1_000
VALUES_AT_ONCE = 1 << 18


@dataclass
class FeatureList:
    """Collects features one at a time."""

    calendar: tuple[Calendar, ...]
    ramps: list[tuple[float, ...]] = field(default_factory=list)
    levels: list[Array] = field(default_factory=list)  # rows of source, level, share and count

    def add_ramp(
        self, source: int, center: float, scale: float, low: float, high: float, fill: float = 0.0
    ) -> None:
        """low, high and fill are on the scaled side."""
        self.ramps.append((source, center, scale, low, high, fill))

    def add_gap(self, source: int) -> None:
        """A feature that is 1 where the cell is empty."""
        self.add_ramp(source, 0, 1, 0, 0, fill=1)

    def add_levels(self, source: int, values: Array, skip_first: bool, least: int = 1) -> None:
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
        seen = np.flatnonzero(counts >= least)
        if skip_first or len(seen) == np.count_nonzero(counts) <= 2:
            seen = seen[1:]
        if len(seen):
            shares = counts[seen] / counts.sum()
            self.levels.append(np.array([np.full(len(seen), source), seen, shares, counts[seen]]))

    def features(self, most_levels: int) -> Features:
        """Only the commonest levels get a feature each. An unknown level gets their shares."""
        if not self.ramps and not self.levels:
            self.add_ramp(0, 0, 1, 0, 0)  # a learner needs a feature, even if it is always 0
        levels = np.concatenate([np.empty((4, 0)), *self.levels], axis=1)
        kept = np.sort(np.argsort(-levels[3], kind="stable")[:most_levels])
        source, level, share = levels[:3].take(kept, axis=1)
        ramps = np.array(self.ramps, np.float64).reshape(-1, 6).T.copy()
        return Features(
            self.calendar,
            Ramps(ramps[0].astype(np.int32), *ramps[1:]),
            Indicators(source.astype(np.int32), level, share),
        )


def sources(problem: Problem) -> tuple[tuple[Calendar, ...], list[tuple[Array, bool]]]:
    """The useful parts of dates, and for each input and part its cells and if it is a category."""
    found = [(problem.cells[at], each.is_category) for at, each in enumerate(problem.inputs)]
    calendar = []
    for at, each in enumerate(problem.inputs):
        if each.format.kind != "date":
            continue
        # A cycle can only be told from a trend once it has come round again.
        for (unit, levels), days in zip(CALENDAR_LEVELS.items(), (14, 400, 2), strict=True):
            if each.high - each.low >= days and problem.rows >= 5 * levels:
                part = Calendar(at, unit)
                values = part.derive(problem.cells)
                if np.fmin.reduce(values) < np.fmax.reduce(values):
                    calendar.append(part)
                    found.append((values, True))
    return tuple(calendar), found


def standard_features(
    problem: Problem,
    reach: Literal["range", "near", "far", "any"],
    reference_levels: bool = False,
    most_levels: int = MAX_INDICATORS,
    least_gaps: int = 1,
) -> Steps[Features]:
    """Numbers in standard deviations from their mean, and one feature for each level.

    reach is how far beyond the training range a number still counts. With reference_levels, each
    category's first level gets no feature, so that least squares has one solution.
    """
    calendar, columns = sources(problem)
    found = FeatureList(calendar)
    for source, (values, is_category) in enumerate(columns):
        present = values[~np.isnan(values)]
        if is_category:
            found.add_levels(source, values, reference_levels)
        elif not len(present) or present.min() == present.max():
            found.add_ramp(source, 0, 1, 0, 0)
        else:
            center, scale = mean_and_spread(present)
            low, high = (
                float(end) / scale - center / scale for end in (present.min(), present.max())
            )
            beyond = {"range": 0, "near": (high - low) / 4, "far": 1e6, "any": 1e100}[reach]
            found.add_ramp(source, center, scale, low - beyond, high + beyond)
        if not is_category and 0 < len(present) <= len(values) - least_gaps:
            found.add_gap(source)
        yield source / len(columns)
    return found.features(min(most_levels, _room_for_levels(problem, len(found.ramps))))


def _room_for_levels(problem: Problem, ramps: int) -> int:
    return min(max(MAX_VALUES // problem.rows - ramps, 8), MAX_INDICATORS)


def pooled_note(problem: Problem, features: Features) -> tuple[str, ...]:
    """Says so if standard features ran out of room."""
    count = len(features.indicators.source)
    if count < _room_for_levels(problem, len(features.ramps.source)):
        return ()
    return (f"Only the {count:,} commonest category levels have a weight of their own.",)


def encode(features: Features, cells: Array, dtype: DTypeLike) -> Steps[Array]:
    """The features as a matrix of shape (rows, features)."""
    rows = cells.shape[1]
    matrix = np.empty((rows, features.width), dtype)
    size = max(VALUES_AT_ONCE // features.width, 1)
    for start in range(0, rows, size):
        matrix[start : start + size] = features.apply(cells[:, start : start + size]).T
        yield start / rows
    return matrix
